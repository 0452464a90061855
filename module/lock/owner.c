// SPDX-License-Identifier: GPL-2.0-only
#include <linux/lockdep.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/rtmutex.h>
#include <linux/rwsem.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>
#include <net/sock.h>

#include "lib/task.h"
#include "lock/owner.h"
#include "lock/rwbase.h"
#include "lock/slab.h"

/* These are private to kernel/locking. Every kind of owner word has flags in its low bits. */
#define OWNER_FLAGS		0x7UL
#define RWSEM_OWNER_IS_READER	BIT(0)
#define RWSEM_COUNT_WRITER	BIT(0)
#define RWSEM_COUNT_READERS	GENMASK(BITS_PER_LONG - 2, 8)

static unsigned long peek(unsigned long address)
{
	unsigned long word;

	return get_kernel_nofault(word, (unsigned long *)address) ? 0 : word;
}

static enum lockctl_owner task_in_word(unsigned long word, struct task_struct **task)
{
	*task = (struct task_struct *)(word & ~OWNER_FLAGS);
	return *task ? LOCKCTL_OWNER_TASK : LOCKCTL_OWNER_UNKNOWN;
}

static enum lockctl_owner read_rt_mutex_owner(unsigned long lock, struct task_struct **task)
{
	return task_in_word(peek(lock + offsetof(struct rt_mutex_base, owner)), task);
}

#ifdef CONFIG_PREEMPT_RT
static enum lockctl_owner read_owner(unsigned long lock, unsigned int type,
				     struct task_struct **task)
{
	if (type == RWSEM_TYPE || type == RWBASE_WRITER_TYPE)
		return read_rt_mutex_owner(lock + offsetof(struct rwbase_rt, rtmutex), task);
	return LOCKCTL_OWNER_UNKNOWN;
}

static u32 peek_readers(unsigned long address)
{
	u32 readers;

	address += offsetof(struct rwbase_rt, readers);
	return get_kernel_nofault(readers, (u32 *)address) ? 0 : readers;
}

bool lc_may_be_rwsem(unsigned long address)
{
	u32 readers = peek_readers(address);

	return readers & READER_BIAS || readers == WRITER_BIAS;
}

/* Readers do not keep the inner mutex. */
static bool has_readers(unsigned long address, enum lockctl_owner raw, const void *task)
{
	return peek_readers(address) > READER_BIAS;
}

/* A writer that waits has removed the bias. */
static bool counts_readers(unsigned long lock)
{
	u32 readers = peek_readers(lock);

	return readers & ~READER_BIAS && readers != WRITER_BIAS;
}
#else
/* The owner word still names a reader after it has unlocked, so the count decides. */
static enum lockctl_owner read_rwsem_owner(unsigned long lock, struct task_struct **task)
{
	unsigned long count = peek(lock + offsetof(struct rw_semaphore, count));
	unsigned long word = peek(lock + offsetof(struct rw_semaphore, owner));
	enum lockctl_owner named = task_in_word(word, task);

	if (word & RWSEM_OWNER_IS_READER)
		return count & RWSEM_COUNT_READERS && !(count & RWSEM_COUNT_WRITER) ?
		       LOCKCTL_OWNER_READERS : LOCKCTL_OWNER_UNKNOWN;
	return count & RWSEM_COUNT_WRITER ? named : LOCKCTL_OWNER_UNKNOWN;
}

static enum lockctl_owner read_owner(unsigned long lock, unsigned int type,
				     struct task_struct **task)
{
	if (type & LOCKCTL_TYPE_MUTEX)
		return task_in_word(peek(lock + offsetof(struct mutex, owner)), task);
	if (type == LOCKCTL_TYPE_READ || type == LOCKCTL_TYPE_WRITE)
		return read_rwsem_owner(lock, task);
	return LOCKCTL_OWNER_UNKNOWN;
}

/* A mutex has a pointer at this offset, and no rwsem's count is that large. */
bool lc_may_be_rwsem(unsigned long address)
{
	return peek(address + offsetof(struct rw_semaphore, count)) <= U32_MAX;
}

