// SPDX-License-Identifier: GPL-2.0-only
/*
 * A hold begins when its lock function has returned, so that function needs a wrapper, which works
 * like those of probe/wrappers.c. It ends at the entry of the unlock function, which needs none.
 * For a trace, every function has a second wrapper with the same body, which also logs the call.
 */
#include <linux/rwsem.h>
#include <net/sock.h>

#include "hold/sched.h"
#include "lock/owner.h"
#include "probe/lock_wrappers.h"
#include "probe/resume.h"
#include "probe/wrappers.h"
#include "trace/trace.h"

/* The types are those of the locks' waits. */
#define TYPE_SPINLOCK		LOCKCTL_TYPE_SPIN
#define TYPE_RWLOCK_READER	(LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_READ)
#define TYPE_RWLOCK_WRITER	(LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_WRITE)
#define TYPE_MUTEX		MUTEX_TYPE
#define TYPE_READER		RWSEM_TYPE
#define TYPE_WRITER		(RWSEM_TYPE ^ (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE))
#define TYPE_RT_MUTEX		LOCKCTL_TYPE_RT
#define TYPE_SOCKET		LOCKCTL_TYPE_SOCKET
#define TYPE_NO_LOCK		NO_LOCK_TYPE

/* Sockets are aligned to cache lines, of which none is shorter. */
#define SOCKET_ALIGNMENT	32

static_assert(offsetof(struct lock_function, resume) == LOCK_FUNCTION_RESUME &&
	      offsetof(struct lock_function, redirect) == LOCK_FUNCTION_REDIRECT);

enum lock_function_id {
#define WRAPPED(name, ...)	LOCK_FN_##name,
#define UNLOCKS(name, ...)	LOCK_FN_##name,
#include "probe/lock_list.h"
#if defined(CONFIG_PREEMPT_RT)
	LOCK_FN_OF_SOCKETS = LOCK_FN_rt_spin_lock,
#elif defined(SEES_SPINLOCKS)
	LOCK_FN_OF_SOCKETS = LOCK_FN__raw_spin_lock_bh,
#else
	LOCK_FN_OF_SOCKETS,
#endif
};

struct lock_call {
	enum lock_function_id id;
	unsigned int type;
	unsigned long args[4];
	unsigned long parent;		/* see compat_ftrace_pass_parent() */
	bool may_be_inner;		/* the owner of a socket takes its spinlock this way */
	bool is_traced;
};

/* These are inlined, so the return address is the wrapper's. */
static __always_inline unsigned long site_of(const struct lock_call *call)
{
	return IS_ENABLED(CONFIG_PPC64) ? call->parent : _RET_IP_;
}

/* The count keeps the module loaded, as in probe/wrappers.c. */
static __always_inline long resume(const struct lock_call *call)
{
	bool may_sleep = !type_is_spinning(call->type) && call->type != NO_LOCK_TYPE;
	long ret;

	if (may_sleep)
		this_cpu_inc(lc_call_counts.sleepers);
	ret = lc_resume(call->args[0], call->args[1], call->args[2], call->args[3],
			READ_ONCE(lc_lock_functions[call->id].resume));
	if (may_sleep)
		this_cpu_dec(lc_call_counts.sleepers);
	return ret;
}

static __always_inline bool is_called_by(const struct lock_call *call, enum lock_function_id id)
{
	return site_of(call) - lc_lock_functions[id].start < lc_lock_functions[id].size;
}

/*
 * net/core/sock.c can inline lock_sock(), as into sk_wait_data(). That shows only in the socket's
 * getting an owner under its spinlock.
 */
static __always_inline bool may_lock_socket(const struct lock_call *call)
{
	return call->may_be_inner &&
	       IS_ALIGNED(call->args[0] - offsetof(struct sock, sk_lock), SOCKET_ALIGNMENT) && in_task() &&
	       !is_called_by(call, LOCK_FN_lock_sock_nested) && !is_called_by(call, LOCK_FN_release_sock) &&
	       lc_is_in_free_socket(call->args[0]);
}

static __always_inline bool serves_holds(const struct lock_call *call)
{
	return !call->is_traced || raw_cpu_read(lc_hold_cpus.first[false]);
}

/* For a lock function that does not sleep. */
static __always_inline u64 begin_try(const struct lock_call *call)
{
	return call->is_traced ? stamp_now() : 0;
}

static __always_inline u64 begin_wait(const struct lock_call *call, unsigned long lock)
{
	if (call->is_traced && !type_is_spinning(call->type))
		trace_log(LOCKCTL_TRACE_ASK, lock, call->type);
	return begin_try(call);
}

