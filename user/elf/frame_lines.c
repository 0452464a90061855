// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "elf/frame_lines.h"
#include "elf/kernel_dwarf.h"
#include "util/names.h"

/* Every kernel has this file, so its path gives that of the source tree. */
#define KNOWN_SOURCE	"init/main.c"

/* The kernel's image, or one build of a module. */
struct object {
	char *module;		/* these two: as in a frame */
	char *build_id;
	bool was_tried;
	bool has_warned;
	struct kernel_dwarf dwarf;
	char *tree;		/* of the image: its source tree, or NULL */
};

struct frame_list {
	struct named_addr **items;
	size_t count;
};

static char *copy_if_any(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

int frame_lines_open(struct frame_lines *lines, const struct origin *origin, const char *vmlinux,
		     const struct string_list *debug_files, struct error *err)
{
	lines->release = copy_if_any(origin->kernel);
	lines->build_id = copy_if_any(origin->build_id);
	return given_files_open(&lines->given, vmlinux, origin->build_id, debug_files, err);
}

void frame_lines_close(struct frame_lines *lines)
{
	for (size_t i = 0; i < lines->objects.count; i++) {
		struct object *object = lines->objects.items[i];

		kernel_dwarf_close(&object->dwarf);
		free(object->module);
		free(object->build_id);
		free(object->tree);
	}
	set_deinit(&lines->objects);
	given_files_deinit(&lines->given);
	string_list_deinit(&lines->warnings);
	free(lines->release);
	free(lines->build_id);
}

static int compare_objects(const void *left, const void *right)
{
	const struct object *a = left, *b = right;

	return strcmp(a->module ?: "", b->module ?: "") ?: strcmp(a->build_id ?: "", b->build_id ?: "");
}

static struct object key_of(const struct named_addr *frame)
{
	return (struct object){ frame->module, frame->module ? frame->build_id : NULL };
}

static void warn_once(struct frame_lines *lines, struct object *object, const char *reason)
{
	if (!object->has_warned)
		*append(&lines->warnings) = xasprintf("no source lines in %s: %s", object->module ?: "the kernel", reason);
	object->has_warned = true;
}

static struct object *object_of(struct frame_lines *lines, const struct named_addr *frame)
{
	const struct object key = key_of(frame);
	const struct kernel_build build = { key.module, key.module ? key.build_id : lines->build_id, lines->release };
	struct object *object = set_add(&lines->objects, &key, sizeof(key), compare_objects);
	struct error err;

	if (object->was_tried)
		return object;
	*object = (struct object){ copy_if_any(key.module), copy_if_any(key.build_id), true };
	/* Any run of the whole machine has a few frames of lockctl.ko, which nobody is after. */
	object->has_warned = key.module && !strcmp(key.module, "lockctl");
	if (kernel_dwarf_open(&object->dwarf, &build, &lines->given, &err))
		warn_once(lines, object, err.message);
	else if (!object->module)
		object->tree = line_reader_prefix_of(&object->dwarf.lines, KNOWN_SOURCE);
	return object;
}

/* Generated code has a generation, but no module. */
static bool can_have_lines(const struct named_addr *frame)
{
	return frame->label && frame->label[label_function_length(frame->label)] &&
	       (frame->module || !frame->generation);
}

/* By its label, "function+0x1f". The name is a new string. */
static struct kernel_function function_of(const struct named_addr *frame)
{
	size_t length = label_function_length(frame->label);

	return (struct kernel_function){
		check_alloc(strndup(frame->label, length)),
		frame->address - strtoull(frame->label + length + 1, NULL, 16),
	};
}

static bool is_in(const struct object *object, const struct named_addr *frame)
{
	const struct object key = key_of(frame);

	return !compare_objects(object, &key);
}

static void list_neighbours(const struct object *object, const struct set *frames,
			    struct kernel_function_list *neighbours)
{
	for (size_t i = 0; i < frames->count; i++)
		if (can_have_lines(frames->items[i]) && is_in(object, frames->items[i]))
			*append(neighbours) = function_of(frames->items[i]);
}

static bool remove_prefix(char *path, const char *directory)
{
	size_t length = directory ? strlen(directory) : 0;

	length -= length && directory[length - 1] == '/';
	if (!length || strncmp(path, directory, length) != 0 || path[length] != '/')
		return false;
	length += strncmp(path + length, "/./", strlen("/./")) ? strlen("/") : strlen("/./");
	memmove(path, path + length, strlen(path + length) + 1);
	return true;
}

/* As a patch would name them: from the top of the source tree, or else of the build directory. */
static void shorten_paths(struct frame_lines *lines, struct object *object, struct position_list *positions)
{
	const struct object *kernel = set_find(&lines->objects, &(struct object){}, compare_objects);

	for (size_t i = 0; i < positions->count; i++)
		if (!kernel || !remove_prefix(positions->items[i].file, kernel->tree))
			remove_prefix(positions->items[i].file, line_reader_directory(&object->dwarf.lines));
}

static void look_up(struct frame_lines *lines, struct object *object, struct named_addr *frame,
		    const struct kernel_function_list *neighbours)
{
	const struct kernel_function loaded = function_of(frame);
	const struct kernel_function *symbol = kernel_dwarf_find(&object->dwarf, &loaded, neighbours);
	/* A frame is a return address, which may belong to the next line, or to the next function. */
	u64 offset = frame->address - 1 - loaded.address;

	free(loaded.name);
	if (!symbol || (symbol->size && offset >= symbol->size) ||
	    !line_reader_enter(&object->dwarf.lines, symbol->address + offset))
		return;
	line_reader_find(&object->dwarf.lines, symbol->address + offset, &frame->positions);
	shorten_paths(lines, object, &frame->positions);
}

/* Looks up the leading frames of @wanted that are in one object. Returns their number. */
static size_t look_up_object(struct frame_lines *lines, const struct recording *recording, struct frame_list wanted)
{
	struct object *object = object_of(lines, wanted.items[0]);
	struct kernel_function_list neighbours = {};
	size_t count = 0, found = 0;

	if (object->dwarf.session)
		list_neighbours(object, &recording->frames, &neighbours);
	for (; count < wanted.count && is_in(object, wanted.items[count]); count++) {
		if (object->dwarf.session)
			look_up(lines, object, wanted.items[count], &neighbours);
		found += wanted.items[count]->positions.count;
	}
	if (!found)
		warn_once(lines, object, "its file's symbols and DWARF do not cover these functions");
	object->has_warned = true;
	for (size_t i = 0; i < neighbours.count; i++)
		free(neighbours.items[i].name);
	free(neighbours.items);
	return count;
}

/* The image comes first, for its source tree. The frames of one function follow each other. */
static int compare_frames(const void *left, const void *right)
{
	const struct named_addr *a = *(struct named_addr *const *)left, *b = *(struct named_addr *const *)right;
	const struct object of_a = key_of(a), of_b = key_of(b);

	return compare_objects(&of_a, &of_b) ?: compare_u64(a->address, b->address);
}

static void want(struct frame_list *wanted, struct recording *recording, const struct named_addr *in_stack)
{
	struct named_addr *frame;

	if (in_stack->looked_up || !can_have_lines(in_stack))
		return;
	frame = recording_frame(recording, in_stack->address, in_stack->generation);
	frame->looked_up = true;
	*append(wanted) = frame;
}

void frame_lines_add(struct frame_lines *lines, struct recording *recording, bool whole_stacks)
{
	struct frame_list wanted = {};

	for (size_t i = 0; i < recording->stacks.count; i++) {
		const struct stack *stack = recording->stacks.items[i];

		want(&wanted, recording, stack_caller(stack));
		for (size_t j = 0; whole_stacks && j < stack->depth; j++)
			want(&wanted, recording, stack->frames[j]);
	}
	if (wanted.count)
		qsort(wanted.items, wanted.count, sizeof(struct named_addr *), compare_frames);
	for (size_t done = 0; done < wanted.count;)
		done += look_up_object(lines, recording, (struct frame_list){ wanted.items + done, wanted.count - done });
	free(wanted.items);
}
