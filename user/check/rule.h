/* SPDX-License-Identifier: GPL-2.0-only */
/* One line of a budget file: "lock mmap_lock p99 < 2ms". */
#ifndef CHECK_RULE_H
#define CHECK_RULE_H

#include "query/holds.h"
#include "query/normalize.h"
#include "query/views.h"

enum subject_kind {
	SUBJECT_ALL,
	SUBJECT_LOCK,
	SUBJECT_CALLER,
	SUBJECT_TYPE,
	SUBJECT_FUNCTION,
	SUBJECT_DSO,
	NR_SUBJECT_KINDS,
};

enum figure_kind {
	FIGURE_OF_WAITS,
	FIGURE_OF_HOLDS,
	FIGURE_SAMPLES,		/* their share of all */
	FIGURE_CPU_TIME,
	FIGURE_THROUGHPUT,	/* these three are of whole runs, and only for SUBJECT_ALL */
	FIGURE_METRIC,
	FIGURE_ELAPSED,
	NR_FIGURE_KINDS,
};

enum relation {
	BELOW,
	AT_MOST,
	ABOVE,
	AT_LEAST,
	NR_RELATIONS,
};

/* Times are in nanoseconds, and a share of 1 is 100%. */
enum dimension {
	DIMENSION_COUNT,
	DIMENSION_TIME,
	DIMENSION_SHARE,
};

struct rule {
	size_t line;
	enum subject_kind kind;
	char *name;			/* NULL with SUBJECT_ALL */
	u64 types;			/* with SUBJECT_TYPE: bit N for type N */
	enum figure_kind figure;
	const struct field *field;	/* with FIGURE_OF_WAITS */
	const struct hold_field *hold_field;	/* with FIGURE_OF_HOLDS */
	enum per per;
	bool growth;			/* the limit applies to the change from a baseline */
	bool drops;			/* it was written as a drop; the relation and limit are still of growth */
	bool beyond_noise;		/* it fails only if the growth misses the limit by more than the noise */
	enum relation relation;
	double limit;
};

struct budget {
	struct rule *items;
	size_t count;
};

struct subject_type {
	const char *name;
	const struct view *view;	/* the view that a recording must support, or NULL */
	char *(*stable_name)(const char *name);
};

extern const struct subject_type subject_types[NR_SUBJECT_KINDS];
extern const char *const figure_names[NR_FIGURE_KINDS];		/* NULL for waits and holds */
extern const char *const relation_signs[NR_RELATIONS];

void budget_deinit(struct budget *budget);

static inline bool rule_is_of_samples(const struct rule *rule)
{
	return rule->kind == SUBJECT_FUNCTION || rule->kind == SUBJECT_DSO;
}

static inline bool rule_is_of_holds(const struct rule *rule)
{
	return rule->figure == FIGURE_OF_HOLDS;
}

static inline bool rule_is_of_throughput(const struct rule *rule)
{
	return rule->figure >= FIGURE_THROUGHPUT;
}

/* The waiting caused is a figure of holds, but only as complete as the waits are. */
static inline bool rule_needs_waits(const struct rule *rule)
{
	return rule->field || rule->hold_field == &hold_fields[HOLD_WAIT_CAUSED];
}

bool budget_has_rule(const struct budget *budget, bool (*is_wanted)(const struct rule *rule));

const char *rule_figure_name(const struct rule *rule);

/* What the figure is computed from: "wait", "hold", "sample" or "run". */
const char *rule_event_name(const struct rule *rule);

static inline bool rule_is_growth(const struct rule *rule)
{
	return rule->growth;
}

static inline bool rule_is_upper_limit(const struct rule *rule)
{
	return rule->relation == BELOW || rule->relation == AT_MOST;
}

enum aggregate rule_aggregate(const struct rule *rule);

/* Whether the figure grows with the length of a run, and so has to be normalized. */
static inline bool rule_is_sum(const struct rule *rule)
{
	return rule_aggregate(rule) == AGGREGATE_SUM;
}

/* The dimension of the figure. The limit of a growth rule is always a share. */
enum dimension rule_dimension(const struct rule *rule);

/* Turns the relation and limit of a drop into those of growth, or back. */
void rule_mirror(struct rule *rule);

bool rule_holds(const struct rule *rule, double value);

/* A new string: the rule in its canonical spelling. */
char *rule_text(const struct rule *rule);

#endif
