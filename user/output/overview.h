/* SPDX-License-Identifier: GPL-2.0-only */
/* The data that the text, JSON and HTML of "lockctl report" have in common. */
#ifndef OUTPUT_OVERVIEW_H
#define OUTPUT_OVERVIEW_H

#include "estimate/finding.h"
#include "query/holds.h"
#include "query/query.h"

/* Each list has all its lines, so that a format can count those that it leaves out. */
struct overview {
	const struct recording *recording;
	struct wait_report waits;	/* in the most informative view that the recording supports */
	struct hold_report holds;	/* by class; zeroed if the recording has none */
	struct sample_report samples;	/* as overview_samples groups them */
	struct finding_list findings;
	struct string_list warnings;	/* not escaped */
};

extern const struct sample_query overview_samples;

void overview_init(struct overview *overview, const struct recording *recording);
void overview_deinit(struct overview *overview);

/* All lines of @view, by total wait. */
void rank_waits(const struct recording *recording, const struct view *view, struct wait_report *report);

/* Appends the conclusions of @finding as unescaped sentences, the verdict first. */
void list_conclusions(const struct experiment_data *experiment, const struct finding *finding,
		      struct string_list *sentences);

/* A new, unescaped string, quoted as for a shell. Empty if there are no words. */
char *shell_words(const struct string_list *words);

static inline char *command_line_of(const struct origin *origin)
{
	return shell_words(&origin->command);
}

/* A new, unescaped string: the kernel, the CPUs, the date, the length, the runs, the operations and the metric. */
char *describe_environment(const struct recording *recording);

#endif
