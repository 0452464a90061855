// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "annotate/source.h"
#include "elf/kernel_dwarf.h"
#include "util/file.h"
#include "util/parse.h"

/* On arm64, DWARF starts a function after its landing pad and two instructions for ftrace. */
#define MAX_UNCOVERED	3

#define MAX_FILE_SIZE	(64 << 20)
#define MAX_LINE	200

static struct position take_position(struct position *position)
{
	struct position taken = *position;

	*position = (struct position){};
	return taken;
}

/* @start is the function's address in the DWARF. Returns whether that has lines for it. */
static bool add_positions(struct annotation *annotation, struct line_reader *reader, u64 start)
{
	u64 shift = start - annotation->address;
	size_t anchor = min_u64(MAX_UNCOVERED, annotation->listing.count - 1);
	bool found = false;

	if (!line_reader_enter(reader, annotation->listing.items[anchor].address + shift))
		return false;
	for (size_t i = 0; i < annotation->listing.count; i++) {
		struct position_list positions __cleanup(position_list_deinit) = {};
		struct instruction *row = &annotation->listing.items[i];

		line_reader_find(reader, row->address + shift, &positions);
		if (positions.count)
			row->position = take_position(&positions.items[0]);
		if (positions.count > 1)
			row->inlined_at = take_position(&positions.items[positions.count - 1]);
		found |= positions.count > 0;
	}
	return found;
}

static struct kernel_function as_loaded(const struct function *function)
{
	return (struct kernel_function){ function->name, function->start, function->size };
}

int add_kernel_positions(struct annotation *annotation, const struct recording *recording,
			 const struct given_files *given, struct error *err)
{
	const struct kernel_function loaded = as_loaded(annotation->function);
	struct kernel_dwarf dwarf __cleanup(kernel_dwarf_close) = {};
	const struct set *functions = &recording->profile.functions;
	const struct dso *dso = annotation->function->dso;
	const char *name = dso->name + (*dso->name == '[');
	char *module __autofree = dso->kind == DSO_MODULE ? check_alloc(strndup(name, strcspn(name, "]"))) : NULL;
	const struct kernel_build build = {
		module, module ? dso->build_id : recording->origin.build_id, recording->origin.kernel,
	};
	struct kernel_function_list neighbours = {};
	const struct kernel_function *symbol;

	if (kernel_dwarf_open(&dwarf, &build, given, err))
		return -1;
	for (size_t i = 0; i < functions->count; i++)
		if (((const struct function *)functions->items[i])->dso == dso)
			*append(&neighbours) = as_loaded(functions->items[i]);
	symbol = kernel_dwarf_find(&dwarf, &loaded, &neighbours);
	free(neighbours.items);
	if (!symbol)
		return fail(err, "the symbols of %s do not tell which function is %s", dso->name, loaded.name);
	if (!add_positions(annotation, &dwarf.lines, symbol->address))
		return fail(err, "the DWARF of %s does not cover %s", dso->name, loaded.name);
	return 0;
}

static bool add_positions_from(struct annotation *annotation, const struct elf_file *file)
{
	Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	struct line_reader reader = {};
	bool found = dwarf && line_reader_open(&reader, file, dwarf) &&
		     add_positions(annotation, &reader, annotation->address);

	line_reader_close(&reader);
	dwarf_end(dwarf);
	return found;
}

int add_user_positions(struct annotation *annotation, const struct elf_file *own,
		       const struct given_files *given, struct error *err)
{
	const struct function *function = annotation->function;

	for (size_t i = 0; i < given->count; i++)
		if (has_build_id(&given->items[i].file, function->dso->build_id) &&
		    add_positions_from(annotation, &given->items[i].file))
			return 0;
	if (add_positions_from(annotation, own))
		return 0;
	return fail(err, "found no DWARF for %s in %s; build it with -g, install its debug package, or give its debug file with --debug-file",
		    function->name, function->dso->name);
}

struct source_file {
	const char *path;
	char *text;		/* empty if it cannot be read */
	struct {
		const char **items;
		size_t count;
	} lines;
};

/* DWARF can name any path: a FIFO, a device, or a file of /proc that never ends. */
static char *read_regular_file(const char *path)
{
	struct stat status;
	int fd = open_regular(path);
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size && status.st_size <= MAX_FILE_SIZE)
		text = read_at_most(fd, status.st_size, NULL);
	close(fd);
	return text;
}

/* Compilers end a line at LF, CR or both. */
static void load(struct source_file *file)
{
	const char *at;

	file->text = read_regular_file(file->path) ?: xstrdup("");
	at = file->text + (strncmp(file->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) ? 0 : strlen(BYTE_ORDER_MARK));
	while (*at) {
		*append(&file->lines) = at;
		at += strcspn(at, "\r\n");
		at += *at == '\r';
		at += *at == '\n';
	}
}

/* A new string, without the space around it, and with spaces for tabs. */
static char *copy_line(const char *line)
{
	size_t length;
	char *copy;

	line += strspn(line, " \t");
	length = min_u64(strcspn(line, "\r\n"), MAX_LINE);
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	copy = xasprintf("%.*s", (int)length, line);
	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return copy;
}

static int compare_paths(const void *left, const void *right)
{
	const struct source_file *a = left, *b = right;

	return strcmp(a->path, b->path);
}

void add_source_text(struct listing *listing)
{
	struct set files __cleanup(set_deinit) = {};

	for (size_t i = 0; i < listing->count; i++) {
		struct instruction *row = &listing->items[i];
		struct source_file key = { row->position.file }, *file;

		if (!key.path)
			continue;
		file = set_add(&files, &key, sizeof(key), compare_paths);
		if (!file->text)
			load(file);
		if (row->position.line - 1 < file->lines.count)
			row->source = copy_line(file->lines.items[row->position.line - 1]);
	}
	for (size_t i = 0; i < files.count; i++) {
		struct source_file *file = files.items[i];

		free(file->text);
		free(file->lines.items);
	}
}
