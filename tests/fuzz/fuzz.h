/* SPDX-License-Identifier: GPL-2.0-only */
/* What the targets share. libFuzzer drives them, and so does tests/unit/properties_test.c. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>

#include "util/error.h"
#include "util/memory.h"

#define MAX_INPUT	32768

/* Made by fuzz.mk. Like tests/data, it is found from the top of the checkout. */
#define SPECIMENS	".build/specimens"

struct input {
	char *bytes;
	size_t size;
};

struct inputs {
	struct input *items;
	size_t count;
};

struct target {
	const char *name;
	/* Returns whether the parser took the input. Aborts if a property does not hold. */
	bool (*run)(const char *bytes, size_t size);
	/* Appends inputs that it takes. */
	void (*seed)(struct inputs *seeds);
	bool binary;
};

extern const struct target btf_target, budget_target, cache_target, disassembly_target, elf_target,
	figure_target, kallsyms_target, maps_target, mounts_target, notes_target, options_target,
	perfmap_target, recording_target, sideband_target, source_target, trace_target;

/* Ends with NULL. */
extern const struct target *const targets[];

void property_failed(const char *property, const char *file, int line) __attribute__((__noreturn__));

#define REQUIRE(property)	((property) ? (void)0 : property_failed(#property, __FILE__, __LINE__))

void add_input(struct inputs *inputs, const void *bytes, size_t size);
void add_text(struct inputs *inputs, const char *text);
void add_files(struct inputs *inputs, const char *pattern);
void inputs_deinit(struct inputs *inputs);

/* A new copy with a NUL after it, and no more, so that ASan sees a read beyond that. */
char *copy_input(const void *bytes, size_t size);

/* The path of a file in memory that has this content until the next call. */
const char *as_file(const void *bytes, size_t size);

/* Changes @input, which has room for @room bytes, as @state decides. It borrows from @seeds. */
void mutate(struct input *input, size_t room, const struct target *target,
	    const struct inputs *seeds, unsigned int *state);

/* Collects what the tool prints. */
struct printout {
	FILE *out;
	char *text;
	size_t size;
};

FILE *printout_open(struct printout *printout);

/* Requires that nothing in it can steer a terminal, and with @json that it is JSON or empty. */
void printout_close(struct printout *printout, bool json);

/* Runs @line, in which each "@" is @path, through the command's main(). Returns its status. */
int run_command(const char *line, const char *path);

/* Requires that @err explains a refusal. Returns false. */
bool refused(const struct error *err);

/* What the disassembler prints from now on. With NULL, a "nop" at each of a few addresses. */
void disassembler_prints(const char *text, u64 address);

#endif
