// SPDX-License-Identifier: GPL-2.0-only
/* A type_ref is the address of a DIE in libdw's copy of its section, or NULL for void. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/libdw.h"
#include "types/dwarf.h"
#include "util/memory.h"

struct dwarf_reader {
	struct type_reader reader;
	Dwarf *dwarf;
	struct supplement supplement;
};

static bool find_die(struct type_reader *reader, struct type_ref ref, Dwarf_Die *die)
{
	return dwarf_die_addr_die(((struct dwarf_reader *)reader)->dwarf, ref.handle, die);
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, DW_AT_name, &attribute) ||
	    (attribute.form == DW_FORM_string && !die_strings_are_terminated(die)))
		return "";
	return dwarf_formstring(&attribute) ?: "";
}

static u64 number_of(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

static bool find_target(Dwarf_Die *die, struct type_ref *ref)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	*ref = (struct type_ref){};
	if (!dwarf_attr(die, DW_AT_type, &attribute))
		return true;
	if (!dwarf_formref_die(&attribute, &target))
		return false;
	/* A stub for a type that is in a separate type unit. */
	if (dwarf_attr(&target, DW_AT_signature, &attribute) &&
	    !dwarf_formref_die(&attribute, &target))
		return false;
	ref->handle = target.addr;
	return true;
}

/* The product of all dimensions. The length of an unbounded one wraps around to 0. */
static bool find_length(Dwarf_Die *array, u64 *length)
{
	Dwarf_Die range;
	int ret;

	*length = 1;
	for (ret = dwarf_child(array, &range); !ret; ret = dwarf_siblingof(&range, &range)) {
		u64 count = number_of(&range, DW_AT_upper_bound, ~0ULL) + 1;

		if (__builtin_mul_overflow(*length, number_of(&range, DW_AT_count, count), length))
			return false;
	}
	return ret > 0;
}

static bool find_offset(Dwarf_Die *member, u64 *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	/* Members of unions have no offset. */
	*offset = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return true;
	*offset = number_of(member, DW_AT_data_member_location, ~0ULL);
	if (*offset != ~0ULL)
		return true;
	/* DWARF 2 has an expression instead. */
	if (dwarf_getlocation(&attribute, &steps, &count) || count != 1 ||
	    steps->atom != DW_OP_plus_uconst)
		return false;
	*offset = steps->number;
	return true;
}

static bool describe(struct type_reader *reader, struct type_ref ref, struct type *type)
{
	Dwarf_Die die;
	int tag;

	*type = (struct type){ .name = "" };
	if (!ref.handle)
		return true;
	if (!find_die(reader, ref, &die))
		return false;
	tag = dwarf_tag(&die);
	switch (tag) {
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		type->kind = tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
		type->name = name_of(&die);
		type->size = number_of(&die, DW_AT_byte_size, 0);
		return true;
	case DW_TAG_array_type:
		type->kind = TYPE_ARRAY;
		return find_length(&die, &type->length) && find_target(&die, &type->target);
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		type->kind = TYPE_ALIAS;
		type->name = name_of(&die);
		return find_target(&die, &type->target);
	case DW_TAG_pointer_type:
		type->is_pointer = true;
		return find_target(&die, &type->target);
	default:
		return tag != DW_TAG_invalid;
	}
}

static bool list_members(struct type_reader *reader, struct type_ref ref, struct type_member_list *list)
{
	Dwarf_Die die;
	int ret;

	if (!find_die(reader, ref, &die))
		return false;
	for (ret = dwarf_child(&die, &die); !ret; ret = dwarf_siblingof(&die, &die)) {
		struct type_member *member;

		if (dwarf_tag(&die) != DW_TAG_member)
			continue;
		member = append(list);
		member->name = name_of(&die);
		if (!find_offset(&die, &member->offset) || !find_target(&die, &member->type))
			return false;
	}
	return ret > 0;
}

static bool find_address(Dwarf_Die *variable, u64 *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr value;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &steps, &count) || count != 1)
		return false;
	*address = steps->number;
	if (steps->atom != DW_OP_addrx)
		return steps->atom == DW_OP_addr;
	/* clang's DWARF 5 keeps addresses in a table. */
	if (dwarf_getlocation_attr(&location, steps, &indexed) || dwarf_formaddr(&indexed, &value))
		return false;
	*address = value;
	return true;
}

