// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "types/index.h"
#include "types/layout.h"
#include "util/memory.h"

/* Each module can have its own copy of a structure. A name with more copies gets no layout. */
#define MAX_DEFINITIONS	512

static int compare_entries(const void *a, const void *b)
{
	const struct index_entry *left = a, *right = b;

	return strcmp(left->name, right->name);
}

struct index_entry *type_index_get(struct type_index *index, const char *name)
{
	struct index_entry key = { .name = (char *)name }, *entry;
	size_t before = index->entries.count;

	entry = set_add(&index->entries, &key, sizeof(key), compare_entries);
	if (index->entries.count != before)
		entry->name = xstrdup(name);
	return entry;
}

void type_index_define(struct type_index *index, const char *name, struct type_ref type,
		       u64 fingerprint)
{
	struct index_entry *entry;

	if (!*name || strnlen(name, TYPE_NAME_SIZE) == TYPE_NAME_SIZE)
		return;
	entry = type_index_get(index, name);
	for (size_t i = 0; i < entry->count; i++)
		if (entry->items[i].fingerprint == fingerprint)
			return;
	if (entry->count == MAX_DEFINITIONS)
		entry->resolved = true;
	else
		*append(entry) = (struct type_definition){ type, fingerprint };
}

void type_index_deinit(struct type_index *index)
{
	for (size_t i = 0; i < index->entries.count; i++) {
		struct index_entry *entry = index->entries.items[i];

		layout_free(entry->layout);
		free(entry->items);
		free(entry->name);
	}
	set_deinit(&index->entries);
	free(index->variables.items);
	free(index->functions.items);
}

/* The most members that one search visits. Only corrupt types get near it. */
#define WORK_QUOTA	(1ULL << 22)

/* This structure lists the contexts of BPF programs as members, and has no instances. */
#define BPF_CONTEXTS	"bpf_ctx_convert"

struct visited {
	const char *name;
	bool contains;
	bool is_member;
};

struct search {
	struct type_reader *reader;
	const char *name;
	u64 size;
	u64 spent;
	struct set visited;
};

static int compare_visited(const void *left, const void *right)
{
	const struct visited *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* NOLINTBEGIN(misc-no-recursion): MAX_TYPE_DEPTH bounds it. */
static bool contains(struct search *search, struct type_ref ref, unsigned int depth);

/* Does not stop at the first match, so that every structure is marked as a member. */
static bool any_member_contains(struct search *search, struct type_ref ref, unsigned int depth)
{
	struct type_member_list members = {};
	bool found = false;

	if (search->reader->list_members(search->reader, ref, &members))
		for (size_t i = 0; i < members.count && search->spent++ < WORK_QUOTA; i++)
			found |= contains(search, members.items[i].type, depth + 1);
	free(members.items);
	return found;
}

static bool contains(struct search *search, struct type_ref ref, unsigned int depth)
{
	size_t before = search->visited.count;
	struct visited *visited;
	struct type type;

	if (depth == MAX_TYPE_DEPTH || !describe_element(search->reader, &ref, &type) ||
	    type.kind == TYPE_OTHER || type.size < search->size || !strcmp(type.name, BPF_CONTEXTS))
		return false;
	if (type.kind == TYPE_UNION || !*type.name)
		return any_member_contains(search, ref, depth);
	visited = set_add(&search->visited, &(struct visited){ type.name }, sizeof(*visited),
			  compare_visited);
	if (search->visited.count > before)
		visited->contains = !strcmp(type.name, search->name) ||
				    any_member_contains(search, ref, depth);
	visited->is_member |= depth > 0;
	return visited->contains;
}

/* NOLINTEND(misc-no-recursion) */

/* Building the layout of every structure would give the same answer, but this visits each only once. */
void type_index_find_containers(struct type_reader *reader, const struct type_index *index, const char *name, u64 size,
				struct container_list *list)
{
	struct search search = { reader, name, size };

	for (size_t i = 0; i < index->entries.count; i++) {
		const struct index_entry *entry = index->entries.items[i];

		for (size_t j = 0; j < entry->count; j++)
			contains(&search, entry->items[j].type, 0);
	}
	for (size_t i = 0; i < search.visited.count; i++) {
		const struct visited *visited = search.visited.items[i];

		if (visited->contains)
			*append(list) = (struct container){ visited->name, visited->is_member };
	}
	set_deinit(&search.visited);
}
