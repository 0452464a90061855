// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mutex.h>
#include <linux/rcupdate.h>

#include "account.h"
#include "capture.h"
#include "dispatch.h"
#include "probes.h"
#include "stamp.h"
#include "waits.h"

struct dispatch dispatch __read_mostly;

/* Serializes starts and stops. Probes never take it. */
static DEFINE_MUTEX(dispatch_mutex);

static int attach(void)
{
	int err = waits_init();

	if (err)
		return err;
	stamp_choose_clock();
	err = probes_attach();
	if (err)
		waits_deinit();
	return err;
}

static void detach(void)
{
	probes_detach();
	waits_deinit();
}

/* Attach what @capture needs and no running one has. */
static int prepare(const struct capture *capture)
{
	int err = dispatch.running ? 0 : attach();

	if (err || dispatch.by_owner_stack || !(capture->key & LOCKCTL_KEY_OWNER_STACK))
		return err;
	err = holders_attach();
	if (err && !dispatch.running)
		detach();
	return err;
}

static void publish(struct capture *capture)
{
	capture->index = ffz(dispatch.running);
	capture->running = true;
	capture->started_ns = ktime_get_ns();
	capture->start_stamp = stamp_now();
	delays_renew(&capture->delays);
	target_adopt_descendants(&capture->target);

	dispatch.captures[capture->index] = capture;
	assign_bit(capture->index, &dispatch.selective, capture_is_selective(capture));
	assign_bit(capture->index, &dispatch.by_class, capture->key & LOCKCTL_KEY_CLASS);
	assign_bit(capture->index, &dispatch.by_owner, capture->key & LOCKCTL_KEY_OWNER);
	assign_bit(capture->index, &dispatch.by_owner_stack, capture->key & LOCKCTL_KEY_OWNER_STACK);
	/* Pairs with dispatch_running(). */
	smp_store_release(&dispatch.running, dispatch.running | BIT(capture->index));

	/* A process born meanwhile is on the task list, or else the fork probe sees our bit. */
	smp_mb();
	target_adopt_descendants(&capture->target);
}

int dispatch_start(struct capture *capture)
{
	int err;

	mutex_lock(&dispatch_mutex);
	err = ffz(dispatch.running) < LOCKCTL_MAX_CAPTURES ? prepare(capture) : -EBUSY;
	if (!err)
		publish(capture);
	mutex_unlock(&dispatch_mutex);
	return err;
}

/*
 * The waiter may be ending this wait right now. It knows by now that the capture
 * is stopping and goes for the same bit, so exactly one of us counts the wait. No
 * new wait gets the bit, so winning it also proves that the copy is of one wait.
 */
static void collect_open_wait(struct open_wait *wait, void *arg)
{
	struct capture *capture = arg;
	struct open_wait copy;

	if (!test_bit(WAIT_SEEN_SHIFT + capture->index, &wait->captures))
		return;
	/* Torn only if the wait ends meanwhile, and then the bit is gone. */
	copy = data_race(*wait);
	if (test_and_clear_bit(capture->index, &wait->captures)) {
		preempt_disable();
		account_open(capture, &copy);
		preempt_enable();
	}
	/* The next capture with this index did not see the wait begin. */
	clear_bit(WAIT_SEEN_SHIFT + capture->index, &wait->captures);
	clear_bit(WAIT_DELAYED_SHIFT + capture->index, &wait->captures);
}

void dispatch_stop(struct capture *capture)
{
	mutex_lock(&dispatch_mutex);
	WRITE_ONCE(dispatch.running, dispatch.running & ~BIT(capture->index));
	capture->stop_stamp = stamp_now();
	capture->stopped_ns = ktime_get_ns();
	/* After this, every probe knows that the capture is stopping. */
	synchronize_rcu_expedited();
	waits_for_each(collect_open_wait, capture);
	/* After this, those that won a wait from us have counted it. */
	synchronize_rcu_expedited();

	clear_bit(capture->index, &dispatch.by_class);
	if (test_and_clear_bit(capture->index, &dispatch.by_owner_stack) && !dispatch.by_owner_stack)
		holders_detach();
	dispatch.captures[capture->index] = NULL;
	capture->running = false;
	if (!dispatch.running)
		detach();
	mutex_unlock(&dispatch_mutex);
}
