// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "lock/class.h"
#include "lock/variable.h"
#include "util/names.h"
#include "util/parse.h"

#define MAX_VARIABLES_SHOWN	6

struct lock_spec {
	const char *text;	/* as typed */
	const char *module;	/* NULL: any */
	const char *symbol;
	u64 ordinal;		/* which of several variables, from 1; 0: there must be one */
	u64 offset;
	bool has_cpu;
	u64 cpu;
};

/* The kernel spells module names with underscores, but users may type dashes. */
static char *normalize_module(char *name)
{
	for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return name;
}

/* Modifies @copy, which @spec then points into. */
static int split(char *copy, struct lock_spec *spec, struct error *err)
{
	char *cpu = strsep(&copy, "+");
	char *head = strsep(&cpu, "/");
	char *name = strsep(&head, "#");
	char *colon = strchr(name, ':');

	if (copy && !parse_offset(copy, &spec->offset))
		return fail_usage(err, BAD_OFFSET_FORMAT, spec->text);
	spec->has_cpu = cpu;
	if (colon) {
		*colon = '\0';
		spec->module = normalize_module(name);
	}
	spec->symbol = colon ? colon + 1 : name;
	if (!*spec->symbol || !*name || (cpu && !parse_u64(cpu, 10, &spec->cpu)) ||
	    (head && (!parse_u64(head, 10, &spec->ordinal) || !spec->ordinal)))
		return fail_usage(err, "'%s' is not [MODULE:]SYMBOL[/CPU][+OFFSET] or a hex address",
				  spec->text);
	return 0;
}

static const struct symbol *next_match(const struct symtab *symtab, const char *module,
				       const char *name, const struct symbol *symbol)
{
	do {
		symbol = symtab_next_named(symtab, name, symbol);
	} while (symbol && module && strcmp(symbol_module(symbol), module) != 0);
	return symbol;
}

static const struct symbol *next_variable(const struct symtab *symtab, const char *module,
					  const char *name, const struct symbol *symbol)
{
	do {
		symbol = next_match(symtab, module, name, symbol);
	} while (symbol && symbol->kind == SYMBOL_TEXT);
	return symbol;
}

/* Counts the variables with the name of @symbol, and sets @ordinal to its position among them. */
static size_t count_same_name(const struct symtab *symtab, const char *module,
			      const struct symbol *symbol, size_t *ordinal)
{
	const struct symbol *other = NULL;
	size_t count = 0;

	while ((other = next_variable(symtab, module, symbol->name, other))) {
		count++;
		if (other->address == symbol->address)
			*ordinal = count;
	}
	return count;
}

static bool name_is_in_other_module(const struct symtab *symtab, const struct symbol *symbol)
{
	const struct symbol *other = NULL;

	while ((other = next_variable(symtab, NULL, symbol->name, other)))
		if (strcmp(symbol_module(other), symbol_module(symbol)) != 0)
			return true;
	return false;
}

/* Does another module have a variable of this name? A reload of the same module does not count. */
static bool needs_module(const struct symbols *symbols, const struct variable_place *place)
{
	const struct kernel_dso_list *later = &symbols->maps.later;

	/* A variable of the initial table keeps the name by which it was selected. */
	for (size_t i = 0; place->later && i < later->count; i++)
		if (name_is_in_other_module(&later->items[i]->table, place->symbol))
			return true;
	return name_is_in_other_module(&symbols->table, place->symbol);
}

/* The shortest name that means this variable and no other. */
static char *unique_name(const struct symbols *symbols, const struct variable_place *place,
			 bool with_module)
{
	const struct symtab *own = place->later ? &place->later->table : &symbols->table;
	const char *module = symbol_module(place->symbol), *name = place->symbol->name;
	size_t ordinal = 0;

	if (count_same_name(own, module, place->symbol, &ordinal) > 1 && ordinal)
		return xasprintf("%s:%s#%zu", module, name, ordinal);
	return with_module || needs_module(symbols, place) ? xasprintf("%s:%s", module, name) :
							     xstrdup(name);
}

bool variable_locate_when(const struct symbols *symbols, u64 address, struct use_time when,
			  struct variable_place *place)
{
	struct location at = symbols_at(symbols, address, when);
	size_t cpu = 0;