static __always_inline void log_acquired(const struct lock_call *call, unsigned long lock, u64 asked)
{
	if (call->is_traced)
		lc_trace_acquired(lock, site_of(call), call->type, asked);
}

static __always_inline const void *log_release(const struct lock_call *call, unsigned long lock)
{
	return call->is_traced ? trace_log(LOCKCTL_TRACE_RELEASE, lock, call->type) : NULL;
}

static __always_inline long resume_unlock(const struct lock_call *call, unsigned long lock)
{
	bool is_slow = call->is_traced && has_wait_list(lock, call->type);
	const void *release = log_release(call, lock);
	long ret = resume(call);

	if (!type_is_spinning(call->type))
		trace_unlocked(release, lock, call->type, is_slow);
	return ret;
}

static __always_inline void push(const struct lock_call *call, u64 asked)
{
	log_acquired(call, call->args[0], asked);
	if (!serves_holds(call))
		return;
	if (unlikely(may_lock_socket(call)))
		lc_held_acquired(call->args[0], site_of(call), call->type | HELD_IN_FREE_SOCKET);
	else
		held_acquire(call->args[0], site_of(call), call->type, call->may_be_inner);
}

static __always_inline void push_outer(const struct lock_call *call, unsigned long lock, u64 since)
{
	log_acquired(call, lock, since);
	if (serves_holds(call))
		lc_held_acquired_outer(lock, site_of(call), call->type, since);
}

static __always_inline void pop(const struct lock_call *call)
{
	if (serves_holds(call))
		held_release(call->args[0], site_of(call), &lc_lock_functions[call->id].type);
}

/* The result is 0, in place of one that the function does not have. */
static __always_inline long acquires(const struct lock_call *call)
{
	u64 asked = begin_wait(call, call->args[0]);

	resume(call);
	push(call, asked);
	return 0;
}

static __always_inline long acquires_irqsave(const struct lock_call *call)
{
	u64 asked = begin_wait(call, call->args[0]);
	long flags = resume(call);

	push(call, asked);
	return flags;
}

static __always_inline long acquires_if_true(const struct lock_call *call)
{
	u64 asked = begin_try(call);
	long ret = resume(call);

	if ((int)ret)
		push(call, asked);
	return ret;
}

static __always_inline long acquires_if_zero(const struct lock_call *call)
{
	u64 asked = begin_wait(call, call->args[0]);
	long ret = resume(call);

	if (!(int)ret)
		push(call, asked);
	else if (call->is_traced)
		trace_log(LOCKCTL_TRACE_FAIL, call->args[0], call->type);
	return ret;
}

/* These call another function of the list, unless the compiler has inlined that. */
static __always_inline long acquires_through(const struct lock_call *call)
{
	u64 since = begin_wait(call, call->args[0]) ?: stamp_now();
	long ret = resume(call);

	push_outer(call, call->args[0], since);
	return ret;
}

static __always_inline long acquires_through_if_true(const struct lock_call *call)
{
	u64 since = stamp_now();
	long ret = resume(call);

	if ((int)ret)
		push_outer(call, call->args[0], since);
	return ret;
}

static __always_inline long acquires_second_if_true(const struct lock_call *call)
{
	u64 since = stamp_now();
	long ret = resume(call);

	if ((int)ret)
		push_outer(call, call->args[1], since);
	return ret;
}

static __always_inline long release_around(const struct lock_call *call, unsigned long lock)
{
	long ret;

	lc_held_begin_release(lock, site_of(call), call->type);
	ret = resume(call);
	lc_held_end_release(lock, call->type);
	log_release(call, lock);
	return ret;
}

static __always_inline long releases_through(const struct lock_call *call)
{
	return release_around(call, call->args[0]);
}

/* Only for a trace: otherwise such a function has no wrapper. */
static __always_inline long releases(const struct lock_call *call)
{
	pop(call);
	return resume_unlock(call, call->args[0]);
}

/* The compiler may have made it a jump to an identical function, whose hook then finds no hold. */
static __always_inline long releases_first(const struct lock_call *call)
{
	long ret = releases(call);

	/* No tail call: the return address is what tells that hook. */
	barrier();
	return ret;
}

static __always_inline long downgrades(const struct lock_call *call)
{
	long ret = releases(call);

	if (call->is_traced)
		lc_trace_acquired(call->args[0], site_of(call), TYPE_READER, stamp_now());
	if (serves_holds(call))
		held_acquire(call->args[0], site_of(call), TYPE_READER | KIND_DOWNGRADED, false);
	return ret;
}

static __always_inline unsigned long socket_lock(const struct lock_call *call)
{
	return call->args[0] + offsetof(struct sock, sk_lock);
}

