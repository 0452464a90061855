// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/utsname.h>

#include "annotate/hot_spots.h"
#include "annotate/objdump.h"
#include "annotate/select.h"
#include "annotate/source.h"
#include "elf/branches.h"
#include "elf/demangle.h"
#include "elf/dso_file.h"

#define DEFAULT_SPOTS	5
#define MAX_CODE_SIZE	(4 << 20)
#define X86_INT3	0xcc

/* What an annotation is made from. */
struct inputs {
	const struct recording *recording;
	struct given_files given;
	struct dso_file *image;	/* NULL unless the code comes from a file */
};

static void inputs_deinit(struct inputs *inputs)
{
	dso_file_close(inputs->image);
	given_files_deinit(&inputs->given);
}

/* Prefer a --debug-file, which may be less stripped than the file that ran. */
static struct dso_file *open_image(const struct dso *dso, const struct given_files *given,
				   struct error *err)
{
	for (size_t i = 0; i < given->count; i++) {
		const struct given_file *item = &given->items[i];
		struct dso copy = *dso;
		GElf_Shdr text;

		copy.path = (char *)item->path;
		copy.fd = item->file.fd;
		if (has_build_id(&item->file, dso->build_id) &&
		    elf_section_named(item->file.elf, ".text", &text))
			return dso_file_open(&copy, err);
	}
	return dso_file_open(dso, err);
}

/* Two programs can share a build ID. A copy also has another mtime, but the same symbols. */
static bool is_another_program(struct dso_file *image, const struct function *function)
{
	const struct elf_file *file = dso_file_elf_file(image);
	const struct elf_function *symbol;
	char *name __autofree = NULL;
	u64 address;

	if ((file->size == function->dso->size && file->mtime_ns == function->dso->mtime_ns) ||
	    !dso_file_address_of(image, function->start, &address))
		return false;
	symbol = dso_file_function_at(image, address);
	if (!symbol || symbol->unsized)
		return false;
	name = demangle(symbol->name);
	return symbol->address != address || symbol->size != function->size ||
	       strcmp(name, function->name) != 0;
}

static int read_from_image(struct annotation *annotation, struct dso_file *image, bool given,
			   struct error *err)
{
	const struct function *function = annotation->function;
	GElf_Ehdr header;

	if (!gelf_getehdr(dso_file_elf(image), &header) ||
	    header.e_machine != annotation->isa->elf_machine)
		return fail(err, "cannot annotate %s: it is not native %s code", function->dso->name,
			    annotation->isa->machine);
	if (!function->size || function->size > MAX_CODE_SIZE)
		return fail(err, "cannot annotate %s: it has %llu bytes, and the limit is 1 to %d",
			    function->name, function->size, MAX_CODE_SIZE);
	annotation->code = (struct byte_list){ xzalloc(function->size), function->size };
	if (!dso_file_address_of(image, function->start, &annotation->address) ||
	    !dso_file_read(image, function->start, annotation->code.items, function->size))
		return fail(err, "%s lacks the code of %s; give a whole copy with --debug-file",
			    function->dso->name, function->name);
	if (!given && is_another_program(image, function))
		return fail(err, "%s has the build ID that ran, but other code in place of %s; give the file that ran with --debug-file",
			    function->dso->name, function->name);
	return 0;
}

static int fetch_code(struct annotation *annotation, struct inputs *inputs, struct error *err)
{
	const struct function *function = annotation->function;
	const struct byte_list *live = &function->code;

	if (function->dso->kind == DSO_FILE)
		inputs->image = open_image(function->dso, &inputs->given, err);
	if (live->count) {
		annotation->code.count = min_u64(live->count, MAX_CODE_SIZE);
		annotation->code.items = memcpy(xzalloc(annotation->code.count), live->items,
						annotation->code.count);
		if (!inputs->image || !dso_file_address_of(inputs->image, function->start, &annotation->address))
			annotation->address = function->start;
		return 0;
	}
	if (inputs->image)
		return read_from_image(annotation, inputs->image, inputs->given.count, err);
	if (function->dso->kind == DSO_FILE)
		return fail(err, "%s; %s", err->message, function->dso->build_id ?
			    "give the file that ran with --debug-file" : "record again");
	return fail(err, "the code of %s in %s could not be read when it was sampled; record again while it stays loaded",
		    function->name, function->dso->name);
}

