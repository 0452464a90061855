// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/parse.h"
#include "symbols/lockname.h"
#include "symbols/suggest.h"

#define MAX_CHOICES_SHOWN	6
#define LOCK_ALIGNMENT		4

struct lock_spec {
	const char *text;	/* as typed */
	const char *module;	/* NULL: any */
	const char *symbol;
	u64 ordinal;		/* which of several variables, from 1; 0: there must be one */
	u64 offset;
	bool has_cpu;
	u64 cpu;
};

/* Modules are known to the kernel with underscores, and to their users with either. */
static char *normalize_module(char *name)
{
	for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return name;
}

/* Cuts up @copy, to which @spec then points. */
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

/* Counts the variables named like @symbol, and sets @ordinal to its place among them. */
static size_t count_namesakes(const struct symtab *symtab, const char *module,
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

/* The shortest name that means @symbol and no other. */
static char *unique_name(const struct symtab *symtab, const struct symbol *symbol, bool with_module)
{
	const char *module = symbol_module(symbol);
	size_t ordinal = 0;

	if (!with_module && count_namesakes(symtab, NULL, symbol, &ordinal) == !!ordinal)
		return xstrdup(symbol->name);
	if (count_namesakes(symtab, module, symbol, &ordinal) < 2 || !ordinal)
		return xasprintf("%s:%s", module, symbol->name);
	return xasprintf("%s:%s#%zu", module, symbol->name, ordinal);
}

bool lockname_locate(const struct symbols *symbols, u64 address, struct variable_place *place)
{
	const struct u64_list *offsets = &symbols->percpu_offsets;

	place->symbol = symbols_at(symbols, address, &place->offset);
	place->cpu = ALL_CPUS;
	if (!place->symbol || place->symbol->kind == SYMBOL_TEXT)
		return false;
	for (size_t cpu = 0; place->symbol->kind == SYMBOL_PERCPU && cpu < offsets->count; cpu++)
		if (place->symbol->address + place->offset + offsets->items[cpu] == address)
			place->cpu = (int)cpu;
	return true;
}

char *lockname_spell(const struct symtab *symtab, const struct variable_place *place,
		     bool with_module)
{
	char *name __autofree = unique_name(symtab, place->symbol, with_module);
	char cpu[sizeof("/-2147483648")] = "";

	if (place->cpu != ALL_CPUS)
		snprintf(cpu, sizeof(cpu), "/%d", place->cpu);
	return place->offset ? xasprintf("%s%s+%#llx", name, cpu, place->offset) :
			       xasprintf("%s%s", name, cpu);
}

bool lockname_is_symbol(const struct symbols *symbols, const char *name)
{
	char *copy __autofree = xstrdup(name);
	struct lock_spec spec = { .text = name };
	struct error ignored;

	return !split(copy, &spec, &ignored) &&
	       next_match(&symbols->table, spec.module, spec.symbol, NULL);
}

static int fail_ambiguous(const struct symtab *symtab, const struct lock_spec *spec,
			  struct error *err)
{
	const struct symbol *symbol = NULL;

	error_set(err, STATUS_FAILED, "'%s' names more than one variable; choose from", spec->text);
	for (size_t n = 0; (symbol = next_variable(symtab, spec->module, spec->symbol, symbol));
	     n++) {
		char *name __autofree = unique_name(symtab, symbol, false);

		if (n == MAX_CHOICES_SHOWN)
			return fail(err, "%s and more", err->message);
		error_set(err, STATUS_FAILED, "%s%s %s", err->message, n ? "," : "", name);
	}
	return -1;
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
	return fail(err, "'%s' is a function, not a lock; -S chooses waits by function",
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

static int add_variable(const struct symbols *symbols, const struct lock_spec *spec,
			const struct symbol *symbol, struct u64_list *addresses, struct error *err)
{
	u64 address = symbol->address + spec->offset;

	if (spec->offset && symbol->open_ended)
		return fail(err, "'%s' may lie beyond %s: the kernel does not tell where a module's last per-CPU variable ends",
			    spec->text, symbol->name);
	if (spec->offset && spec->offset >= symbol->size)
		return fail(err, "'%s' lies beyond %s, which has %llu bytes", spec->text,
			    symbol->name, symbol->size);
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

/* Only once no symbol has the name, so that a variable called "face" is no number. */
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
	/* Without its variables, the last function of a section seems to cover them. */
	if (symbol && symbol->kind == SYMBOL_TEXT && symtab_in_image(&symbols->table, DATA_ANCHOR))
		return fail_function(spec, err);
	return add_address(spec, address, addresses, err);
}

int lockname_resolve(const struct symbols *symbols, const char *name, struct u64_list *addresses,
		     struct error *err)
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
		return fail_ambiguous(symtab, &spec, err);
	for (u64 n = 1; symbol && n < spec.ordinal; n++)
		symbol = next_variable(symtab, spec.module, spec.symbol, symbol);
	if (!symbol)
		return fail_unknown(symtab, &spec, err);
	return add_variable(symbols, &spec, symbol, addresses, err);
}