static __always_inline long locks_socket(const struct lock_call *call)
{
	u64 since = begin_wait(call, socket_lock(call)) ?: stamp_now();
	long ret = resume(call);

	push_outer(call, socket_lock(call), since);
	return ret;
}

/* Otherwise it has taken only the socket's spinlock. */
static __always_inline long locks_socket_if_slow(const struct lock_call *call)
{
	u64 since = stamp_now();
	long ret = resume(call);

	if ((u8)ret)
		push_outer(call, socket_lock(call), since);
	return ret;
}

/* The owner first processes the packets that arrived during its hold. */
static __always_inline long releases_socket(const struct lock_call *call)
{
	if (READ_ONCE(((struct sock *)call->args[0])->sk_backlog.tail))
		return release_around(call, socket_lock(call));
	lc_held_release(socket_lock(call), site_of(call), call->type);
	return resume_unlock(call, socket_lock(call));
}

static __always_inline long enters_irq(const struct lock_call *call)
{
	if (call->is_traced && !hardirq_count())
		trace_log(LOCKCTL_TRACE_IRQ_ENTER, 0, 0);
	if (serves_holds(call))
		lc_hold_irq_enter();
	return resume(call);
}

static __always_inline long exits_irq(const struct lock_call *call)
{
	if (serves_holds(call))
		lc_hold_irq_exit();
	if (call->is_traced && hardirq_count() == HARDIRQ_OFFSET)
		trace_log(LOCKCTL_TRACE_IRQ_EXIT, 0, 0);
	return resume(call);
}

static __always_inline long ticks(const struct lock_call *call)
{
	lc_hold_tick();
	return resume(call);
}

/* The name shows in stack dumps. Without noinline, GCC splits off parts of it. */
#define DEFINE_WRAPPER(suffix, id, type, body, is_traced)				\
DEFINE_ENTRY(wrap##suffix);								\
static noinline __used long wrap##suffix(unsigned long arg0, unsigned long arg1,	\
					 unsigned long arg2, unsigned long arg3,	\
					 unsigned long parent)				\
{											\
	const struct lock_call call = {							\
		id, type, { arg0, arg1, arg2, arg3 }, parent,				\
		(id) == LOCK_FN_OF_SOCKETS, is_traced,					\
	};										\
											\
	return body(&call);								\
}

#define WRAPPED(name, type, body) \
	DEFINE_WRAPPER(_##name, LOCK_FN_##name, TYPE_##type, body, false)
#define UNLOCKS(...)
#include "probe/lock_list.h"

#define WRAPPED(name, type, body) \
	DEFINE_WRAPPER(_traced_##name, LOCK_FN_##name, TYPE_##type, body, true)
#define UNLOCKS(name, type) \
	DEFINE_WRAPPER(_traced_##name, LOCK_FN_##name, TYPE_##type, releases, true)
#include "probe/lock_list.h"

struct lock_function lc_lock_functions[] __read_mostly = {
#define WRAPPED(function, of, ...)							\
	{ .name = #function, .type = TYPE_##of, .releases = NO_LOCK_TYPE,		\
	  .wrapper = ENTRY_OF(wrap_##function), .tracer = ENTRY_OF(wrap_traced_##function) },
#define UNLOCKS(function, of)								\
	{ .name = #function, .type = TYPE_##of, .releases = TYPE_##of,			\
	  .tracer = ENTRY_OF(wrap_traced_##function) },
#include "probe/lock_list.h"
	{}
};

void lc_lock_function_entered(unsigned long lock, unsigned long site,
			      const struct lock_function *function)
{
	held_release(lock, site, &function->releases);
}

static noinline __used void do_nothing(void)
{
	barrier();
}

/*
 * Every kernel has these two as functions, and they work with interrupts off. Only lc_resume() gets
 * past their hooks, and it costs more than a call, so both ways make two of each.
 */
void lc_take_free_lock(bool hooked)
{
	static DECLARE_RWSEM(free_lock);
	unsigned long lock = (unsigned long)&free_lock;
	unsigned long take = READ_ONCE(lc_lock_functions[LOCK_FN_down_read_trylock].resume);
	unsigned long release = READ_ONCE(lc_lock_functions[LOCK_FN_up_read].resume);

	if (hooked) {
		if (down_read_trylock(&free_lock))
			up_read(&free_lock);
		lc_resume(0, 0, 0, 0, (unsigned long)do_nothing);
		lc_resume(0, 0, 0, 0, (unsigned long)do_nothing);
		return;
	}
	if (take && release && (int)lc_resume(lock, 0, 0, 0, take))
		lc_resume(lock, 0, 0, 0, release);
	do_nothing();
	do_nothing();
}
