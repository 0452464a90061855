/* SPDX-License-Identifier: GPL-2.0-only */
/* The output of "lockctl experiment". A number that is not finite counts as unknown. */
#ifndef OUTPUT_EXPERIMENT_H
#define OUTPUT_EXPERIMENT_H

#include "estimate/finding.h"
#include "output/format.h"

/* @findings are of the experiment in @recording, and are shown in their order. */
void render_experiment(FILE *out, const struct style *style, const struct recording *recording,
		       const struct finding_list *findings);

/*
 * Appends an unescaped warning for each kind of data that was dropped. Text and CSV include these,
 * except with -q, when the caller has to print them.
 */
void list_finding_warnings(const struct finding *finding, struct string_list *warnings);

#define NO_FINDINGS	"The pilot run found no contended lock; -L LOCK tests one anyway."

struct json_object *findings_as_json(const struct recording *recording,
				     const struct finding_list *findings);

/* New sentences, unescaped. */
char *describe_metric(const struct experiment_data *experiment);
char *describe_verdict(const struct finding *finding);

/* Append unescaped sentences: on the replay and the rounds, and on the levels, which @finding must have. */
void list_method_notes(const struct finding *finding, struct string_list *notes);
void list_level_notes(const struct finding *finding, struct string_list *notes);

/* "+24% (21..27)" */
struct short_text gain_of(const struct prediction *prediction);

/* One prediction in words, unescaped. */
struct fix_line {
	char *fix;		/* "hold time 25% shorter" */
	struct short_text gain;	/* "+24% (21..27)" */
	const char *next;
};

struct fix_lines {
	struct fix_line *items;
	size_t count;
};

void list_fixes(const struct experiment_data *experiment, const struct finding *finding, struct fix_lines *lines);
void fix_lines_deinit(struct fix_lines *lines);

#endif
