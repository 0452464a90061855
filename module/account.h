/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a wait into a capture's key, and adds it to that row. Any context, preemption off. */
#ifndef LOCKCTL_ACCOUNT_H
#define LOCKCTL_ACCOUNT_H

#include "capture.h"

/* By the waiter. */
void account_ended(struct capture *capture, const struct open_wait *wait,
		   const struct outcome *outcome);

/* By whoever stops the capture. */
void account_open(struct capture *capture, const struct open_wait *wait);

/* A sample of who takes the lock. @stack is an ID. */
void account_sighting(struct capture *capture, const struct open_wait *wait, u32 stack);

/* The part of account_ended_inline() that is seldom needed. @task may be NULL. */
void account_longest(const struct capture *capture, struct row_sums *sums,
		     const struct open_wait *wait, struct task_struct *task);

static __always_inline u64 account_kind(const struct capture *capture, const struct open_wait *wait)
{
	return (wait->kind | FIELD_PREP(KIND_STACK, wait->stack[capture->index])) &
	       capture->kind_mask;
}

static __always_inline bool account_to_known_row(struct capture *capture, const u64 *key, u32 words,
						 const struct open_wait *wait,
						 const struct outcome *outcome)
{
	struct row_sums *sums = rows_find(&capture->rows, key, words);

	if (unlikely(!sums))
		return false;
	if (row_sums_add(sums, outcome))
		account_longest(capture, sums, wait, current);
	return true;
}

/* account_ended() with the commonest case inline: a short key whose row exists. */
static __always_inline void account_ended_inline(struct capture *capture,
						 const struct open_wait *wait,
						 struct outcome outcome)
{
	if (likely(capture->path == PATH_SHORT)) {
		const u64 key[SHORT_KEY_WORDS] = {
			wait->lock & capture->lock_mask, account_kind(capture, wait),
		};

		if (likely(account_to_known_row(capture, key, SHORT_KEY_WORDS, wait, &outcome)))
			return;
	}
	/* A copy, so that @outcome itself can stay in registers. */
	account_ended(capture, wait,
		      &(struct outcome){ outcome.ns, outcome.sleep_ns, outcome.failed });
}

#endif
