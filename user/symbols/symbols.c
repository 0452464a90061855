// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/file.h"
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

int symbols_load(struct symbols *symbols, const struct symbol_source *source,
		 const struct anchors *running, const struct u64_list *percpu_offsets,
		 struct error *err)
{
	const char *file = source->vmlinux ?: source->kallsyms;
	const char *path = file ?: PROC_KALLSYMS;
	struct symtab *table = &symbols->table;

	symbols->modules_then = list_modules();
	for (size_t i = 0; i < percpu_offsets->count; i++)
		*append(&symbols->percpu_offsets) = percpu_offsets->items[i];
	if (source->vmlinux ? read_vmlinux(table, path, err) :
	    kallsyms_read(table, path, err) || kallsyms_check_addresses(table, path, err))
		return -1;
	if (file && symtab_relocate(table, running, file, err))
		return -1;
	if (file && !has_modules(table))
		add_live_modules(table);
	symtab_finish(table);
	return 0;
}

void symbols_deinit(struct symbols *symbols)
{
	symtab_deinit(&symbols->table);
	symtab_deinit(&symbols->later_modules);
	free(symbols->modules_then);
	free(symbols->percpu_offsets.items);
}

void symbols_refresh(struct symbols *symbols)
{
	char *modules_now __autofree = list_modules();

	if (!strcmp(symbols->modules_then, modules_now))
		return;
	free(symbols->modules_then);
	symbols->modules_then = xstrdup(modules_now);
	symtab_deinit(&symbols->later_modules);
	add_live_modules(&symbols->later_modules);
	symtab_finish(&symbols->later_modules);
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
	const struct symbol *symbol = then ?: now;

	if (!symbol || symbol->kind == SYMBOL_PERCPU)
		return percpu_at(symbols, address, offset);
	if (then && now && (then->address != now->address || strcmp(then->name, now->name) != 0))
		return NULL;
	*offset = address - symbol->address;
	return symbol;
}
