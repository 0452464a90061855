// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <string.h>

#include "elf/srcline.h"

/* Of the namespaces, classes, functions and blocks around a function, and of inlined calls. */
#define MAX_NESTING	64

/* An inlined call refers to a definition, and that to a declaration. */
#define MAX_ORIGINS	4

/* Only a corrupt file has more, by giving one long list to each of its units. */
#define MAX_UNIT_RANGES	(1 << 22)

/* dwarf_addrdie() would need a table that clang leaves out. */
static void add_ranges(struct line_reader *reader, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; reader->ranges.count < MAX_UNIT_RANGES &&
	     (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
		*append(&reader->ranges) = (struct unit_range){ start, end, *unit };
}

bool line_reader_open(struct line_reader *reader, const struct elf_file *file, Dwarf *dwarf)
{
	Dwarf_Die die;

	supplement_attach(&reader->supplement, dwarf, file);
	if (!dwarf_strings_are_terminated(dwarf))
		return false;
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		add_ranges(reader, &die);
	return reader->ranges.count;
}

void line_reader_close(struct line_reader *reader)
{
	supplement_close(&reader->supplement);
	free(reader->ranges.items);
	*reader = (struct line_reader){};
}

/* Not by dwarf_getfuncs(), which recurses as deep as the file tells it to. */
static bool find_function(struct line_reader *reader, u64 address, int levels)
{
	Dwarf_Die path[MAX_NESTING];
	int depth = dwarf_child(&reader->unit, &path[0]) ? -1 : 0;

	while (depth >= 0) {
		Dwarf_Die *die = &path[depth];

		if (dwarf_tag(die) == DW_TAG_subprogram && dwarf_haspc(die, address) > 0) {
			reader->function = *die;
			return true;
		}
		if (depth + 1 < levels && !dwarf_child(die, die + 1))
			depth++;
		else
			while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
				depth--;
	}
	return false;
}

bool line_reader_enter(struct line_reader *reader, u64 address)
{
	if (reader->has_function && dwarf_haspc(&reader->function, address) > 0)
		return true;
	reader->has_function = false;
	for (size_t i = 0; i < reader->ranges.count; i++) {
		const struct unit_range *range = &reader->ranges.items[i];

		if (address < range->start || address >= range->end)
			continue;
		reader->unit = range->unit;
		if (!die_strings_are_terminated(&reader->unit))
			return false;
		/* C has its functions at the top level, which is a small part of a unit. */
		reader->has_function = find_function(reader, address, 1) ||
				       find_function(reader, address, MAX_NESTING);
		return true;
	}
	return false;
}

static const char *directory_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

const char *line_reader_directory(struct line_reader *reader)
{
	return directory_of(&reader->unit);
}

/* A new string. */
static char *path_of(Dwarf_Die *unit, const char *file)
{
	const char *directory = directory_of(unit);

	/* libdw has already prefixed a relative directory to the files directly in it. */
	if (file[0] == '/' || !directory || (directory[0] != '/' && !strncmp(file, directory, strlen(directory))))
		return xstrdup(file);
	return xasprintf("%s/%s", directory, file + (strncmp(file, "./", 2) ? 0 : 2));
}

char *line_reader_prefix_of(struct line_reader *reader, const char *name)
{
	for (size_t i = 0; i < reader->ranges.count; i++) {
		Dwarf_Die *unit = &reader->ranges.items[i].unit;
		const char *file = die_strings_are_terminated(unit) ? dwarf_diename(unit) : NULL;
		char *path;

		if (!file || strlen(file) < strlen(name) || strcmp(strchr(file, '\0') - strlen(name), name) != 0)
			continue;
		path = path_of(unit, file);
		path[strlen(path) - strlen(name)] = '\0';
		return path;
	}
	return NULL;
}

/* A new string, or NULL. Not by dwarf_diename(), which would follow the references unchecked. */
static char *function_name(Dwarf_Die die)
{
	for (int i = 0; i < MAX_ORIGINS && die_strings_are_terminated(&die); i++) {
		Dwarf_Attribute attribute;
		const char *name = dwarf_formstring(dwarf_attr(&die, DW_AT_name, &attribute));

		if (name)
			return xstrdup(name);
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ?:
				       dwarf_attr(&die, DW_AT_specification, &attribute), &die))
			break;
	}
	return NULL;
}

/* Fills @scopes with the function and the inlined calls in it that hold @address. Returns how many. */
static size_t find_scopes(struct line_reader *reader, u64 address, Dwarf_Die *scopes)
{
	size_t count = 0;
	Dwarf_Die die;

	if (!reader->has_function)
		return 0;
	scopes[count++] = reader->function;
	for (int ret = dwarf_child(&reader->function, &die); !ret && count < MAX_NESTING;) {
		if (dwarf_haspc(&die, address) <= 0) {
			ret = dwarf_siblingof(&die, &die);
			continue;
		}
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			scopes[count++] = die;
		ret = dwarf_child(&die, &die);
	}
	return count;
}

/* @scope may be NULL. Line 0 marks compiler-generated code. */
static void add_position(struct line_reader *reader, const char *file, u32 line, const Dwarf_Die *scope,
			 struct position_list *positions)
{
	if (file && line)
		*append(positions) = (struct position){
			path_of(&reader->unit, file), line, scope ? function_name(*scope) : NULL,
		};
}

static void add_call(struct line_reader *reader, Dwarf_Die *call, const Dwarf_Die *caller,
		     struct position_list *positions)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) &&
	    !dwarf_getsrcfiles(&reader->unit, &files, NULL))
		add_position(reader, dwarf_filesrc(files, file, NULL, NULL), line, caller, positions);
}

void line_reader_find(struct line_reader *reader, u64 address, struct position_list *positions)
{
	Dwarf_Line *line = dwarf_getsrc_die(&reader->unit, address);
	Dwarf_Die scopes[MAX_NESTING];
	size_t count;
	int number;

	if (!line || dwarf_lineno(line, &number) ||
	    (reader->has_function && dwarf_haspc(&reader->function, address) <= 0))
		return;
	count = find_scopes(reader, address, scopes);
	add_position(reader, dwarf_linesrc(line, NULL, NULL), number, count ? &scopes[count - 1] : NULL, positions);
	for (; positions->count && count > 1; count--)
		add_call(reader, &scopes[count - 1], &scopes[count - 2], positions);
}
