// SPDX-License-Identifier: GPL-2.0-only
/* Compiled into the seeds of the ELF target: small, but with stubs, inlining and locks. */
typedef struct spinlock {
	union {
		int value;
		char bytes[4];
	};
} spinlock_t;

struct mutex {
	long owner;
	spinlock_t wait_lock;
};

struct inode {
	const struct mutex mutex;
	spinlock_t buckets[2][3];
	unsigned int flag : 1;
	struct inode *next;
} init_task;

long elsewhere(long value) __asm__("_ZN2ns9elsewhereEl");

static inline __attribute__((__always_inline__)) long peek(const struct inode *inode)
{
	return elsewhere(inode->mutex.owner);
}

long specimen(const struct inode *inode)
{
	long sum = 0;

	for (; inode; inode = inode->next)
		sum += peek(inode) * elsewhere(sum);
	return sum;
}

long schedule(void)
{
	return specimen(&init_task) + 1;
}