static char *name_with_offset(const char *name, u64 offset)
{
	return offset ? xasprintf("%s+0x%llx", name, offset) : xstrdup(name);
}

/* The kernel and its modules share their addresses, and call each other. */
static bool can_reach(const struct function *from, const struct function *to)
{
	return from->dso == to->dso || (dso_is_kernel(from->dso) && dso_is_kernel(to->dso));
}

/* A new string, or NULL. */
static char *name_target(const struct annotation *annotation, const struct inputs *inputs, u64 target)
{
	const struct set *functions = &inputs->recording->profile.functions;
	const struct function *own = annotation->function, *best = NULL;

	if (target - annotation->address < own->size)
		return name_with_offset(own->name, target - annotation->address);
	if (inputs->image) {
		const struct elf_function *symbol = dso_file_function_at(inputs->image, target);
		char *name __autofree = symbol ? demangle(symbol->name) : NULL;

		if (symbol)
			return name_with_offset(name, target - symbol->address);
		if (!dso_file_offset_of(inputs->image, target, &target))
			return NULL;
	}
	/* Pick the innermost: kallsyms counts a module's veneers to its last function. */
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *other = functions->items[i];

		if (can_reach(own, other) && target - other->start < other->size &&
		    (!best || other->start > best->start))
			best = other;
	}
	return best ? name_with_offset(best->name, target - best->start) : NULL;
}

static void describe_instructions(struct annotation *annotation, const struct inputs *inputs)
{
	for (size_t i = 0; i < annotation->listing.count; i++) {
		struct instruction *row = &annotation->listing.items[i];

		row->behaviour = annotation->isa->behaviour_of(row->text);
		row->branches = branch_at(annotation->isa->machine, row->bytes, row->size,
					  row->address, &row->target);
		if (row->branches)
			row->target_name = name_target(annotation, inputs, row->target);
	}
}

static void instruction_deinit(struct instruction *row)
{
	free(row->text);
	free(row->target_name);
	position_deinit(&row->position);
	position_deinit(&row->inlined_at);
	free(row->source);
}

static bool is_padding(const struct instruction *row)
{
	size_t zeroes = 0;

	while (zeroes < row->size && !row->bytes[zeroes])
		zeroes++;
	return zeroes == row->size || (row->size == 1 && row->bytes[0] == X86_INT3) ||
	       (!row->branches && (strstr(row->text, "nop") || !strcmp(row->text, "xchg %ax,%ax")));
}

/* arm64 stores an ftrace pointer before each function. No instruction looks like its upper half. */
static bool ends_with_pointer(const struct annotation *annotation)
{
	const struct byte_list *code = &annotation->code;

	return annotation->isa->elf_machine == EM_AARCH64 && code->count > sizeof(u64) &&
	       !memcmp(code->items + code->count - 2, "\xff\xff", 2);
}

/* kallsyms has no sizes, so a function includes the padding before the next one. */
static void drop_padding(struct annotation *annotation)
{
	size_t size = annotation->code.count - (ends_with_pointer(annotation) ? sizeof(u64) : 0);
	struct listing *listing = &annotation->listing;

	for (; listing->count > 1; listing->count--) {
		struct instruction *last = &listing->items[listing->count - 1];

		if (last->hits.count || (last->address - annotation->address < size && !is_padding(last)))
			break;
		instruction_deinit(last);
	}
}

static bool is_recorded(const struct elf_file *file, const struct recording *recording)
{
	for (size_t i = 0; i < recording->profile.dsos.count; i++) {
		const struct dso *dso = recording->profile.dsos.items[i];

		if (has_build_id(file, dso->build_id))
			return true;
	}
	return has_build_id(file, recording->origin.build_id);
}

static int open_given_files(struct inputs *inputs, const struct annotate_config *config,
			    struct string_list *warnings, struct error *err)
{
	struct given_files *given = &inputs->given;

	if (given_files_open(given, config->vmlinux, inputs->recording->origin.build_id, &config->debug_files, err))
		return -1;
	for (size_t i = 0; i < given->count; i++)
		if (!is_recorded(&given->items[i].file, inputs->recording))
			*append(warnings) = xasprintf("%s is not used: no sampled code has its build ID (%s)",
						      given->items[i].path, given->items[i].file.build_id ?: "it has none");
	return 0;
}

