// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linkers differ in the order and size of stubs. So each stub is decoded for the GOT slot that
 * it jumps through, and the relocation of that slot gives the name.
 */
#include <endian.h>
#include <limits.h>
#include <string.h>

#include "elf/elffile.h"
#include "elf/table.h"
#include "images/plt.h"

struct stub {
	u64 slot;
	u64 address;
	u64 size;
	const char *target;
};

struct stub_list {
	struct stub *items;
	size_t count;
};

static u32 word_at(const unsigned char *bytes)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* [endbr64] [bnd] jmp *slot(%rip) */
static void find_x86_stubs(struct stub_list *stubs, const GElf_Shdr *header, const Elf_Data *data)
{
	const size_t size = header->sh_entsize == 8 ? 8 : 16;

	for (size_t at = 0; at + size <= data->d_size; at += size) {
		const unsigned char *code = (const unsigned char *)data->d_buf + at;
		size_t jump = word_at(code) == 0xfa1e0ff3 ? 4 : 0;
		u64 address = header->sh_addr + at, next;

		jump += code[jump] == 0xf2;
		if (jump + 6 > size || code[jump] != 0xff || code[jump + 1] != 0x25)
			continue;
		next = address + jump + 6;
		*append(stubs) = (struct stub){ next + (int)word_at(code + jump + 2), address, size };
	}
}

/* adrp x16, page; ldr x17, [x16, offset]; add x16, x16, offset; br x17 */
static void find_arm64_stubs(struct stub_list *stubs, const GElf_Shdr *header, const Elf_Data *data)
{
	const size_t size = 16;

	for (size_t at = 0; at + size <= data->d_size; at += 4) {
		const unsigned char *code = (const unsigned char *)data->d_buf + at;
		u32 adrp = word_at(code), ldr = word_at(code + 4);
		u64 address = header->sh_addr + at, pages, page;

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3);
		page = (address & ~0xfffULL) + (((pages ^ BIT_ULL(20)) - BIT_ULL(20)) << 12);
		*append(stubs) = (struct stub){ page + 8ULL * (ldr >> 10 & 0xfff), address, size };
	}
}

static void find_stubs(struct stub_list *stubs, Elf *elf)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;
		Elf_Data *data = elf_rawdata(elf_section_named(elf, sections[i], &header), NULL);

		if (!data || !data->d_buf)
			continue;
		if (file.e_machine == EM_X86_64)
			find_x86_stubs(stubs, &header, data);
		else if (file.e_machine == EM_AARCH64)
			find_arm64_stubs(stubs, &header, data);
	}
}

static int compare_slots(const void *left, const void *right)
{
	const struct stub *a = left, *b = right;

	return compare_u64(a->slot, b->slot);
}

static const char *target_of(const struct elf_functions *functions, struct elf_table *symbols,
			     const GElf_Rela *relocation)
{
	int index = (int)GELF_R_SYM(relocation->r_info);
	const struct elf_function *resolver;
	GElf_Sym symbol;

	if (!index) {
		/* An indirect function of this file, whose name is that of its resolver. */
		resolver = elf_functions_at(functions, relocation->r_addend);
		return resolver && strnlen(resolver->name, NAME_MAX) < NAME_MAX ? resolver->name : NULL;
	}
	return elf_table_get(symbols, index, &symbol);
}

static void find_targets(struct stub_list *stubs, const struct elf_functions *functions, Elf *elf,
			 const char *section)
{
	GElf_Shdr header = {};
	Elf_Data *data = elf_getdata(elf_section_named(elf, section, &header), NULL);
	struct elf_table symbols = elf_table_of(elf, elf_getscn(elf, header.sh_link));
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		const struct stub key = { relocation.r_offset };
		struct stub *stub = bsearch(&key, stubs->items, stubs->count, sizeof(key),
					    compare_slots);

		if (stub)
			stub->target = target_of(functions, &symbols, &relocation);
	}
}

static void add_stub(struct elf_functions *functions, const struct stub *stub)
{
	char *name = xasprintf("%s@plt", stub->target);

	*append(&functions->storage) = name;
	*append(functions) = (struct elf_function){ stub->address, stub->size, name, STB_LOCAL };
}

void plt_add_stubs(struct elf_functions *functions, Elf *elf)
{
	struct stub_list stubs = {};

	find_stubs(&stubs, elf);
	if (!stubs.items)
		return;
	qsort(stubs.items, stubs.count, sizeof(struct stub), compare_slots);
	find_targets(&stubs, functions, elf, ".rela.plt");
	find_targets(&stubs, functions, elf, ".rela.dyn");
	for (size_t i = 0; i < stubs.count; i++)
		if (stubs.items[i].target)
			add_stub(functions, &stubs.items[i]);
	free(stubs.items);
	elf_functions_sort(functions);
}
