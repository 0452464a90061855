// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "elf/elffile.h"
#include "types/btf.h"
#include "types/dwarf.h"
#include "types/index.h"
#include "types/layout.h"
#include "types/pointee.h"
#include "util/file.h"
#include "util/memory.h"

/* The limit for all files together. A distribution's kernel has about 6 MB, without modules. */
#define MAX_BTF_SIZE	(256UL << 20)

/* How many members may be visited for one name, and in total. Only corrupt types get near. */
#define NAME_QUOTA	(1ULL << 20)
#define TOTAL_QUOTA	(1ULL << 24)

struct types {
	struct type_reader *reader;
	struct type_index index;
	struct elf_file file;
	struct pointees *pointees;
	u64 spent;	/* of TOTAL_QUOTA */
	u64 btf_size;	/* read so far */
	bool listed_variables;
	struct {
		struct variable_info *items;
		size_t count;
	} variables;
};

static char *read_btf(struct types *types, const char *path, size_t *size, struct error *err)
{
	u64 room = MAX_BTF_SIZE - types->btf_size;
	int fd = open_regular(path);
	char *data = fd < 0 ? NULL : read_at_most(fd, room, size);

	if (data)
		types->btf_size += *size;
	else if (errno == EFBIG)
		error_set(err, STATUS_FAILED, "%s is too large to be BTF", path);
	else
		fail_to_read(path, err);
	if (fd >= 0)
		close(fd);
	return data;
}

static void add_module(struct types *types, const char *directory, const char *name)
{
	char *path __autofree = xasprintf("%s/%s", directory, name);
	struct error ignored;
	size_t size;
	char *data = read_btf(types, path, &size, &ignored);

	if (data)
		btf_add_module(types->reader, &types->index, data, size);
}

/* Modules can be loaded and unloaded meanwhile, so nothing here is an error. */
static void add_modules(struct types *types, const char *directory)
{
	DIR *listing = opendir(directory);

	if (!listing)
		return;
	for (struct dirent *file = readdir(listing); file; file = readdir(listing))
		if (strcmp(file->d_name, "vmlinux") != 0)
			add_module(types, directory, file->d_name);
	closedir(listing);
}

static int load_directory(struct types *types, const char *directory, struct error *err)
{
	char *path __autofree = xasprintf("%s/vmlinux", directory);
	size_t size;
	char *data = read_btf(types, path, &size, err);

	if (!data || btf_open(&types->reader, &types->index, data, size, path, err))
		return -1;
	add_modules(types, directory);
	return 0;
}

static int load_btf_section(struct types *types, const char *path, struct error *err)
{
	GElf_Shdr header;
	Elf_Data *section = elf_getdata(elf_section_named(types->file.elf, ".BTF", &header), NULL);
	void *copy;

	if (!section || !section->d_buf)
		return fail(err,
			    "%s has neither usable DWARF nor BTF; pass a complete vmlinux that was built with CONFIG_DEBUG_INFO",
			    path);
	if (section->d_size > MAX_BTF_SIZE)
		return fail(err, "the BTF in %s is too large", path);
	/* The section need not be aligned in the file. */
	copy = memcpy(xzalloc(section->d_size), section->d_buf, section->d_size);
	return btf_open(&types->reader, &types->index, copy, section->d_size, path, err);
}

static int load_elf(struct types *types, const char *path, struct error *err)
{
	GElf_Ehdr header;

	if (elf_file_map(&types->file, path, err))
		return -1;
	/* Until it is linked, an object's DWARF has the wrong names. */
	if (gelf_getehdr(types->file.elf, &header) && header.e_type != ET_REL)
		types->reader = dwarf_reader_open(&types->file, &types->index);
	return types->reader ? 0 : load_btf_section(types, path, err);
}

static int create(struct types **types, const char *path, struct error *err,
		  int (*load)(struct types *types, const char *path, struct error *err))
{
	*types = xzalloc(sizeof(**types));
	if (!load(*types, path, err))
		return 0;
	types_free(*types);
	*types = NULL;
	return -1;
}

int types_from_btf(struct types **types, const char *directory, struct error *err)
{
	return create(types, directory, err, load_directory);
}

int types_from_elf(struct types **types, const char *path, struct error *err)
{
	return create(types, path, err, load_elf);
}

void types_free(struct types *types)
{
	if (!types)
		return;
	for (size_t i = 0; i < types->variables.count; i++)
		layout_free(types->variables.items[i].layout);
	free(types->variables.items);
	pointees_free(types->pointees);
	type_index_deinit(&types->index);
	if (types->reader)
		types->reader->destroy(types->reader);
	elf_file_close(&types->file);
	free(types);
}

/* The layout that all the definitions of @entry have, or NULL. */
static struct layout *common_layout(struct type_reader *reader, const struct index_entry *entry,
				    u64 *quota)
{
	struct layout *layout = layout_build(reader, entry->items[0].type, quota);

	for (size_t i = 1; layout && i < entry->count; i++) {
		struct layout *other = layout_build(reader, entry->items[i].type, quota);

		if (!other || !layout_equal(layout, other)) {
			layout_free(layout);
			layout = NULL;
		}
		layout_free(other);
	}
	return layout;
}

