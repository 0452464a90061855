// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening a file checks that its records lie within it. References between records are checked on
 * use, since few are ever used. A type_ref is a file and a type ID within that file.
 */
#include <byteswap.h>
#include <linux/btf.h>
#include <string.h>

#include "types/btf.h"
#include "util/memory.h"

#define CUT	"is cut short"
#define CORRUPT	"is corrupt"

struct btf_file {
	struct btf_file *base;		/* of a module, whose IDs and strings follow its base's */
	char *data;
	const char *strings;
	u32 strings_size;
	struct u32_list records;	/* where in @data each type is */
};

struct btf_reader {
	struct type_reader reader;
	struct btf_file **items;	/* the kernel's first */
	size_t count;
};

/* The size of the data after a struct btf_type: a fixed part, and a part for each of its vlen. */
static const struct {
	unsigned char fixed, each;
	enum type_kind kind;
} kinds[] = {
	[BTF_KIND_INT]		= { sizeof(u32) },
	[BTF_KIND_PTR]		= {},
	[BTF_KIND_ARRAY]	= { sizeof(struct btf_array), 0, TYPE_ARRAY },
	[BTF_KIND_STRUCT]	= { 0, sizeof(struct btf_member), TYPE_STRUCT },
	[BTF_KIND_UNION]	= { 0, sizeof(struct btf_member), TYPE_UNION },
	[BTF_KIND_ENUM]		= { 0, sizeof(struct btf_enum) },
	[BTF_KIND_FWD]		= {},
	[BTF_KIND_TYPEDEF]	= { .kind = TYPE_ALIAS },
	[BTF_KIND_VOLATILE]	= { .kind = TYPE_ALIAS },
	[BTF_KIND_CONST]	= { .kind = TYPE_ALIAS },
	[BTF_KIND_RESTRICT]	= { .kind = TYPE_ALIAS },
	[BTF_KIND_FUNC]		= {},
	[BTF_KIND_FUNC_PROTO]	= { 0, sizeof(struct btf_param) },
	[BTF_KIND_VAR]		= { sizeof(struct btf_var) },
	[BTF_KIND_DATASEC]	= { 0, sizeof(struct btf_var_secinfo) },
	[BTF_KIND_FLOAT]	= {},
	[BTF_KIND_DECL_TAG]	= { sizeof(struct btf_decl_tag) },
	[BTF_KIND_TYPE_TAG]	= { .kind = TYPE_ALIAS },
	[BTF_KIND_ENUM64]	= { 0, sizeof(struct btf_enum64) },
};

/* Newer kernels widen both fields into bits that the macros of older headers mask off. */
static u32 kind_of(const struct btf_type *record)
{
	return (record->info >> 24) & 0x7f;
}

static u32 vlen_of(const struct btf_type *record)
{
	return record->info & 0xffffff;
}

static u32 first_id(const struct btf_file *file)
{
	return 1 + (file->base ? file->base->records.count : 0);
}

/* Points @ref at the file that has the type, so that a kernel type cannot refer to a module's. */
static const struct btf_type *find_record(struct type_ref *ref)
{
	struct btf_file *file = ref->handle;
	u32 slot;

	if (file->base && ref->id < first_id(file))
		file = file->base;
	ref->handle = file;
	slot = ref->id - first_id(file);
	if (slot >= file->records.count)
		return NULL;
	return (const void *)(file->data + file->records.items[slot]);
}

static const char *find_string(const struct btf_file *file, u32 offset)
{
	if (file->base && offset < file->base->strings_size)
		file = file->base;
	else if (file->base)
		offset -= file->base->strings_size;
	return offset < file->strings_size ? file->strings + offset : NULL;
}

static bool describe(struct type_reader *reader, struct type_ref ref, struct type *type)
{
	const struct btf_type *record = find_record(&ref);

	*type = (struct type){ .name = "" };
	if (!record)
		return !ref.id;		/* void */
	type->kind = kinds[kind_of(record)].kind;
	if (type->kind == TYPE_ARRAY) {
		const struct btf_array *array = (const void *)(record + 1);

		type->length = array->nelems;
		type->target = (struct type_ref){ ref.handle, array->type };
	} else if (type->kind == TYPE_ALIAS || kind_of(record) == BTF_KIND_PTR) {
		type->is_pointer = type->kind != TYPE_ALIAS;
		type->target = (struct type_ref){ ref.handle, record->type };
	} else if (type->kind != TYPE_OTHER) {
		type->size = record->size;
	}
	if (kind_of(record) != BTF_KIND_TYPE_TAG)
		type->name = find_string(ref.handle, record->name_off);
	return type->name;
}

static bool list_members(struct type_reader *reader, struct type_ref ref, struct type_member_list *list)
{
	const struct btf_type *record = find_record(&ref);
	const struct btf_member *members;

	if (!record)
		return false;
	members = (const void *)(record + 1);
	for (u32 i = 0; i < vlen_of(record); i++) {
		const char *name = find_string(ref.handle, members[i].name_off);
		u32 bits = members[i].offset;

		if (!name)
			return false;
		if (BTF_INFO_KFLAG(record->info))
			bits = BTF_MEMBER_BIT_OFFSET(bits);
		*append(list) = (struct type_member){ name, bits / 8, { ref.handle, members[i].type } };
	}
	return true;
}