	if (!at.symbol)
		at = symbols_percpu_at(symbols, address, when, &cpu);
	if (!at.symbol || at.symbol->kind == SYMBOL_TEXT)
		return false;
	*place = (struct variable_place){
		at.symbol, address - at.symbol->address, ALL_CPUS, at.map ? at.dso : NULL,
	};
	if (at.symbol->kind == SYMBOL_PERCPU) {
		place->offset -= symbols->percpu_offsets.items[cpu];
		place->cpu = (int)cpu;
	}
	return true;
}

bool variable_locate(const struct symbols *symbols, u64 address, struct variable_place *place)
{
	return variable_locate_when(symbols, address, AT_START, place);
}

char *variable_format(const struct symbols *symbols, const struct variable_place *place,
		      bool with_module)
{
	char *name __autofree = unique_name(symbols, place, with_module);
	char cpu[sizeof("/-2147483648")] = "";

	if (place->cpu != ALL_CPUS)
		snprintf(cpu, sizeof(cpu), "/%d", place->cpu);
	return place->offset ? xasprintf("%s%s+%#llx", name, cpu, place->offset) :
			       xasprintf("%s%s", name, cpu);
}

static bool names_symbol(const struct symbols *symbols, const char *name, bool or_function)
{
	char *copy __autofree = xstrdup(name);
	struct lock_spec spec = { .text = name };
	struct error ignored;

	return !split(copy, &spec, &ignored) &&
	       (or_function ? next_match : next_variable)(&symbols->table, spec.module, spec.symbol, NULL);
}

bool variable_name_is_symbol(const struct symbols *symbols, const char *name)
{
	return names_symbol(symbols, name, true);
}

bool variable_exists(const struct symbols *symbols, const char *name)
{
	return names_symbol(symbols, name, false);
}

/* The one variable of @dso with the source name of @old, or NULL. */
static const struct symbol *find_reloaded(const struct kernel_dso *dso, const struct symbol *old)
{
	char *name __autofree =
		check_alloc(strndup(old->name, source_name_length(old->name, strlen(old->name))));
	const struct symbol *symbol = next_variable(&dso->table, NULL, name, NULL);

	return symbol && symbol->kind == old->kind && !next_variable(&dso->table, NULL, name, symbol) ?
	       symbol : NULL;
}

int variable_follow(const struct symbols *symbols, u64 *address, struct error *err)
{
	const struct kernel_dso *dso;
	const struct symbol *now;
	struct variable_place old;

	if (!variable_locate(symbols, *address, &old) || !old.symbol->module)
		return 0;
	dso = kernel_maps_initial(&symbols->maps, old.symbol->module);
	if (!dso || dso->unloaded_ns == STILL_LOADED)
		return 0;
	dso = kernel_maps_later(&symbols->maps, old.symbol->module);
	if (!dso)
		return fail(err, "%s is in the module %s, which has been unloaded", old.symbol->name,
			    old.symbol->module);
	now = find_reloaded(dso, old.symbol);
	/* kallsyms has no sizes, so the offset can be in the padding after the variable. */
	if (!now || (old.offset >= now->size && symtab_at(&dso->table, now->address + old.offset)))
		return fail(err, "the module %s has been reloaded, and %s cannot be found in it",
			    old.symbol->module, old.symbol->name);
	*address += now->address - old.symbol->address;
	return 0;
}

static int fail_ambiguous(const struct symbols *symbols, const struct lock_spec *spec,
			  struct error *err)
{
	const struct symtab *symtab = &symbols->table;
	const struct symbol *symbol = NULL;

	error_set(err, STATUS_FAILED, "'%s' names more than one variable; choose from", spec->text);
	for (size_t n = 0; (symbol = next_variable(symtab, spec->module, spec->symbol, symbol));
	     n++) {
		char *name __autofree = unique_name(symbols, &(struct variable_place){ symbol }, false);

		if (n == MAX_VARIABLES_SHOWN)
			return fail(err, "%s and more", err->message);
		error_set(err, STATUS_FAILED, "%s%s %s", err->message, n ? "," : "", name);
	}
	return -1;
}

/* A new string, "'a' or 'b'", of the variables whose names are closest to @name, or NULL. */
static char *suggest_variables(const struct symtab *symtab, const char *name)
{
	struct closest closest = { name };

	for (size_t i = 0; i < symtab->count; i++)
		if (symtab->items[i].kind != SYMBOL_TEXT)
			closest_offer(&closest, symtab->items[i].name);
	return closest_names(&closest);
}

