// SPDX-License-Identifier: GPL-2.0-only
/*
 * One program for all targets. $FUZZ_TARGET names the one to run; without it, they are listed.
 * If $FUZZ_SEEDS is set, the target's seeds are written to that directory.
 */
#include <stdint.h>
#include <string.h>

#include "fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static const struct target *target;
static struct inputs seeds;

static void write_seeds(const char *directory)
{
	for (size_t i = 0; i < seeds.count; i++) {
		char *path __autofree = xasprintf("%s/seed-%zu", directory, i);
		FILE *out = fopen(path, "w");

		REQUIRE(out && fwrite(seeds.items[i].bytes, seeds.items[i].size, 1, out) && !fclose(out));
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET"), *directory = getenv("FUZZ_SEEDS");

	for (size_t i = 0; targets[i]; i++) {
		if (!name)
			puts(targets[i]->name);
		else if (!strcmp(name, targets[i]->name))
			target = targets[i];
	}
	if (!name)
		exit(EXIT_SUCCESS);
	REQUIRE(target);
	target->seed(&seeds);
	if (directory)
		write_seeds(directory);
	return 0;
}

/* libFuzzer's own changes learn from comparisons, but seldom leave JSON whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int state)
{
	struct input input = { (char *)bytes, size };

	if (rand_r(&state) % 2)
		return LLVMFuzzerMutate(bytes, size, room);
	mutate(&input, room, target, &seeds, &state);
	return input.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target->run((const char *)bytes, size);
	return 0;
}
