// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "types/layout.h"
#include "types/pointee.h"
#include "util/memory.h"

#define POINTER_SIZE	8

/* How many members may be visited for one layout, and for one pointer. Only corrupt types get near. */
#define LAYOUT_QUOTA	(1ULL << 18)
#define POINTER_QUOTA	4096

struct function_type {
	const char *name;
	struct type_ref ref;
	struct function_type *next;	/* in its bucket */
	struct prototype *prototype;	/* of all functions of this name; NULL until it is asked for */
};

struct pointees {
	struct type_reader *reader;
	struct type_index *index;
	struct set all;			/* of struct pointee */
	struct function_type *functions;	/* as in the index; NULL until one is asked for */
	struct function_type **buckets;
	size_t nr_buckets;
};

struct pointees *pointees_new(struct type_reader *reader, struct type_index *index)
{
	struct pointees *pointees = xzalloc(sizeof(*pointees));

	*pointees = (struct pointees){ reader, index };
	return pointees;
}

void pointees_free(struct pointees *pointees)
{
	if (!pointees)
		return;
	for (size_t i = 0; i < pointees->all.count; i++)
		layout_free(((struct pointee *)pointees->all.items[i])->layout);
	for (size_t i = 0; pointees->functions && i < pointees->index->functions.count; i++)
		free(pointees->functions[i].prototype);
	set_deinit(&pointees->all);
	free(pointees->functions);
	free(pointees->buckets);
	free(pointees);
}

static int compare_pointees(const void *left, const void *right)
{
	const struct pointee *a = left, *b = right;

	return a->ref.handle != b->ref.handle || a->ref.id != b->ref.id;
}

static struct pointee *add_pointee(struct pointees *pointees, struct type_ref ref, struct type_ref declared,
				   const struct type *type)
{
	const char *name = type->kind == TYPE_STRUCT ? type->name : "";
	size_t before = pointees->all.count;
	struct pointee *pointee =
		set_add_hashed(&pointees->all, hash_more((unsigned long)ref.handle, ref.id),
			       &(struct pointee){ ref, declared, name, type->is_pointer ? POINTER_SIZE : type->size },
			       sizeof(*pointee), compare_pointees);

	if (pointees->all.count != before)
		pointee->is_generic = structure_is_generic(name);
	return pointee;
}

struct pointee *pointee_named(struct pointees *pointees, const char *name)
{
	const struct index_entry *entry = type_index_get(pointees->index, name);
	struct type type;

	if (entry->count != 1 || !pointees->reader->describe(pointees->reader, entry->items->type, &type))
		return NULL;
	return add_pointee(pointees, entry->items->type, entry->items->type, &type);
}

static struct pointee *pointee_of(struct pointees *pointees, struct type_ref declared)
{
	struct type_ref ref = declared;
	struct pointee *named = NULL;
	struct type type;

	if (!describe_element(pointees->reader, &ref, &type) || (type.kind == TYPE_OTHER && !type.is_pointer))
		return NULL;
	/* Each unit of DWARF has its own copy of a structure, or only declares it. */
	if (type.kind == TYPE_STRUCT && *type.name)
		named = pointee_named(pointees, type.name);
	if (named && (!type.size || type.size == named->size))
		return named;
	return type.size || type.is_pointer ? add_pointee(pointees, ref, declared, &type) : NULL;
}

static u64 hash_name(const char *name, size_t length)
{
	u64 hash = 0;

	while (length--)
		hash = hash * 33 + (unsigned char)*name++;
	return hash;
}

static void list_functions(struct pointees *pointees)
{
	const size_t count = pointees->index->functions.count;

	pointees->nr_buckets = count | 1;
	pointees->functions = xzalloc((count + 1) * sizeof(*pointees->functions));
	pointees->buckets = xzalloc(pointees->nr_buckets * sizeof(struct function_type *));
	for (size_t i = 0; i < count; i++) {
		const struct type_ref ref = pointees->index->functions.items[i];
		const char *name = pointees->reader->function_name(pointees->reader, ref);
		struct function_type **bucket;

		if (!name)
			continue;
		bucket = &pointees->buckets[hash_name(name, strnlen(name, TYPE_NAME_SIZE)) % pointees->nr_buckets];
		pointees->functions[i] = (struct function_type){ name, ref, *bucket };
		*bucket = &pointees->functions[i];
	}
}

/* Returns false for a structure that is passed in several registers, or in memory. */
static bool read_parameter(struct pointees *pointees, struct type_ref ref, struct pointee **target)
{
	struct type type;

	if (!describe_element(pointees->reader, &ref, &type))
		return false;
	*target = type.is_pointer ? pointee_of(pointees, type.target) : NULL;
	return type.size <= POINTER_SIZE;
}

