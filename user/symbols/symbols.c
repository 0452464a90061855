// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "symbols/cache.h"
#include "symbols/kallsyms.h"
#include "symbols/symbols.h"
#include "symbols/vmlinux.h"

/* Each module's name and address, without the use counts, which keep changing. */
static char *list_modules(void)
{
	char *text __autofree = read_file("/proc/modules", NULL) ?: xstrdup("");
	char *list = xzalloc(2 * strlen(text) + 2), *end = list, *state;

	for (char *line = strtok_r(text, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
		end = mempcpy(end, line, strcspn(line, " "));
		end = stpcpy(end, strstr(line, " 0x") ?: " ");
	}
	return list;
}

/* If they are hidden from us, addresses in modules go without names. */
static void add_live_modules(struct symtab *symtab)
{
	struct symtab live __cleanup(symtab_deinit) = {};
	struct error ignored;

	if (kallsyms_read(&live, PROC_KALLSYMS, &ignored) ||
	    kallsyms_check_addresses(&live, PROC_KALLSYMS, &ignored))
		return;
	symtab_drop_image(&live);
	symtab_take(symtab, &live);
}

static bool has_modules(const struct symtab *symtab)
{
	for (size_t i = 0; i < symtab->count; i++)
		if (symtab->items[i].module)
			return true;
	return false;
}

static int read_vmlinux(struct symtab *symtab, const char *path, struct error *err)
{
	struct build_id running;

	build_id_of_running_kernel(&running);
	return vmlinux_read(symtab, path, &running, err);
}

static int read_kallsyms(struct symtab *symtab, const char *path, struct error *err)
{
	return kallsyms_read(symtab, path, err) ?: kallsyms_check_addresses(symtab, path, err);
}

static int load_file(struct symtab *symtab, const struct symbol_source *source,
		     const struct anchors *running, struct error *err)
{
	const char *path = source->vmlinux ?: source->kallsyms;

	if ((source->vmlinux ? read_vmlinux(symtab, path, err) : read_kallsyms(symtab, path, err)) ||
	    symtab_relocate(symtab, running, path, err))
		return -1;
	if (!has_modules(symtab))
		add_live_modules(symtab);
	symtab_finish(symtab);
	return 0;
}

static int load_live(struct symbols *symbols, bool afresh, struct error *err)
{
	char *key __autofree = afresh ? NULL : symbol_cache_key();
	char *key_after __autofree = NULL;

	symbols->lacks_generated = key && symbol_cache_load(&symbols->table, SYMBOL_CACHE, key);
	if (symbols->lacks_generated)
		return 0;
	if (read_kallsyms(&symbols->table, PROC_KALLSYMS, err))
		return -1;
	symtab_finish(&symbols->table);
	key_after = key ? symbol_cache_key() : NULL;
	if (key_after && !strcmp(key, key_after))
		symbol_cache_save(&symbols->table, SYMBOL_CACHE, key);
	return 0;
}

int symbols_load(struct symbols *symbols, const struct symbol_source *source,
		 const struct anchors *running, const struct u64_list *percpu_offsets,
		 struct error *err)
{
	symbols->modules_then = list_modules();
	for (size_t i = 0; i < percpu_offsets->count; i++)
		*append(&symbols->percpu_offsets) = percpu_offsets->items[i];
	if (source->vmlinux || source->kallsyms)
		return load_file(&symbols->table, source, running, err);
	return load_live(symbols, source->afresh, err);
}

void symbols_deinit(struct symbols *symbols)
{
	symtab_deinit(&symbols->table);
	symtab_deinit(&symbols->later_modules);
	free(symbols->modules_then);
	free(symbols->percpu_offsets.items);
}

static void read_later_modules(struct symbols *symbols)
{
	symtab_deinit(&symbols->later_modules);
	add_live_modules(&symbols->later_modules);
	symtab_finish(&symbols->later_modules);
	symbols->lacks_generated = false;
}

void symbols_add_generated(struct symbols *symbols)
{
	if (symbols->lacks_generated)
		read_later_modules(symbols);
}

void symbols_refresh(struct symbols *symbols)
{
	char *modules_now __autofree = list_modules();

	if (!strcmp(symbols->modules_then, modules_now))
		return;
	free(symbols->modules_then);
	symbols->modules_then = xstrdup(modules_now);
	read_later_modules(symbols);
}

static const struct symbol *percpu_at(const struct symbols *symbols, u64 address, u64 *offset)
{
	for (size_t cpu = 0; cpu < symbols->percpu_offsets.count; cpu++) {
		u64 original = address - symbols->percpu_offsets.items[cpu];
		const struct symbol *symbol = symtab_percpu_at(&symbols->table, original);

		if (symbol) {
			*offset = original - symbol->address;
			return symbol;
		}
	}
	return NULL;
}

const struct symbol *symbols_at(const struct symbols *symbols, u64 address, u64 *offset)
{
	const struct symbol *then = symtab_at(&symbols->table, address);
	const struct symbol *now = symtab_at(&symbols->later_modules, address);
	const struct symbol *symbol;

	/* A module's variable is taken to reach to its next, over any hole between its parts. */
	if (then && now && then->kind == SYMBOL_DATA && symbol_is_generated(now))
		then = NULL;
	symbol = then ?: now;
	if (!symbol || symbol->kind == SYMBOL_PERCPU)
		return percpu_at(symbols, address, offset);
	if (then && now && (then->address != now->address || strcmp(then->name, now->name) != 0))
		return NULL;
	*offset = address - symbol->address;
	return symbol;
}
