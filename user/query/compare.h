/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What diff and check need to compare two recordings: how their configs differ, and stable names,
 * which leave out what changes from one build or boot to the next.
 */
#ifndef QUERY_COMPARE_H
#define QUERY_COMPARE_H

#include "query/normalize.h"

struct side {
	const char *name;			/* of its file */
	const struct recording *recording;
};

static inline const struct recording_config *side_config(const struct side *side)
{
	return &side->recording->origin.config;
}

/* Whether each run is one whole run of a command, and so the same work. */
bool side_ran_to_completion(const struct side *side);

/* Samples can be compared as CPU time, or else as counts of the same event. */
bool samples_are_comparable(const struct sampling *a, const struct sampling *b);

/* The lock types whose waits the two did not time alike: bit N for type N. */
u64 sides_differing_types(const struct side *a, const struct side *b);

static inline bool side_has_holds(const struct side *side)
{
	return side->recording->holds.source.types;
}

/* The lock types whose holds only one of the two could see. */
u64 sides_differing_hold_types(const struct side *a, const struct side *b);

/* Whether the hooks for holds slowed the two kernels differently. */
bool sides_differ_in_hold_hooks(const struct side *a, const struct side *b);

/* Appends a warning for each difference in how the two were measured. */
void list_differences(const struct side *a, const struct side *b, struct string_list *warnings);

/* The options that kept waits out of the recording, as a new string; NULL if there are none. */
char *side_wait_filters(const struct side *side);

/* A new string without compiler suffixes: "d_lookup.isra.0" becomes "d_lookup". */
char *stable_function(const char *name);

/* The same for a frame's label, such as "function+0x1f". */
char *stable_caller(const char *label);

/* A new string without offset, module, ordinal or suffixes: "&dentry+0x58" becomes "&dentry". */
char *stable_class(const char *class);

#endif
