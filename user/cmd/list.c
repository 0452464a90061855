// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl list": the names that options accept, mainly for shell completion. */
#include <string.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "cmd/output.h"
#include "cmd/warnings.h"
#include "events/event.h"
#include "ksym/kallsyms.h"
#include "lock/names.h"
#include "query/fields.h"
#include "query/holds.h"
#include "recording/read.h"
#include "util/escape.h"
#include "util/locktype.h"

enum { TOPIC, PREFIX, NR_OPERANDS };

struct list_config {
	const char *operands[NR_OPERANDS];
	const char *input;
	const char *vmlinux;
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE", "list the locks of this recording; - is stdin",
	  .kind = OPTION_TEXT, .offset = offsetof(struct list_config, input) },
	{ 0, "vmlinux", "FILE", "take the kernel's types from this image",
	  .kind = OPTION_TEXT, .offset = offsetof(struct list_config, vmlinux) },
};

static const struct command_syntax syntax = {
	.name = "list",
	.synopsis = "[OPTIONS] locks|types|fields|hold-fields|events [PREFIX]\n\n"
		"Print the names that -L, -Y, -F and -e take, or those that start with PREFIX.\n"
		"The -F of 'lockctl hold' takes the hold-fields. Global variables are listed if their\n"
		"names suggest a lock. Needs no module.",
	.example = "lockctl list locks inode.",
	.options = options,
	.nr_options = ARRAY_SIZE(options),
	.nr_operands = NR_OPERANDS,
	.operands = offsetof(struct list_config, operands),
};

static int list_recorded_locks(const char *path, struct string_list *names, struct error *err)
{
	struct recording recording __cleanup(recording_deinit) = {};

	if (recording_load(&recording, path, err))
		return -1;
	warn_if_truncated(&recording);
	for (size_t i = 0; i < recording.locks.count; i++) {
		const struct lock *lock = recording.locks.items[i];

		if (lock->names.label)
			*append(names) = xstrdup(lock->names.label);
		if (lock->names.class)
			*append(names) = xstrdup(lock->names.class);
	}
	return 0;
}

static int list_live_locks(const char *vmlinux, const char *prefix, struct string_list *names,
			   struct error *err)
{
	const struct lock_offsets lock_offsets = { true, NO_OFFSET, NO_OFFSET, NO_OFFSET };
	struct symbols symbols __cleanup(symbols_deinit) = {};
	struct catalog catalog __cleanup(catalog_deinit) = { &symbols, &lock_offsets, SLAB_DIRECTORY };

	if (vmlinux && types_from_elf(&catalog.types, vmlinux, err))
		return -1;
	catalog.looked_for_types = vmlinux;
	/* symbols_load() needs addresses, but shell completion runs without root. */
	if (kallsyms_read(&symbols.table, PROC_KALLSYMS, err))
		return -1;
	symtab_finish(&symbols.table);
	list_lock_names(&catalog, prefix, names);
	return 0;
}

static void list_fields(struct string_list *names)
{
	for_each_field(field)
		*append(names) = xstrdup(field->name);
}

static void list_hold_fields(struct string_list *names)
{
	for_each_hold_field(field)
		*append(names) = xstrdup(field->name);
}

static int list_names(const struct list_config *config, struct string_list *names, struct error *err)
{
	static const struct {
		const char *name;
		void (*list)(struct string_list *names);
	} fixed[] = {
		{ "types", locktype_list }, { "fields", list_fields }, { "hold-fields", list_hold_fields },
		{ "events", event_list_names },
	};
	const char *topic = config->operands[TOPIC] ?: "";

	if (!strcmp(topic, "locks"))
		return config->input ? list_recorded_locks(config->input, names, err) :
		       list_live_locks(config->vmlinux, config->operands[PREFIX], names, err);
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		if (strcmp(topic, fixed[i].name) != 0)
			continue;
		if (config->input || config->vmlinux)
			return fail_usage(err, "-i and --vmlinux are for 'lockctl list locks'");
		fixed[i].list(names);
		return 0;
	}
	return fail_usage(err, "say what to list: locks, types, fields, hold-fields or events");
}

static int print(const struct string_list *names, const char *prefix, struct error *err)
{
	struct output output = { stdout };

	for (size_t i = 0; i < names->count; i++) {
		char *text __autofree = escape_for_terminal(names->items[i]);

		if (!strncmp(names->items[i], prefix, strlen(prefix)))
			puts(text);
	}
	return output_finish(&output, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct string_list names __cleanup(string_list_deinit) = {};
	struct list_config config = {};
	int first = options_parse(&syntax, argc, argv, &config, err);

	if (first < 0)
		return -1;
	if (first < argc)
		return fail_usage(err, "list takes one prefix, and '%s' is a second", argv[first]);
	config.operands[PREFIX] = config.operands[PREFIX] ?: "";
	if (list_names(&config, &names, err))
		return -1;
	string_list_sort_unique(&names);
	return print(&names, config.operands[PREFIX], err);
}

int list_main(int argc, char **argv)
{
	struct error err;

	return finish_command(run(argc, argv, &err), &err, false);
}
