/* SPDX-License-Identifier: GPL-2.0-only */
/* Divides the waiting for a lock among its holders. Probe context: see hold/state.h. */
#ifndef LOCKCTL_HOLD_WAITERS_H
#define LOCKCTL_HOLD_WAITERS_H

#include "hold/state.h"

#define WAITER_BUCKET_BITS	10

/* These three sleep. */
size_t lc_waiters_bytes(void);
int lc_waiters_init(struct holds *holds);
void lc_waiters_deinit(struct holds *holds);

/* Returns a word that is not 0 while @lock is contended. */
static __always_inline const atomic_t *waiters_hint(const struct holds *holds, unsigned long lock)
{
	return (void *)holds->waiters + (lock * GOLDEN_RATIO_64 >> holds->waiter_shift << WAITER_BUCKET_BITS);
}

/* Has a wait that the capture counts begun on this lock lately? */
bool lc_waiters_is_contended(const struct holds *holds, unsigned long lock, unsigned int type);

/* The lock probes call these for each wait that the capture counts. Interrupts may be on. */
void lc_waiters_begin(struct holds *holds, struct open_wait *wait);

/* Returns whether a holder is known, and then sets @holder to the one that it waited for most. */
bool lc_waiters_end(struct holds *holds, const struct open_wait *wait,
		    const struct wait_result *result, struct hold_key *holder);

/* At the end of a capture, for waiters that gave up on a holder who was never seen. Process context. */
void lc_waiters_charge_owed(struct holds *holds, u64 now);

struct ended_hold {
	const struct hold_key *key;
	u64 length;		/* in stamps, like the next; UNKNOWN_LENGTH if its start was not seen */
	u64 now;
	bool is_retaken;
};

#define UNKNOWN_LENGTH	(U64_MAX >> 17)

/* Is there waiting to be charged to the holder? */
bool lc_waiters_exist(const struct holds *holds, const struct hold_key *key);

/* Returns whether the lock is contended, and adds the waiting that @hold has caused to *@caused. */
bool lc_waiters_release(struct holds *holds, const struct ended_hold *hold, u64 *caused);

#endif
