/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings with known holds, and what the commands print for them. */
#ifndef HOLD_RECORDINGS_H
#define HOLD_RECORDINGS_H

#include "invoke.h"
#include "recording/holds.h"
#include "recordings.h"

#define SPIN		LOCKCTL_TYPE_SPIN
#define READER		LOCKCTL_TYPE_READ
#define WRITER		LOCKCTL_TYPE_WRITE

#define WITH_HOLDS(name, runs)	struct recording name __cleanup(recording_deinit) = with_holds(runs)

static inline void see_holds(struct recording *recording)
{
	recording->holds.source = (struct hold_source){
		.types = INLINABLE_TYPES | locktype_families(BIT_ULL(MUTEX) | BIT_ULL(READER)),
		.key = LOCKCTL_KEY_CLASS | LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP | LOCKCTL_KEY_STACK,
	};
}

/* In each run, the load takes a second of CPU time. */
static inline struct recording with_holds(size_t runs)
{
	struct recording recording = made(runs, "--holds ./bench");

	see_holds(&recording);
	for (size_t i = 0; i < runs; i++)
		recording.runs.items[i].holds.cpu_ns = NSEC_PER_SEC;
	recording.holds.counts.cpu_ns = runs * NSEC_PER_SEC;
	return recording;
}

/* A class with a dot is in slab objects, and any other is a variable. */
static inline struct lock *lock_at(struct recording *recording, const char *class, u64 address, u32 type)
{
	struct lock_identity identity = { address, .family = locktype_first_of_family(type) };
	struct lock *lock;

	if (strchr(class, '.')) {
		snprintf(identity.cache, sizeof(identity.cache), "%.*s", (int)strcspn(class, "."), class);
		identity.object_size = 64;
	}
	lock = recording_lock(recording, &identity);
	lock->names.label = lock->names.label ?: xstrdup(class);
	lock->names.class = lock->names.class ?: xstrdup(class);
	return lock;
}

/* The @labels are separated by '<', the innermost first. Each has an address of its own. */
static inline const struct stack *stack_of(struct recording *recording, const char *labels)
{
	char *copy __autofree = labels ? xstrdup(labels) : NULL;
	u64 addresses[LOCKCTL_MAX_STACK_DEPTH];
	size_t depth = 0;

	for (char *rest = copy, *label; (label = strsep(&rest, "<")); depth++) {
		struct named_addr *frame;

		addresses[depth] = 0;
		for (const char *at = label; *at; at++)
			addresses[depth] = (u32)(31 * addresses[depth] + *at);
		frame = recording_frame(recording, addresses[depth], 0);
		frame->label = frame->label ?: xstrdup(label);
	}
	return depth ? stack_at(recording, addresses, depth) : NULL;
}

static inline struct task task_of(u32 tid, const char *comm)
{
	struct task task = { .tid = tid };

	if (comm)
		snprintf(task.comm, sizeof(task.comm), "%s", comm);
	else if (tid)
		snprintf(task.comm, sizeof(task.comm), "t%u", tid);
	return task;
}

/* One row, of holds that are equally long. The type is MUTEX unless given. */
struct held {
	const char *class;
	u64 address;
	const char *stack;
	u32 tid;
	u64 acquired;
	u64 ns;
	u64 caused;
	u64 contended, inner, asleep, preempted, retaken, retaken_caused;
	u32 type, run;
	enum lockctl_context context;
	const char *comm, *cgroup, *released_at;
	bool open, folds;
};

#define HOLDS(recording, ...)	add_held(recording, (struct held){ __VA_ARGS__ })

static inline void add_held(struct recording *recording, struct held held)
{
	u32 type = held.type ?: MUTEX;
	struct hold_row row = {
		{
			lock_at(recording, held.class, held.address, type), stack_of(recording, held.stack),
			.task = task_of(held.tid, held.comm), .run = held.run, .type = type,
			.context = held.context, .open = held.open,
		},
		{
			{
				held.acquired, held.ns, held.contended, 0, held.caused, held.inner, held.asleep,
				held.preempted, held.retaken, held.retaken_caused,
			},
			.max_ns = held.ns / (held.acquired ?: 1),
			.longest = { .tid = held.tid, .in_task = held.tid },
			.release_site = stack_of(recording, held.released_at),
		},
	};

	memcpy(row.stats.longest.comm, row.key.task.comm, sizeof(row.key.task.comm));
	if (held.cgroup) {
		struct named_addr *cgroup = recording_cgroup(recording, strlen(held.cgroup));

		cgroup->label = cgroup->label ?: xstrdup(held.cgroup);
		row.key.cgroup = cgroup;
	}
	if (held.folds) {
		row.key.task.start_time = 0;
		row.key.task.tid = 0;
		row.key.task.exec_id = ~0U;
	}
	recording_add_hold(recording, &row);
}

/* @count waits that take @ns together, and were kept waiting most by @owner, from @site. */
static inline void add_waits_for(struct recording *recording, const struct lock *lock, u64 count, u64 ns,
				 u32 owner, const char *site)
{
	recording_add(recording, &(struct row){
		{
			lock, stack_of(recording, "waiter+0x1"), .task = task_of(99, NULL),
			.type = lock->identity.family, .owner_site = stack_of(recording, site),
			.owner = owner ? LOCKCTL_OWNER_TASK : LOCKCTL_OWNER_UNKNOWN,
			.owner_task = task_of(owner, NULL),
		},
		{
			count, .total_ns = ns, .min_ns = ns / count, .max_ns = ns / count,
			.longest = { .tid = 99, .in_task = true },
		},
	});
}

static inline struct outcome run_on(const struct recording *recording, int (*command)(int, char **),
				    const char *options)
{
	char *all __autofree = xasprintf("-i " NEW "%s%s", *options ? " " : "", options);

	publish(recording, NEW_FD);
	return run(command, all);
}

#define RUN_ON(name, recording, command, options) \
	struct outcome name __cleanup(outcome_deinit) = run_on(recording, command##_main, options)

/* The lines of a command's CSV. */
#define EXPECT_CSV(expected, recording, command, options) do {		\
	RUN_ON(csv_, recording, command, "-qx, " options);		\
									\
	EXPECT_STREQ("", csv_.err);					\
	EXPECT_STREQ(expected, csv_.out);				\
} while (0)

static inline void json_deinit(struct json_object **root)
{
	json_object_put(*root);
}

#define PARSE(name, text)	struct json_object *name __cleanup(json_deinit) = json_tokener_parse(text)

#endif