static bool describe_variable(struct type_reader *reader, struct type_ref ref, struct variable_info *variable)
{
	Dwarf_Die definition, declaration;
	Dwarf_Attribute attribute;

	if (!find_die(reader, ref, &definition) || !find_address(&definition, &variable->address))
		return false;
	/* If it was declared earlier, the declaration has its name, and usually its type. */
	if (!dwarf_formref_die(dwarf_attr(&definition, DW_AT_specification, &attribute), &declaration))
		declaration = definition;
	variable->has_address = true;
	variable->name = name_of(&declaration);
	return find_target(dwarf_hasattr(&definition, DW_AT_type) ? &definition : &declaration,
			   &variable->type);
}

/* If a function is also inlined somewhere, its code refers to one description for all copies. */
static bool find_function(struct type_reader *reader, struct type_ref ref, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (!find_die(reader, ref, die) || !(dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)))
		return false;
	return !dwarf_attr(die, DW_AT_abstract_origin, &attribute) || dwarf_formref_die(&attribute, die);
}

static const char *function_name(struct type_reader *reader, struct type_ref ref)
{
	Dwarf_Die die;

	return find_function(reader, ref, &die) ? name_of(&die) : NULL;
}

static bool describe_function(struct type_reader *reader, struct type_ref ref, struct type_ref *result,
			      struct type_member_list *parameters)
{
	Dwarf_Die die;
	int ret;

	if (!find_function(reader, ref, &die) || !find_target(&die, result))
		return false;
	for (ret = dwarf_child(&die, &die); !ret && dwarf_tag(&die) == DW_TAG_formal_parameter;
	     ret = dwarf_siblingof(&die, &die))
		if (!find_target(&die, &append(parameters)->type))
			return false;
	return ret >= 0;
}

/*
 * A header's structure is repeated in every unit that includes it. Size and line number separate
 * these copies from other structures of that name. The file name would too, but that needs the line
 * table of each unit.
 */
static void define_structure(Dwarf_Die *die, struct type_index *index)
{
	u64 size = number_of(die, DW_AT_byte_size, ~0ULL);

	/* A mere declaration has no size. */
	if (size != ~0ULL)
		type_index_define(index, name_of(die), (struct type_ref){ die->addr },
				  size << 32 ^ number_of(die, DW_AT_decl_line, 0));
}

static bool define_structures(Dwarf *dwarf, struct type_index *index)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int ret;

	while (!(ret = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))) {
		for (ret = dwarf_child(&die, &die); !ret; ret = dwarf_siblingof(&die, &die))
			if (dwarf_tag(&die) == DW_TAG_structure_type)
				define_structure(&die, index);
			else if (dwarf_tag(&die) == DW_TAG_variable && dwarf_hasattr(&die, DW_AT_location))
				*append(&index->variables) = (struct type_ref){ die.addr };
			else if (dwarf_tag(&die) == DW_TAG_subprogram)
				*append(&index->functions) = (struct type_ref){ die.addr };
		if (ret < 0)
			break;
	}
	return ret > 0 && index->entries.count;
}

static void destroy(struct type_reader *reader)
{
	struct dwarf_reader *self = (struct dwarf_reader *)reader;

	dwarf_end(self->dwarf);
	supplement_close(&self->supplement);
	free(self);
}

struct type_reader *dwarf_reader_open(const struct elf_file *file, struct type_index *index)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	struct dwarf_reader *self;

	if (!dwarf)
		return NULL;
	self = xzalloc(sizeof(*self));
	*self = (struct dwarf_reader){
		{ describe, list_members, describe_variable, function_name, describe_function, destroy }, dwarf,
	};
	supplement_attach(&self->supplement, dwarf, file);
	if (dwarf_strings_are_terminated(dwarf) && define_structures(dwarf, index))
		return &self->reader;
	type_index_deinit(index);
	*index = (struct type_index){};
	destroy(&self->reader);
	return NULL;
}
