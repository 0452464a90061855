// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/search.h"
#include "elf/elffile.h"
#include "elf/table.h"
#include "images/functions.h"

/* How many we look past, so that one symbol with a wrong size does not slow every search. */
#define MAX_INNER_FUNCTIONS	4096

static bool is_function(Elf *elf, const GElf_Sym *symbol)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (!symbol->st_size || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_value + symbol->st_size < symbol->st_value)
		return false;
	if (type == STT_NOTYPE)
		return gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
		       (section.sh_flags & SHF_EXECINSTR);
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static const char *without_version(struct elf_functions *functions, const char *name)
{
	const char *version = strchr(name + 1, '@');
	char *bare;

	if (!version)
		return name;
	bare = must_have(strndup(name, version - name));
	*append(&functions->storage) = bare;
	return bare;
}

static void read_table(struct elf_functions *functions, Elf *elf, u32 type)
{
	struct elf_table table = elf_table_of(elf, elf_section_of_type(elf, type));
	GElf_Ehdr header;
	/* The lowest bit marks Thumb code. */
	u64 mask = gelf_getehdr(elf, &header) && header.e_machine == EM_ARM ? ~1ULL : ~0ULL;
	const char *name;
	GElf_Sym symbol;

	for (int i = 0; (name = elf_table_get(&table, i, &symbol)); i++) {
		if (!*name || !is_function(elf, &symbol))
			continue;
		*append(functions) = (struct elf_function){
			.address = symbol.st_value & mask,
			.size = symbol.st_size,
			.name = without_version(functions, name),
			.binding = GELF_ST_BIND(symbol.st_info),
		};
	}
}

void elf_functions_read(struct elf_functions *functions, Elf *elf)
{
	read_table(functions, elf, SHT_DYNSYM);
	read_table(functions, elf, SHT_SYMTAB);
}

/* The name that callers write comes first: puts, not _IO_puts or __GI__IO_puts. */
static int compare_aliases(const struct elf_function *a, const struct elf_function *b)
{
	return compare_u64(a->binding == STB_LOCAL, b->binding == STB_LOCAL) ?:
	       compare_u64(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       compare_u64(a->binding == STB_WEAK, b->binding == STB_WEAK) ?:
	       compare_u64(strlen(a->name), strlen(b->name)) ?:
	       strcmp(a->name, b->name);
}

static int compare_functions(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	return compare_u64(a->address, b->address) ?: compare_u64(b->size, a->size) ?:
	       compare_aliases(a, b);
}

void elf_functions_sort(struct elf_functions *functions)
{
	struct elf_function *last = functions->items;

	if (!functions->count)
		return;
	qsort(functions->items, functions->count, sizeof(*last), compare_functions);
	last->reach = last->address + last->size;
	for (size_t i = 1; i < functions->count; i++) {
		struct elf_function next = functions->items[i];

		if (next.address == last->address && next.size == last->size)
			continue;
		next.reach = max_u64(last->reach, next.address + next.size);
		*++last = next;
	}
	functions->count = last + 1 - functions->items;
}

const struct elf_function *elf_functions_at(const struct elf_functions *functions, u64 address)
{
	size_t low = items_at_most(functions, address, address);

	for (int left = MAX_INNER_FUNCTIONS; left-- && low-- && functions->items[low].reach > address;)
		if (address - functions->items[low].address < functions->items[low].size)
			return &functions->items[low];
	return NULL;
}

void elf_functions_deinit(struct elf_functions *functions)
{
	free(functions->items);
	string_list_deinit(&functions->storage);
}