static bool describe_variable(struct type_reader *reader, struct type_ref ref, struct variable_info *variable)
{
	const struct btf_type *record = find_record(&ref);

	if (!record)
		return false;
	variable->name = find_string(ref.handle, record->name_off);
	variable->type = (struct type_ref){ ref.handle, record->type };
	return variable->name;
}

static const char *function_name(struct type_reader *reader, struct type_ref ref)
{
	const struct btf_type *record = find_record(&ref);

	return record ? find_string(ref.handle, record->name_off) : NULL;
}

static bool describe_function(struct type_reader *reader, struct type_ref ref, struct type_ref *result,
			      struct type_member_list *parameters)
{
	const struct btf_type *record = find_record(&ref);
	const struct btf_param *parameter;

	if (!record)
		return false;
	ref.id = record->type;
	record = find_record(&ref);
	if (!record || kind_of(record) != BTF_KIND_FUNC_PROTO)
		return false;
	*result = (struct type_ref){ ref.handle, record->type };
	parameter = (const void *)(record + 1);
	for (u32 i = 0; i < vlen_of(record); i++)
		*append(parameters) = (struct type_member){ "", 0, { ref.handle, parameter[i].type } };
	return true;
}

/* This function and the next two return a description of the problem, or NULL. */
static const char *check_header(const struct btf_header *header, size_t size)
{
	if (size >= sizeof(header->magic) && header->magic != BTF_MAGIC)
		return header->magic == bswap_16(BTF_MAGIC) ? "is for the other byte order" :
							      "has a wrong magic number";
	if (size < sizeof(*header))
		return CUT;
	if (header->version != BTF_VERSION)
		return "is of an unknown version";
	if (header->hdr_len < sizeof(*header) || (header->hdr_len + header->type_off) % sizeof(u32))
		return CORRUPT;
	if ((u64)header->hdr_len + header->type_off + header->type_len > size ||
	    (u64)header->hdr_len + header->str_off + header->str_len > size)
		return CUT;
	return NULL;
}

static const char *find_records(struct btf_file *file, u64 at, u64 end)
{
	while (at + sizeof(struct btf_type) <= end) {
		const struct btf_type *record = (const void *)(file->data + at);
		u32 kind = kind_of(record);

		if (kind == BTF_KIND_UNKN || file->records.count == BTF_MAX_TYPE)
			return CORRUPT;
		if (kind >= ARRAY_SIZE(kinds))
			return "has a kind of type that is unknown to this lockctl";
		*append(&file->records) = at;
		at += sizeof(*record) + kinds[kind].fixed + (u64)kinds[kind].each * vlen_of(record);
	}
	return at == end ? NULL : CORRUPT;
}

static const char *parse(struct btf_file *file, size_t size)
{
	const struct btf_header *header = (const void *)file->data;
	const char *problem = check_header(header, size);
	u64 start;

	if (problem)
		return problem;
	file->strings = file->data + header->hdr_len + header->str_off;
	file->strings_size = header->str_len;
	if (file->strings_size && file->strings[file->strings_size - 1])
		return CORRUPT;
	if (!file->base && (!file->strings_size || file->strings[0]))
		return "is corrupt, or is a module's";
	start = (u64)header->hdr_len + header->type_off;
	return find_records(file, start, start + header->type_len);
}

static void define_structures(struct btf_file *file, struct type_index *index, u64 file_number)
{
	for (u32 i = 0; i < file->records.count; i++) {
		const struct btf_type *record = (const void *)(file->data + file->records.items[i]);
		struct type_ref ref = { file, first_id(file) + i };

		/* BTF is deduplicated, so each record gets a fingerprint of its own. */
		if (kind_of(record) == BTF_KIND_STRUCT)
			type_index_define(index, find_string(file, record->name_off) ?: "", ref,
					  file_number << 32 | i);
		else if (kind_of(record) == BTF_KIND_VAR)
			*append(&index->variables) = ref;
		else if (kind_of(record) == BTF_KIND_FUNC)
			*append(&index->functions) = ref;
	}
}

static void free_file(struct btf_file *file)
{
	free(file->records.items);
	free(file->data);
	free(file);
}

static const char *add_file(struct btf_reader *btf, struct type_index *index, void *data,
			    size_t size)
{
	struct btf_file *file = xzalloc(sizeof(*file));
	const char *problem;

	file->base = btf->count ? btf->items[0] : NULL;
	file->data = data;
	problem = parse(file, size);
	if (problem) {
		free_file(file);
		return problem;
	}
	define_structures(file, index, btf->count);
	*append(btf) = file;
	return NULL;
}

static void destroy(struct type_reader *reader)
{
	struct btf_reader *btf = (struct btf_reader *)reader;

	for (size_t i = 0; i < btf->count; i++)
		free_file(btf->items[i]);
	free(btf->items);
	free(btf);
}

int btf_open(struct type_reader **reader, struct type_index *index, void *data, size_t size,
	     const char *path, struct error *err)
{
	struct btf_reader *btf = xzalloc(sizeof(*btf));
	const char *problem = add_file(btf, index, data, size);

	if (problem) {
		free(btf);
		return fail(err, "the BTF in %s %s", path, problem);
	}
	btf->reader = (struct type_reader){
		describe, list_members, describe_variable, function_name, describe_function, destroy,
	};
	*reader = &btf->reader;
	return 0;
}

void btf_add_module(struct type_reader *reader, struct type_index *index, void *data, size_t size)
{
	add_file((struct btf_reader *)reader, index, data, size);
}