static int fail_unknown(const struct symtab *symtab, const struct lock_spec *spec,
			struct error *err)
{
	char *near __autofree = suggest_variables(symtab, spec->symbol);

	if (near)
		return fail(err, "no lock named '%s'; did you mean %s?", spec->text, near);
	if (!symtab_in_image(symtab, DATA_ANCHOR))
		return fail(err, "no lock named '%s'; " NO_VARIABLES_MESSAGE, spec->text);
	return fail(err, "no lock named '%s'; 'lockctl contention -l' shows names and addresses",
		    spec->text);
}

static int fail_function(const struct lock_spec *spec, struct error *err)
{
	return fail(err, "'%s' is a function, not a lock; use -S to filter waits by function",
		    spec->text);
}

static int add_address(const struct lock_spec *spec, u64 address, struct u64_list *addresses,
		       struct error *err)
{
	if (address % LOCK_ALIGNMENT)
		return fail(err, "'%s' cannot be a lock: it is not aligned", spec->text);
	*append(addresses) = address;
	return 0;
}

static bool is_between(const struct symtab *symtab, const struct symbol *symbol, const char *first,
		       const char *end)
{
	const struct symbol *from = symtab_in_image(symtab, first), *to = symtab_in_image(symtab, end);

	return symbol->kind == SYMBOL_DATA && !symbol->module && from && to &&
	       symbol->address >= from->address && symbol->address < to->address;
}

/* NULL unless it is certain. Without SMP a spinlock is empty, and has the size of the next symbol. */
static const char *why_no_lock(const struct symbols *symbols, const struct symbol *symbol)
{
	/* The linker script defines jiffies, so no type information has it. */
	if (!symbol->module && (!strcmp(symbol->name, "jiffies") || !strcmp(symbol->name, "jiffies_64")))
		return "it is the count of timer ticks, whose lock is jiffies_lock";
	if (is_between(&symbols->table, symbol, "__start_rodata", "__end_rodata"))
		return "it is in read-only memory";
	if (is_between(&symbols->table, symbol, "__init_begin", "__init_end"))
		return "its memory was freed after boot";
	if (symbol->size && symbol->size < LOCK_ALIGNMENT && !symbol->open_ended &&
	    symbols->percpu_offsets.count > 1)
		return "it is smaller than any lock";
	return NULL;
}

static int add_variable(const struct symbols *symbols, const struct lock_spec *spec,
			const struct symbol *symbol, struct u64_list *addresses, struct error *err)
{
	const char *reason = why_no_lock(symbols, symbol);
	u64 address = symbol->address + spec->offset;

	if (spec->offset && symbol->open_ended)
		return fail(err, "'%s' may lie beyond %s: the kernel does not tell where a module's last per-CPU variable ends",
			    spec->text, symbol->name);
	if (spec->offset && spec->offset >= symbol->size)
		return fail(err, "'%s' lies beyond %s, which has %llu bytes", spec->text,
			    symbol->name, symbol->size);
	if (reason)
		return fail(err, "'%s' is not a lock: %s", spec->text, reason);
	if (symbol->kind != SYMBOL_PERCPU && spec->has_cpu)
		return fail(err, "'%s' names a CPU, but %s is not a per-CPU variable", spec->text,
			    symbol->name);
	if (symbol->kind != SYMBOL_PERCPU)
		return add_address(spec, address, addresses, err);
	if (spec->cpu >= symbols->percpu_offsets.count)
		return fail(err, "'%s' names a CPU that this machine cannot have", spec->text);
	for (size_t cpu = 0; cpu < symbols->percpu_offsets.count; cpu++)
		if ((!spec->has_cpu || cpu == spec->cpu) &&
		    add_address(spec, address + symbols->percpu_offsets.items[cpu], addresses, err))
			return -1;
	return 0;
}

/* Tried only if no symbol has the name, so that a variable called "face" is not read as hex. */
static int resolve_number(const struct symbols *symbols, const struct lock_spec *spec,
			  struct u64_list *addresses, struct error *err)
{
	const struct symbol *text = symtab_in_image(&symbols->table, TEXT_ANCHOR), *symbol;
	u64 address;