/* The last reader may have exited, or cleared its pointer in the owner word. */
static bool has_readers(unsigned long address, enum lockctl_owner raw, const void *task)
{
	return raw == LOCKCTL_OWNER_READERS && (!task || virt_addr_valid(task));
}

static bool counts_readers(unsigned long lock)
{
	return peek(lock + offsetof(struct rw_semaphore, count)) & RWSEM_COUNT_READERS;
}
#endif

/* *@task is not validated. */
static enum lockctl_owner read_raw_owner(unsigned long lock, unsigned int type,
					 struct task_struct **task)
{
	return type == LOCKCTL_TYPE_RT ? read_rt_mutex_owner(lock, task) :
	       read_owner(lock, type, task);
}

static bool is_alive(const struct task_struct *task)
{
	pid_t tid;

	/* A freed lock may now contain the address of a device. */
	if (task != &init_task && !virt_addr_valid(task))
		return false;
	return !get_kernel_nofault(tid, &task->pid) && find_task_by_tid(tid) == task;
}

/* A lock can outlive the task that took it, so the pointer is trusted only if the task exists. */
enum lockctl_owner lc_lock_owner(unsigned long lock, unsigned int type, struct task_struct **task)
{
	enum lockctl_owner owner = read_raw_owner(lock, type, task);

	lockdep_assert_once(rcu_read_lock_held());

	/* A writer that has the inner rt_mutex already is waiting for the readers to leave. */
	if (owner == LOCKCTL_OWNER_TASK && type == RWBASE_WRITER_TYPE && *task == current)
		return LOCKCTL_OWNER_READERS;
	return owner == LOCKCTL_OWNER_TASK && !is_alive(*task) ? LOCKCTL_OWNER_UNKNOWN : owner;
}

enum lockctl_owner lc_lock_owner_safe(unsigned long address, unsigned int type,
				      struct task_struct **task)
{
	enum lockctl_owner raw;

	lockdep_assert_once(rcu_read_lock_held());

	*task = NULL;
	raw = read_raw_owner(address, type, task);
	if (raw == LOCKCTL_OWNER_TASK && is_alive(*task))
		return raw;
	return type & LOCKCTL_TYPE_READ && has_readers(address, raw, *task) ?
	       LOCKCTL_OWNER_READERS : LOCKCTL_OWNER_UNKNOWN;
}

const void *lc_lock_owner_raw(unsigned long lock, unsigned int type)
{
	struct task_struct *owner;

	return read_raw_owner(lock, type, &owner) == LOCKCTL_OWNER_TASK ? owner : NULL;
}

bool lc_may_hold(const struct task_struct *task, unsigned long lock, unsigned int type)
{
	int owned;

	if (type == LOCKCTL_TYPE_SOCKET)
		return !get_kernel_nofault(owned, (int *)(lock + offsetof(socket_lock_t, owned))) && owned;
	return type == RWSEM_TYPE ? counts_readers(lock) : is_owner(task, lock, type);
}

static bool is_empty_list(const void *head)
{
	return peek((unsigned long)head) == (unsigned long)head;
}

/* No pointer is followed, since this may be any object. One of the two lists is nearly always empty. */
bool lc_is_in_free_socket(unsigned long spinlock)
{
	const struct sock *sk = container_of((spinlock_t *)spinlock, struct sock, sk_lock.slock);
	struct slab_location object = lc_slab_locate(spinlock);

	return object.cache && object.offset == offsetof(struct sock, sk_lock.slock) &&
	       object.object_size >= sizeof(*sk) && !lc_may_hold(current, spinlock, LOCKCTL_TYPE_SOCKET) &&
	       (is_empty_list(&sk->sk_lock.wq.head) || is_empty_list(&sk->sk_error_queue));
}

bool lc_rwsem_has_spinner(unsigned long lock)
{
#if defined(CONFIG_RWSEM_SPIN_ON_OWNER) && !defined(CONFIG_PREEMPT_RT)
	u32 tail;

	/* The tail is the CPU number of the last spinner, plus 1. */
	return !get_kernel_nofault(tail, (u32 *)(lock + offsetof(struct rw_semaphore, osq))) &&
	       tail && tail <= nr_cpu_ids;
#else
	return false;
#endif
}