static struct prototype read_prototype(struct pointees *pointees, struct type_ref ref)
{
	struct type_member_list parameters = {};
	struct prototype prototype = {};
	struct type_ref result;
	bool is_in_registers = pointees->reader->describe_function(pointees->reader, ref, &result, &parameters) &&
			       read_parameter(pointees, result, &prototype.result);

	for (size_t i = 0; is_in_registers && i < min_u64(parameters.count, MAX_PARAMETERS); i++)
		is_in_registers = read_parameter(pointees, parameters.items[i].type, &prototype.parameters[i]);
	free(parameters.items);
	return prototype;
}

static struct function_type *next_named(struct function_type *function, const char *name, size_t length)
{
	while (function && (strncmp(function->name, name, length) != 0 || function->name[length]))
		function = function->next;
	return function;
}

const struct prototype *prototype_of(struct pointees *pointees, const char *name, size_t length)
{
	static const struct prototype unknown;
	struct function_type *first, *other;

	if (!pointees->functions)
		list_functions(pointees);
	first = next_named(pointees->buckets[hash_name(name, length) % pointees->nr_buckets], name, length);
	if (!first || first->prototype)
		return first ? first->prototype : &unknown;
	first->prototype = xzalloc(sizeof(*first->prototype));
	*first->prototype = read_prototype(pointees, first->ref);
	for (other = first; (other = next_named(other->next, name, length));) {
		const struct prototype namesake = read_prototype(pointees, other->ref);

		if (memcmp(&namesake, first->prototype, sizeof(namesake)) != 0) {
			*first->prototype = unknown;
			break;
		}
	}
	return first->prototype;
}

const struct layout *pointee_locks(struct pointees *pointees, struct pointee *pointee)
{
	static const struct layout empty;
	u64 quota = LAYOUT_QUOTA;

	if (!pointee->is_laid_out)
		pointee->layout = layout_build(pointees->reader, pointee->declared, &quota);
	pointee->is_laid_out = true;
	return pointee->layout ?: &empty;
}

struct pointer_search {
	struct pointees *pointees;
	struct pointer_member found;
	bool is_ambiguous;
	unsigned int visited;
};

/* Only the last member that starts at or before @offset can cover it, but a union has several such. */
static u64 last_start(const struct type_member_list *members, u64 offset)
{
	u64 start = 0;

	for (size_t i = 0; i < members->count; i++)
		if (members->items[i].offset <= offset)
			start = max_u64(start, members->items[i].offset);
	return start;
}

// NOLINTNEXTLINE(misc-no-recursion): POINTER_QUOTA bounds it
static void search_pointer(struct pointer_search *search, struct type_ref ref, u64 offset, struct pointer_member in)
{
	struct type_reader *reader = search->pointees->reader;
	struct type_member_list members = {};
	struct type outer, type;

	if (search->visited++ > POINTER_QUOTA || !reader->describe(reader, ref, &outer) ||
	    !describe_element(reader, &ref, &type))
		return;
	if (outer.kind == TYPE_ARRAY && (type.size || type.is_pointer))
		offset %= type.size ?: POINTER_SIZE;
	if (type.is_pointer && !offset) {
		in.target = pointee_of(search->pointees, type.target);
		search->is_ambiguous |= search->found.name && search->found.target != in.target;
		search->found = in;
	}
	if (offset >= type.size || !reader->list_members(reader, ref, &members))
		members.count = 0;
	if (members.count && type.kind == TYPE_STRUCT && !structure_is_generic(type.name))
		in.structure = type.name;
	for (u64 i = 0, start = last_start(&members, offset); i < members.count; i++) {
		in.name = members.items[i].name;
		if (members.items[i].offset == start)
			search_pointer(search, members.items[i].type, offset - start, in);
	}
	free(members.items);
}

struct pointer_member pointee_pointer_at(struct pointees *pointees, const struct pointee *pointee, u64 offset)
{
	struct pointer_search search = { pointees };

	search_pointer(&search, pointee->ref, offset, (struct pointer_member){ .name = "" });
	return search.is_ambiguous ? (struct pointer_member){} : search.found;
}

struct pointee *pointee_flexible_array(struct pointees *pointees, const struct pointee *pointee, u64 *offset)
{
	struct type_reader *reader = pointees->reader;
	struct type_member_list members = {};
	struct pointee *element = NULL;
	struct type type;

	if (*pointee->name && reader->list_members(reader, pointee->ref, &members) && members.count &&
	    reader->describe(reader, members.items[members.count - 1].type, &type) &&
	    type.kind == TYPE_ARRAY && !type.length) {
		*offset = members.items[members.count - 1].offset;
		element = pointee_of(pointees, type.target);
	}
	free(members.items);
	return element;
}