	if (spec->module || spec->ordinal || spec->has_cpu || !parse_u64(spec->symbol, 16, &address))
		return fail_unknown(&symbols->table, spec, err);
	address += spec->offset;
	if (text && address >> 63 != text->address >> 63) {
		if (spec->symbol[0] > '9')
			return fail_unknown(&symbols->table, spec, err);
		return fail(err, "'%s' is not a kernel address", spec->text);
	}
	symbol = symtab_at(&symbols->table, address);
	/* If kallsyms has no variables, the last function of a section appears to cover them. */
	if (symbol && symbol->kind == SYMBOL_TEXT && symtab_in_image(&symbols->table, DATA_ANCHOR))
		return fail_function(spec, err);
	return add_address(spec, address, addresses, err);
}

/* Sets @variable, unless @name is an address. */
static int resolve(const struct symbols *symbols, const char *name, const struct symbol **variable,
		   struct u64_list *addresses, struct error *err)
{
	const struct symtab *symtab = &symbols->table;
	char *copy __autofree = xstrdup(name);
	struct lock_spec spec = { .text = name };
	const struct symbol *symbol;

	if (split(copy, &spec, err))
		return -1;
	symbol = next_variable(symtab, spec.module, spec.symbol, NULL);
	if (!symbol && next_match(symtab, spec.module, spec.symbol, NULL))
		return fail_function(&spec, err);
	if (!symbol)
		return resolve_number(symbols, &spec, addresses, err);
	if (!spec.ordinal && next_variable(symtab, spec.module, spec.symbol, symbol))
		return fail_ambiguous(symbols, &spec, err);
	for (u64 n = 1; symbol && n < spec.ordinal; n++)
		symbol = next_variable(symtab, spec.module, spec.symbol, symbol);
	if (!symbol)
		return fail_unknown(symtab, &spec, err);
	*variable = symbol;
	return add_variable(symbols, &spec, symbol, addresses, err);
}

int variable_resolve(const struct symbols *symbols, const char *name, struct u64_list *addresses,
		     struct error *err)
{
	const struct symbol *variable;

	return resolve(symbols, name, &variable, addresses, err);
}

const struct symbol *variable_named_whole(const struct symbols *symbols, const char *name,
					  struct u64_list *addresses)
{
	const struct symbol *variable = NULL;
	struct error ignored;

	if (strchr(name, '+') || !variable_exists(symbols, name) ||
	    resolve(symbols, name, &variable, addresses, &ignored))
		return NULL;
	return variable;
}

/* This is the last form in the table, and so gets every name that has no other. */
bool variable_form_matches(struct catalog *catalog, const char *name)
{
	return true;
}

int variable_form_select(const struct selection *selection, struct error *err)
{
	return variable_resolve(selection->catalog->symbols, selection->name, &selection->set->addresses, err);
}

bool variable_form_locate(struct naming *naming)
{
	const struct lock_identity *identity = &naming->lock->identity;
	const struct symbols *symbols = naming->catalog->symbols;
	struct lock_names *names = &naming->lock->names;
	struct variable_place place;

	if (!naming->place.symbol && (identity->generation == NAMELESS_GENERATION ||
				      !variable_locate(symbols, identity->address, &naming->place)))
		return false;
	place = naming->place;
	names->cpu = place.cpu;
	names->label = variable_format(symbols, &place, false);
	*append(&names->aliases) = variable_format(symbols, &place, true);
	place.cpu = ALL_CPUS;
	names->class = variable_format(symbols, &place, false);
	if (names->cpu != NO_CPU)
		*append(&names->aliases) = variable_format(symbols, &place, true);
	return true;
}

static bool matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

/* kallsyms has no types, so go by the name. Tracepoints and the like generate names that end alike. */
static bool is_named_like_a_lock(const char *name)
{
	static const char *const others[] = {
		"_*", "*__*", "event_class_*", "print_fmt_*", "trace_event_f*", "trace_event_type_*",
		"*_attr_*", NULL
	};

	return ends_like_a_lock(name, strlen(name)) && !matches_any(name, others);
}

void variable_form_list(const struct name_list *list)
{
	const struct symtab *table = &list->catalog->symbols->table;

	for (const struct symbol *symbol = table->items; symbol < table->items + table->count; symbol++) {
		char *name __autofree = NULL;

		if (symbol->kind == SYMBOL_TEXT || !name_list_wants(list, symbol->name))
			continue;
		name = check_alloc(strndup(symbol->name, source_name_length(symbol->name, strlen(symbol->name))));
		if (is_named_like_a_lock(name))
			name_list_add(list, name);
	}
}
