/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses, for tests that start captures themselves. */
#ifndef SELFTESTS_SYMBOLS_H
#define SELFTESTS_SYMBOLS_H

#include "client/capture.h"
#include "helpers.h"

#define ADDRESS_AND_TYPE	"ffffffffc0000000 t "
#define FIXTURE_SUFFIX		"\t[lockctl_fixture]"

static struct u64_list lock_functions;

static struct {
	struct {
		u64 address;
		const char *name;
	} *items;
	size_t count;
} fixture_symbols;

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Once for all tests, since that takes an emulator seconds. */
static void __attribute__((constructor)) read_symbols(void)
{
	char *rest = xstrdup(kallsyms_text()), *line;
	struct module_info info = {};
	struct string_list *names = &info.lock_functions;
	struct client client;

	if (!client_open(&client)) {
		module_get_info(&client, &info);
		client_close(&client);
	}
	qsort(names->items, names->count, sizeof(*names->items), compare_names);
	while ((line = strsep(&rest, "\n")) && *line) {
		char *name = line + strlen(ADDRESS_AND_TYPE), *module = strchr(name, '\t');

		if (module && !strcmp(module, FIXTURE_SUFFIX)) {
			typeof(fixture_symbols.items) symbol = append(&fixture_symbols);

			*module = '\0';
			symbol->address = strtoull(line, NULL, 16);
			symbol->name = name;
		} else if (bsearch(&name, names->items, names->count, sizeof(*names->items), compare_names)) {
			*append(&lock_functions) = strtoull(line, NULL, 16);
		}
	}
}

static inline u64 address_of(const char *name)
{
	for (size_t i = 0; i < fixture_symbols.count; i++)
		if (!strcmp(fixture_symbols.items[i].name, name))
			return fixture_symbols.items[i].address;
	give_up("kallsyms has no %s", name);
}

/* From a function of the fixture to its next symbol. */
static inline struct lockctl_range range_of(const char *name)
{
	struct lockctl_range range = { address_of(name), ~0ULL };

	for (size_t i = 0; i < fixture_symbols.count; i++)
		if (fixture_symbols.items[i].address > range.start)
			range.end = min_u64(range.end, fixture_symbols.items[i].address);
	return range;
}

#endif
