// SPDX-License-Identifier: GPL-2.0-only
/* Each fuzzing target on the same mutants every time. A target aborts if a property fails. */
#include <sanitizer/common_interface_defs.h>

#include "fuzz/fuzz.h"
#include "unit.h"

#define MOST_CHANGES	4

static const struct target *target;
static char bytes[MAX_INPUT];
static struct input mutant = { bytes };

static void save_mutant(void)
{
	char path[64];
	FILE *out;

	snprintf(path, sizeof(path), ".build/%s.failed", target->name);
	out = check_alloc(fopen(path, "w"));
	fwrite(mutant.bytes, 1, mutant.size, out);
	fclose(out);
	dprintf(STDERR_FILENO, "# the input is in %s\n", path);
}

/* So that a property that fails is reported, and its input saved, like any other fault. */
const char *__asan_default_options(void)
{
	return "handle_abort=1:allocator_may_return_null=1";
}

/* Returns how many the parser took. The first are the seeds themselves. */
static size_t try_mutants(const struct inputs *seeds, size_t count)
{
	unsigned int state = 1;
	size_t taken = 0;

	for (size_t i = 0; i < seeds->count + count; i++) {
		const struct input *seed = &seeds->items[i % seeds->count];

		mutant.size = seed->size;
		memcpy(mutant.bytes, seed->bytes, seed->size);
		for (int left = i < seeds->count ? 0 : 1 + rand_r(&state) % MOST_CHANGES; left; left--)
			mutate(&mutant, sizeof(bytes), target, seeds, &state);
		taken += target->run(mutant.bytes, mutant.size) && i >= seeds->count;
	}
	return taken;
}

FIXTURE(parser) {};

FIXTURE_VARIANT(parser) {
	const struct target *target;
	size_t mutants;
};

VARIANT(parser, btf, &btf_target, 3000);
VARIANT(parser, budget, &budget_target, 1000);
VARIANT(parser, cache, &cache_target, 1000);
VARIANT(parser, disassembly, &disassembly_target, 500);
VARIANT(parser, elf, &elf_target, 500);
VARIANT(parser, figure, &figure_target, 1000);
VARIANT(parser, kallsyms, &kallsyms_target, 1000);
VARIANT(parser, maps, &maps_target, 3000);
VARIANT(parser, mounts, &mounts_target, 3000);
VARIANT(parser, notes, &notes_target, 3000);
VARIANT(parser, options, &options_target, 3000);
VARIANT(parser, recording, &recording_target, 2000);
VARIANT(parser, perfmap, &perfmap_target, 1000);
VARIANT(parser, sideband, &sideband_target, 1000);
VARIANT(parser, source, &source_target, 1000);
VARIANT(parser, trace, &trace_target, 3000);

FIXTURE_SETUP(parser)
{
	target = variant->target;
	__sanitizer_set_death_callback(save_mutant);
}

FIXTURE_TEARDOWN(parser)
{
}

TEST_F(parser, keeps_its_properties)
{
	struct inputs seeds = {};
	size_t taken;

	target->seed(&seeds);
	taken = try_mutants(&seeds, variant->mutants);
	inputs_deinit(&seeds);
	/* Mutants that are all refused, or all taken, would show nothing. */
	EXPECT_GT(taken, variant->mutants / 20);
	EXPECT_LT(taken, variant->mutants);
	EXPECT_EQ(0, __lsan_do_recoverable_leak_check());
}

TEST_HARNESS_MAIN
