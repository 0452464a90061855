// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lock/functions.h"
#include "util/names.h"

#define NEIGHBOURS		16
#define MAX_FUNCTION_SIZE	(256 << 10)

/* A request for each function would take longer than its analysis. */
#define SCAN_BYTES		(256 << 10)

void functions_deinit(struct kernel_functions *functions)
{
	for (size_t i = 0; i < functions->all.count; i++) {
		struct kernel_function *function = functions->all.items[i];

		free(function->calls.items);
		free(function->nearby.items);
	}
	set_deinit(&functions->all);
	set_deinit(&functions->names);
	free(functions->calls.items);
}

static int compare_functions(const void *left, const void *right)
{
	return ((const struct kernel_function *)left)->symbol != ((const struct kernel_function *)right)->symbol;
}

static struct kernel_function *add_function(struct kernel_functions *functions, const struct symbol *symbol)
{
	return set_add_hashed(&functions->all, hash_more(0, symbol->address), &(struct kernel_function){ symbol },
			      sizeof(struct kernel_function), compare_functions);
}

static void analyze(struct kernel_functions *functions, struct kernel_function *function, const u8 *bytes, size_t size)
{
	if (!function->has_calls)
		list_calls(&functions->code, function->symbol, bytes, size, &function->calls);
	function->has_calls = true;
}

struct kernel_function *functions_get(struct kernel_functions *functions, const struct symbol *symbol)
{
	struct kernel_function *function = add_function(functions, symbol);
	struct byte_list bytes = {};

	if (!function->has_calls)
		functions->code.read(functions->code.data, symbol->address, min_u64(symbol->size, MAX_FUNCTION_SIZE), &bytes);
	analyze(functions, function, bytes.items, bytes.count);
	free(bytes.items);
	return function;
}

static bool is_padding(const struct symbol *symbol)
{
	return !strncmp(symbol->name, "__pfx_", strlen("__pfx_")) || !strncmp(symbol->name, "__cfi_", strlen("__cfi_"));
}

struct scan {
	struct kernel_functions *functions;
	u8 *takes_lock;		/* by symbol: 0 until it is known, and then 1 plus whether it does */
	u64 init_start;		/* this text has been freed */
	u64 init_end;
};

static bool is_scanned(const struct scan *scan, const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_TEXT && symbol->size <= MAX_FUNCTION_SIZE && !symbol_is_generated(symbol) &&
	       (symbol->address < scan->init_start || symbol->address > scan->init_end);
}

static bool takes_lock(struct scan *scan, const struct symbol *function)
{
	const struct kernel_code *code = &scan->functions->code;
	u8 *known = &scan->takes_lock[function - code->symtab->items];

	if (!*known) {
		const struct prototype prototype = function_prototype(code, function);

		*known = 1;
		for (size_t i = 0; i < MAX_PARAMETERS; i++)
			if (is_lock_parameter(code, prototype.parameters[i]))
				*known = 2;
	}
	return *known == 2;
}

static void scan_function(struct scan *scan, const struct symbol *symbol, const u8 *bytes, size_t size)
{
	struct kernel_functions *functions = scan->functions;
	struct direct_call_list found = {};
	bool passes_lock = false;

	functions->code.decoder->find_calls(bytes, size, symbol->address, &found);
	for (size_t i = 0; i < found.count; i++) {
		const struct symbol *callee = found.items[i].target - symbol->address < symbol->size ? NULL :
					      called_function(&functions->code, symbol, found.items[i].target);

		if (!callee)
			continue;
		found.items[i].target = callee->address;
		*append(&functions->calls) = found.items[i];
		passes_lock = passes_lock || takes_lock(scan, callee);
	}
	if (passes_lock)
		analyze(functions, add_function(functions, symbol), bytes, size);
	free(found.items);
}

/* Returns the first symbol that it has not scanned. */
static const struct symbol *scan_from(struct scan *scan, const struct symbol *first, const struct symbol *end)
{
	const struct kernel_code *code = &scan->functions->code;
	const struct symbol *last = first;
	struct byte_list bytes = {};

	while (last + 1 < end && is_scanned(scan, last + 1) && last[1].address <= last->address + last->size &&
	       last[1].address - first->address < SCAN_BYTES)
		last++;
	code->read(code->data, first->address, last->address + last->size - first->address, &bytes);
	for (const struct symbol *symbol = first; symbol <= last; symbol++) {
		u64 start = symbol->address - first->address;

		if (start < bytes.count && !is_padding(symbol) && symtab_at(code->symtab, symbol->address) == symbol)
			scan_function(scan, symbol, bytes.items + start, min_u64(symbol->size, bytes.count - start));
	}
	free(bytes.items);
	return last + 1;
}

bool functions_scan(struct kernel_functions *functions)
{
	const struct symtab *symtab = functions->code.symtab;
	const struct symbol *init_start = symtab_in_image(symtab, "_sinittext");
	const struct symbol *init_end = symtab_in_image(symtab, "_einittext");
	struct scan scan = {
		functions, xzalloc(symtab->count + 1), init_start && init_end ? init_start->address : 0,
		init_start && init_end ? init_end->address : 0,
	};

	for (const struct symbol *symbol = symtab->items; !functions->is_scanned && symbol < symtab->items + symtab->count;)
		symbol = is_scanned(&scan, symbol) ? scan_from(&scan, symbol, symtab->items + symtab->count) : symbol + 1;
	functions->is_scanned = true;
	free(scan.takes_lock);
	return functions->calls.count;
}

static void add_type(struct pointee_list *list, struct pointee *type)
{
	if (!type || type->is_generic)
		return;
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == type)
			return;
	*append(list) = type;
}

static void add_prototype(const struct kernel_code *code, const struct symbol *symbol, struct pointee_list *list)
{
	const struct prototype *prototype =
		prototype_of(code->pointees, symbol->name, source_name_length(symbol->name, strlen(symbol->name)));

	add_type(list, prototype->result);
	for (size_t i = 0; i < MAX_PARAMETERS; i++)
		add_type(list, prototype->parameters[i]);
}

static void add_neighbours(const struct kernel_code *code, struct kernel_function *function, size_t index, size_t step)
{
	for (unsigned int left = NEIGHBOURS; left && index < code->symtab->count; index += step) {
		const struct symbol *symbol = &code->symtab->items[index];

		if (symbol->kind != SYMBOL_TEXT || strcmp(symbol_module(symbol), symbol_module(function->symbol)) != 0)
			return;
		if (is_padding(symbol))
			continue;
		left--;
		add_prototype(code, symbol, &function->nearby);
	}
}

const struct pointee_list *function_nearby_types(struct kernel_functions *functions, struct kernel_function *function)
{
	size_t index = function->symbol - functions->code.symtab->items;

	if (!function->has_nearby) {
		add_neighbours(&functions->code, function, index, 1);
		add_neighbours(&functions->code, function, index - 1, -1);
		for (size_t i = 0; i < function->calls.count; i++)
			add_prototype(&functions->code, function->calls.items[i].callee, &function->nearby);
	}
	function->has_nearby = true;
	return &function->nearby;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(left, right);
}

const char *functions_keep_name(struct kernel_functions *functions, const char *name)
{
	return set_add(&functions->names, name, strlen(name) + 1, compare_names);
}
