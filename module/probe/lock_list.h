/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that are hooked for holds, with the most frequent first. A name that a kernel does
 * not have is ignored. probe/lock_wrappers.c includes this once for each of its uses.
 *
 * WRAPPED(name, lock type, body of its wrapper)
 * UNLOCKS(name, lock type), for a function that releases the lock at once
 */
#ifdef SEES_SPINLOCKS
WRAPPED(_raw_spin_lock, SPINLOCK, acquires)
UNLOCKS(_raw_spin_unlock, SPINLOCK)
WRAPPED(_raw_spin_lock_irqsave, SPINLOCK, acquires_irqsave)
UNLOCKS(_raw_spin_unlock_irqrestore, SPINLOCK)
WRAPPED(_raw_spin_lock_irq, SPINLOCK, acquires)
UNLOCKS(_raw_spin_unlock_irq, SPINLOCK)
WRAPPED(_raw_spin_lock_bh, SPINLOCK, acquires)
UNLOCKS(_raw_spin_unlock_bh, SPINLOCK)
WRAPPED(_raw_spin_lock_irq_disable, SPINLOCK, acquires)
UNLOCKS(_raw_spin_unlock_irq_enable, SPINLOCK)
WRAPPED(_raw_spin_trylock, SPINLOCK, acquires_if_true)
WRAPPED(_raw_spin_trylock_bh, SPINLOCK, acquires_if_true)
#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAPPED(_raw_spin_lock_nested, SPINLOCK, acquires)
WRAPPED(_raw_spin_lock_irqsave_nested, SPINLOCK, acquires_irqsave)
WRAPPED(_raw_spin_lock_nest_lock, SPINLOCK, acquires)
#endif
#endif

#ifdef CONFIG_PREEMPT_RT
WRAPPED(rt_spin_lock, RT_MUTEX, acquires)
UNLOCKS(rt_spin_unlock, RT_MUTEX)
WRAPPED(rt_spin_trylock, RT_MUTEX, acquires_if_true)
WRAPPED(rt_spin_trylock_bh, RT_MUTEX, acquires_if_true)
WRAPPED(rt_read_lock, READER, acquires)
UNLOCKS(rt_read_unlock, READER)
WRAPPED(rt_read_trylock, READER, acquires_if_true)
WRAPPED(rt_write_lock, WRITER, acquires)
UNLOCKS(rt_write_unlock, WRITER)
WRAPPED(rt_write_trylock, WRITER, acquires_if_true)
#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAPPED(rt_spin_lock_nested, RT_MUTEX, acquires)
WRAPPED(rt_spin_lock_nest_lock, RT_MUTEX, acquires)
WRAPPED(rt_write_lock_nested, WRITER, acquires)
#endif
#endif

#ifdef CONFIG_PREEMPT_RT
WRAPPED(mutex_unlock, MUTEX, releases_first)
#else
UNLOCKS(mutex_unlock, MUTEX)
#endif
#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAPPED(mutex_lock_nested, MUTEX, acquires)
WRAPPED(_mutex_lock_nest_lock, MUTEX, acquires)
WRAPPED(mutex_lock_interruptible_nested, MUTEX, acquires_if_zero)
WRAPPED(mutex_lock_killable_nested, MUTEX, acquires_if_zero)
WRAPPED(_mutex_lock_killable, MUTEX, acquires_if_zero)
WRAPPED(_mutex_trylock_nest_lock, MUTEX, acquires_if_true)
WRAPPED(mutex_lock_io_nested, MUTEX, acquires_through)
#else
WRAPPED(mutex_lock, MUTEX, acquires)
WRAPPED(mutex_lock_interruptible, MUTEX, acquires_if_zero)
WRAPPED(mutex_lock_killable, MUTEX, acquires_if_zero)
WRAPPED(mutex_lock_io, MUTEX, acquires_through)
#endif
WRAPPED(mutex_trylock, MUTEX, acquires_if_true)

