/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The waits and holds that top has seen, summed for every view at once. Each view has its own limit
 * on lines, so short-lived tasks do not push callers or lock classes out.
 */
#ifndef TOP_TOTALS_H
#define TOP_TOTALS_H

#include "top/entry.h"

#define MAX_LINES	1024	/* of each view */

/* The view by owner has no holds, since the owner of a hold is its task. */
#define NR_HOLD_VIEWS	VIEW_OWNER

struct view_totals {
	struct set entries;	/* of struct entry */
	u64 folded;		/* waits or holds that were moved from their lines to (other) */
};

/* Empty when zeroed. */
struct totals {
	struct view_totals by_view[NR_VIEWS];
	struct sums total;
	struct view_totals holds_by_view[NR_HOLD_VIEWS];
	struct sums held;	/* the acquisitions and the hold time */
};

/* The run, as it was at the end of an interval. */
struct snapshot {
	struct totals latest;
	struct totals sum;
	u64 from_ns;			/* of the latest interval */
	u64 to_ns;			/* 0 until one has ended */
	struct string_list messages;	/* delays and warnings, since the start */
};

/* Empty when zeroed. */
struct snapshots {
	struct snapshot shown;
	struct snapshot held;		/* newer data during a pause; its sum is what @shown lacks */
	struct totals current;		/* of the interval that has not ended */
	u64 intervals;
	u64 lost[NR_LOSSES];
	u64 unfiltered;
	struct hold_report hold_losses;	/* since the start; it has no lines */
};

void snapshots_deinit(struct snapshots *snapshots);

/* Adds the rows of @recording, which must outlive @snapshots, to the current interval. */
void snapshots_add_rows(struct snapshots *snapshots, const struct recording *recording,
			const struct filter *filter);

/* A report that has no lines, only the losses since the start. It needs no wait_report_deinit(). */
struct wait_report snapshots_losses(const struct snapshots *snapshots, const struct recording *recording);

/*
 * Takes ownership of @messages. With @hold, what is shown does not change until
 * snapshots_catch_up().
 */
void snapshots_end_interval(struct snapshots *snapshots, u64 from_ns, u64 to_ns,
			    struct string_list messages, bool hold);
void snapshots_catch_up(struct snapshots *snapshots);

#endif
