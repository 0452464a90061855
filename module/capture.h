/* SPDX-License-Identifier: GPL-2.0-only */
/* One configured measurement: what it admits, how it keys it, and its data. */
#ifndef LOCKCTL_CAPTURE_H
#define LOCKCTL_CAPTURE_H

#include "delay.h"
#include "lockctl.h"
#include "rows.h"
#include "stacks.h"
#include "target.h"
#include "waits.h"

struct untimed_counts {
	atomic64_t by_reason[__LOCKCTL_UNTIMED_COUNT];
};

struct capture {
	u64 lock_mask;			/* all ones if the key has the lock, else 0 */
	u32 stack_mask;			/* likewise */
	bool by_task;
	struct rows rows;

	u64 types;
	struct table locks;		/* absent: every lock */
	struct target target;
	struct stacks stacks;
	struct pid_namespace *pid_ns;
	struct untimed_counts __percpu *untimed;

	unsigned int index;		/* its place in the dispatcher while it runs */
	bool running;
	u64 started_ns;
	u64 stopped_ns;
	u64 stop_stamp;
	size_t bytes;

	struct delays delays;
};

/* An unfiltered capture with no tables yet. It can be freed at any stage. */
struct capture *capture_alloc(u32 key);
void capture_free(struct capture *capture);

/* The last step before it runs. @entries is 0 for the default. -E2BIG: too much memory. */
int capture_alloc_tables(struct capture *capture, u32 entries);

/* Does it have to look at a wait when that begins? */
bool capture_is_selective(const struct capture *capture);

u64 capture_untimed(const struct capture *capture, enum lockctl_untimed reason);

/* These run with preemption off: the last for a stopping capture, the others in any context. */
bool capture_admits(const struct capture *capture, enum lockctl_context context, u64 lock,
		    unsigned int type);
void capture_count_untimed(struct capture *capture, enum lockctl_context context, u64 lock,
			   enum lockctl_untimed reason);
void capture_add_ended(struct capture *capture, const struct open_wait *wait, u64 ns, bool failed);
void capture_add_open(struct capture *capture, const struct open_wait *wait, u64 ns);

static __always_inline u64 capture_key_kind(const struct capture *capture,
					    const struct open_wait *wait)
{
	return FIELD_PREP(KIND_TYPE, wait->type) | FIELD_PREP(KIND_CONTEXT, wait->context) |
	       FIELD_PREP(KIND_STACK, wait->stack[capture->index] & capture->stack_mask);
}

/* capture_add_ended() with the commonest case inline: a short key whose row exists. */
static __always_inline void capture_add_ended_inline(struct capture *capture,
						     const struct open_wait *wait, u64 ns,
						     bool failed)
{
	if (likely(!capture->by_task)) {
		const u64 key[SHORT_KEY_WORDS] = {
			wait->lock & capture->lock_mask, capture_key_kind(capture, wait),
		};
		struct row_sums *sums = rows_find(&capture->rows, key, SHORT_KEY_WORDS);

		if (likely(sums)) {
			row_sums_add(sums, ns, failed);
			return;
		}
	}
	capture_add_ended(capture, wait, ns, failed);
}

#endif