WRAPPED(down_read, READER, acquires)
UNLOCKS(up_read, READER)
WRAPPED(down_read_trylock, READER, acquires_if_true)
WRAPPED(down_write, WRITER, acquires)
UNLOCKS(up_write, WRITER)
WRAPPED(down_write_killable, WRITER, acquires_if_zero)
WRAPPED(down_write_trylock, WRITER, acquires_if_true)
WRAPPED(down_read_killable, READER, acquires_if_zero)
WRAPPED(down_read_interruptible, READER, acquires_if_zero)
WRAPPED(downgrade_write, WRITER, downgrades)
#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAPPED(down_read_nested, READER, acquires)
WRAPPED(down_read_killable_nested, READER, acquires_if_zero)
WRAPPED(down_read_non_owner, READER, acquires)
UNLOCKS(up_read_non_owner, READER)
WRAPPED(down_write_nested, WRITER, acquires)
WRAPPED(down_write_killable_nested, WRITER, acquires_if_zero)
WRAPPED(_down_write_nest_lock, WRITER, acquires)
#endif

#ifdef SEES_RWLOCKS
WRAPPED(_raw_read_lock, RWLOCK_READER, acquires)
UNLOCKS(_raw_read_unlock, RWLOCK_READER)
WRAPPED(_raw_read_lock_irqsave, RWLOCK_READER, acquires_irqsave)
UNLOCKS(_raw_read_unlock_irqrestore, RWLOCK_READER)
WRAPPED(_raw_read_lock_irq, RWLOCK_READER, acquires)
UNLOCKS(_raw_read_unlock_irq, RWLOCK_READER)
WRAPPED(_raw_read_lock_bh, RWLOCK_READER, acquires)
UNLOCKS(_raw_read_unlock_bh, RWLOCK_READER)
WRAPPED(_raw_read_trylock, RWLOCK_READER, acquires_if_true)
WRAPPED(_raw_write_lock, RWLOCK_WRITER, acquires)
UNLOCKS(_raw_write_unlock, RWLOCK_WRITER)
WRAPPED(_raw_write_lock_irqsave, RWLOCK_WRITER, acquires_irqsave)
UNLOCKS(_raw_write_unlock_irqrestore, RWLOCK_WRITER)
WRAPPED(_raw_write_lock_irq, RWLOCK_WRITER, acquires)
UNLOCKS(_raw_write_unlock_irq, RWLOCK_WRITER)
WRAPPED(_raw_write_lock_bh, RWLOCK_WRITER, acquires)
UNLOCKS(_raw_write_unlock_bh, RWLOCK_WRITER)
WRAPPED(_raw_write_lock_nested, RWLOCK_WRITER, acquires_through)
WRAPPED(_raw_write_trylock, RWLOCK_WRITER, acquires_if_true)
#endif

WRAPPED(lock_sock_nested, SOCKET, locks_socket)
WRAPPED(__lock_sock_fast, SOCKET, locks_socket_if_slow)
WRAPPED(release_sock, SOCKET, releases_socket)

WRAPPED(irq_enter_rcu, NO_LOCK, enters_irq)
WRAPPED(irq_exit_rcu, NO_LOCK, exits_irq)
WRAPPED(irq_enter, NO_LOCK, enters_irq)
WRAPPED(irq_exit, NO_LOCK, exits_irq)
WRAPPED(update_process_times, NO_LOCK, ticks)

WRAPPED(atomic_dec_and_mutex_lock, MUTEX, acquires_second_if_true)
WRAPPED(ww_mutex_lock, MUTEX, acquires_if_zero)
WRAPPED(ww_mutex_lock_interruptible, MUTEX, acquires_if_zero)
WRAPPED(ww_mutex_trylock, MUTEX, acquires_through_if_true)
WRAPPED(ww_mutex_unlock, MUTEX, releases_through)

#ifdef CONFIG_RT_MUTEXES
UNLOCKS(rt_mutex_unlock, RT_MUTEX)
#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAPPED(rt_mutex_lock_nested, RT_MUTEX, acquires)
WRAPPED(_rt_mutex_lock_nest_lock, RT_MUTEX, acquires)
#else
WRAPPED(rt_mutex_lock, RT_MUTEX, acquires)
#endif
WRAPPED(rt_mutex_lock_interruptible, RT_MUTEX, acquires_if_zero)
WRAPPED(rt_mutex_lock_killable, RT_MUTEX, acquires_if_zero)
WRAPPED(rt_mutex_trylock, RT_MUTEX, acquires_if_true)
#endif

#undef WRAPPED
#undef UNLOCKS