static int add_positions(struct annotation *annotation, const struct inputs *inputs, struct error *err)
{
	const struct dso *dso = annotation->function->dso;

	if (dso_is_kernel(dso))
		return add_kernel_positions(annotation, inputs->recording, &inputs->given, err);
	if (inputs->image)
		return add_user_positions(annotation, dso_file_dwarf_file(inputs->image), &inputs->given, err);
	if (dso->kind == DSO_FILE)
		return fail(err, "%s is not at hand; give the file that ran with --debug-file", dso->name);
	return fail(err, "the code of %s is in no file", dso->name);
}

/* Only the function's own file counts: a header of the same machine may be there without it. */
static const char *find_unread_file(const struct listing *listing)
{
	const char *unread = NULL;

	for (size_t i = 0; i < listing->count; i++) {
		const struct instruction *row = &listing->items[i];

		if (row->source && !row->inlined_at.file)
			return NULL;
		if (!row->source && !row->inlined_at.file)
			unread = unread ?: row->position.file;
	}
	return unread;
}

static void add_source(struct annotation *annotation, const struct inputs *inputs)
{
	struct error reason;
	const char *unread;

	if (add_positions(annotation, inputs, &reason)) {
		annotation->no_source = xasprintf("no source lines: %s", reason.message);
		return;
	}
	add_source_text(&annotation->listing);
	unread = find_unread_file(&annotation->listing);
	if (unread)
		annotation->no_source = xasprintf("no source text: %s cannot be read, or is not the file that was compiled",
						  unread);
}

static int fill(struct annotation *annotation, const struct recording *recording,
		const struct sample_list *samples, const struct annotate_config *config,
		struct string_list *warnings, struct error *err)
{
	struct inputs inputs __cleanup(inputs_deinit) = { recording };

	if (open_given_files(&inputs, config, warnings, err) ||
	    fetch_code(annotation, &inputs, err) ||
	    objdump_disassemble(config->objdump, annotation, err))
		return -1;
	describe_instructions(annotation, &inputs);
	count_hits(annotation, samples);
	if (dso_is_kernel(annotation->function->dso))
		drop_padding(annotation);
	add_source(annotation, &inputs);
	find_hot_lines(annotation, config->limit ?: DEFAULT_SPOTS);
	find_spots(annotation, config->limit ?: DEFAULT_SPOTS);
	return 0;
}

static const struct isa *isa_of(const struct sampling *sampling, struct error *err)
{
	const struct isa *isa = isa_find(sampling->machine ?: "");

	if (!sampling->event)
		error_set(err, STATUS_FAILED, "the recording has no samples; make one with 'lockctl record'");
	else if (!isa)
		error_set(err, STATUS_FAILED, "cannot annotate code of '%s', only of x86_64 and aarch64",
			  sampling->machine ?: UNKNOWN_NAME);
	return sampling->event ? isa : NULL;
}

struct annotation *annotate(const struct recording *recording,
			    const struct sample_list *samples,
			    const struct annotate_config *config, struct string_list *warnings,
			    struct error *err)
{
	struct annotation *annotation = xzalloc(sizeof(*annotation));

	annotation->sampling = &recording->profile.sampling;
	annotation->truncated = recording->truncation;
	annotation->isa = isa_of(annotation->sampling, err);
	if (annotation->isa)
		annotation->function = select_function(&recording->profile, samples, config->symbol,
						       warnings, err);
	if (annotation->function && !fill(annotation, recording, samples, config, warnings, err))
		return annotation;
	annotation_free(annotation);
	return NULL;
}

int annotate_check(const struct annotate_config *config, struct error *err)
{
	struct utsname system;

	uname(&system);
	return objdump_check(config->objdump, system.machine, err);
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	for (size_t i = 0; i < annotation->listing.count; i++)
		instruction_deinit(&annotation->listing.items[i]);
	for (size_t i = 0; i < annotation->spots.count; i++)
		free(annotation->spots.items[i].causes.items);
	free(annotation->listing.items);
	free(annotation->spots.items);
	free(annotation->lines.items);
	free(annotation->no_source);
	free(annotation->code.items);
	free(annotation);
}
