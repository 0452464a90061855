// SPDX-License-Identifier: GPL-2.0-only
#include "render/findings.h"
#include "render/words.h"

const struct term verdict_terms[] = {
	[VERDICT_BOTTLENECK] = { "bottleneck", "a bottleneck" },
	[VERDICT_INCONCLUSIVE] = { "inconclusive", "inconclusive" },
	[VERDICT_NOT_BOTTLENECK] = { "not-bottleneck", "not a bottleneck" },
};

const struct term method_terms[] = {
	[METHOD_NONE] = { "none", "not delayed" },
	[METHOD_END] = { "contention_end", "delayed at contention_end" },
	[METHOD_TIMER] = { "timer", "paused its owner from a timer" },
};

const struct term ending_terms[] = {
	[ENDING_SETTLED] = { "settled", "the answer was settled" },
	[ENDING_BUDGET] = { "budget", "the budget was spent" },
	[ENDING_INTERRUPTED] = { "interrupted", "lockctl was interrupted" },
	[ENDING_WORKLOAD] = { "workload", "the workload exited" },
	[ENDING_FAILURE] = { "failure", "a run failed" },
};

void list_finding_caveats(const struct finding *finding, struct string_list *caveats)
{
	const struct trial *trial = finding->trial;
	u64 injected = 0, skipped = 0;

	for (size_t i = 0; i < finding->nr_levels; i++) {
		injected += finding->levels[i].injected;
		skipped += finding->levels[i].skipped;
	}
	if (skipped)
		*append(caveats) = xasprintf("%llu delay%s of %s skipped, %llu injected", skipped,
					     plural(skipped), trial->lock, injected);
	if (trial->spoiled)
		*append(caveats) = xasprintf("%llu round%s on %s left out: lockctl was held up, or the counter fell",
					     trial->spoiled, plural(trial->spoiled), trial->lock);
}