static u64 next_quota(const struct types *types)
{
	return min_u64(NAME_QUOTA, TOTAL_QUOTA - types->spent);
}

const struct layout *types_layout(struct types *types, const char *name)
{
	struct index_entry *entry;

	if (!types)
		return NULL;
	entry = type_index_get(&types->index, name);
	if (!entry->resolved && entry->count) {
		u64 granted = next_quota(types), left = granted;

		entry->layout = common_layout(types->reader, entry, &left);
		types->spent += granted - left;
	}
	entry->resolved = true;
	return entry->layout;
}

void types_containers(struct types *types, const char *name, struct container_list *list)
{
	const struct layout *layout = types_layout(types, name);

	if (layout)
		type_index_find_containers(types->reader, &types->index, name, layout->size, list);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_TYPE_DEPTH bounds it. */
static bool has_field(struct type_reader *reader, struct type_ref ref, const char *field, unsigned int depth,
		      u64 *quota)
{
	struct type_member_list members = {};
	bool found = false;
	struct type type;

	if (depth < MAX_TYPE_DEPTH && describe_element(reader, &ref, &type) && type.kind != TYPE_OTHER &&
	    reader->list_members(reader, ref, &members))
		for (size_t i = 0; !found && i < members.count && *quota; i++) {
			--*quota;
			found = *members.items[i].name ? !strcmp(members.items[i].name, field) :
				has_field(reader, members.items[i].type, field, depth + 1, quota);
		}
	free(members.items);
	return found;
}

void types_with_field(struct types *types, const char *field, struct string_list *names)
{
	u64 quota = TOTAL_QUOTA;

	for (size_t i = 0; types && i < types->index.entries.count; i++) {
		const struct index_entry *entry = types->index.entries.items[i];

		if (entry->count && has_field(types->reader, entry->items[0].type, field, 0, &quota))
			*append(names) = xstrdup(entry->name);
	}
}

bool types_variable_is_scalar(struct types *types, const char *name)
{
	bool found = false;

	for (size_t i = 0; types && i < types->index.variables.count; i++) {
		struct variable_info variable = {};
		struct type type;

		if (!types->reader->describe_variable(types->reader, types->index.variables.items[i], &variable) ||
		    strcmp(variable.name, name) != 0)
			continue;
		if (!describe_element(types->reader, &variable.type, &type) || type.kind != TYPE_OTHER)
			return false;
		found = true;
	}
	return found;
}

static int compare_variables(const void *left, const void *right)
{
	const struct variable_info *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static void list_variables(struct types *types)
{
	struct type_reader *reader = types->reader;

	for (size_t i = 0; i < types->index.variables.count; i++) {
		struct variable_info variable = {};
		struct type_ref element;
		struct type type;

		if (!reader->describe_variable(reader, types->index.variables.items[i], &variable))
			continue;
		element = variable.type;
		if (!describe_element(reader, &element, &type) || type.kind == TYPE_OTHER)
			continue;
		variable.structure = type.kind == TYPE_STRUCT ? type.name : "";
		*append(&types->variables) = variable;
	}
	if (types->variables.count)
		qsort(types->variables.items, types->variables.count, sizeof(struct variable_info),
		      compare_variables);
	types->listed_variables = true;
}

struct variable_info *types_variables(struct types *types, size_t *count)
{
	if (types && !types->listed_variables)
		list_variables(types);
	*count = types ? types->variables.count : 0;
	return types ? types->variables.items : NULL;
}

struct variable_info *types_variables_named(struct types *types, const char *name, size_t *count)
{
	const struct variable_info key = { name };
	size_t total;
	struct variable_info *all = types_variables(types, &total);
	struct variable_info *first = total ? bsearch(&key, all, total, sizeof(key), compare_variables) : NULL;

	*count = 0;
	while (first && first > all && !compare_variables(first - 1, &key))
		first--;
	while (first && first + *count < all + total && !compare_variables(first + *count, &key))
		++*count;
	return first;
}

bool types_have_globals(struct types *types)
{
	size_t count;
	const struct variable_info *variables = types_variables(types, &count);

	return count && variables->has_address;
}

const struct layout *types_variable_layout(struct types *types, struct variable_info *variable)
{
	if (!variable->resolved) {
		u64 granted = next_quota(types), left = granted;

		variable->layout = layout_build_variable(types->reader, variable->type, &left);
		types->spent += granted - left;
	}
	variable->resolved = true;
	return variable->layout;
}

struct pointees *types_pointees(struct types *types)
{
	if (types && !types->pointees)
		types->pointees = pointees_new(types->reader, &types->index);
	return types ? types->pointees : NULL;
}

void types_list_structures(struct types *types, const char *prefix, struct string_list *names)
{
	for (size_t i = 0; types && i < types->index.entries.count; i++) {
		const struct index_entry *entry = types->index.entries.items[i];

		if (entry->count && !strncmp(entry->name, prefix, strlen(prefix)) && !structure_is_generic(entry->name))
			*append(names) = xstrdup(entry->name);
	}
}
