/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings with known contents, as files that last until the test's process ends. */
#ifndef RECORDINGS_H
#define RECORDINGS_H

#include "measure/config.h"
#include "run_command.h"
#include "recording/read.h"
#include "recording_write.h"
#include "unit.h"
#include "util/locktype.h"

#define MS		NSEC_PER_MSEC
#define MUTEX		LOCKCTL_TYPE_MUTEX

/* The descriptors that publish() takes, and their paths. */
#define OLD_FD		100
#define NEW_FD		101
#define OLD		"/dev/fd/100"
#define NEW		"/dev/fd/101"

/* As "--source tracepoints" gives. */
#define TRACEPOINTS ((struct sources){ .failure = HOOKS_NOT_WANTED, .spinlocks = LOCKCTL_SPINLOCKS_TRACED })

#define MADE(name, ...)	struct recording name __cleanup(recording_deinit) = made(__VA_ARGS__)

/* Each run lasts a second. The words of @command are separated by single spaces. */
static struct recording made(size_t runs, const char *command)
{
	char *words __autofree = xasprintf("lockctl record %s", command);
	struct recording recording = {
		.key = FULL_KEY, .elapsed_ns = runs * NSEC_PER_SEC, .sources = ALL_SOURCES,
	};

	for (char *rest = words; rest;)
		*append(&recording.origin.command) = xstrdup(strsep(&rest, " "));
	recording_config_migrate_version1(&recording.origin.config, &recording.origin.command);
	while (recording.runs.count < runs)
		append(&recording.runs)->elapsed_ns = NSEC_PER_SEC;
	return recording;
}

static inline void count_operations(struct recording *recording, const char *counter, double each_run)
{
	recording->progress = xstrdup(counter);
	for (size_t i = 0; i < recording->runs.count; i++)
		recording->runs.items[i].progress = each_run;
}

/* Every call has a lock and a frame at new addresses. */
static inline struct lock *add_typed_waits(struct recording *recording, u32 run, u32 type,
					   const char *class, const char *caller, u64 count, u64 ns)
{
	static u64 address = 0xffffffff81000000;
	struct lock *lock = recording_lock(recording, &(struct lock_identity){
		.address = address += 64, .family = locktype_first_of_family(type),
	});
	const struct row row = {
		{ lock, stack_at(recording, &address, 1), .run = run, .type = type },
		{ .count = count, .total_ns = count * ns, .min_ns = ns, .max_ns = ns },
	};

	lock->names.label = xstrdup(class);
	lock->names.class = xstrdup(class);
	recording_frame(recording, address, 0)->label = xstrdup(caller);
	recording_add(recording, &row);
	return lock;
}

#define add_waits(recording, run, ...)	add_typed_waits(recording, run, MUTEX, __VA_ARGS__)

static inline void add_overflow(struct recording *recording, u64 count)
{
	recording_add(recording, &(struct row){ { .catch_all = true }, { count, 0, count, 1, 1 } });
}

/* Each stands for a millisecond. */
static inline void add_samples(struct recording *recording, u32 run, const char *dso_name,
			       const char *function, u64 count)
{
	struct profile *profile = &recording->profile;
	struct dso *dso = profile_add_dso(profile, strcmp(dso_name, KERNEL_DSO) ? DSO_FILE : DSO_KERNEL,
					  dso_name);
	struct site *site = profile_site(profile, dso, 16 * dso->index);

	if (!profile->sampling.event)
		profile->sampling = (struct sampling){
			xstrdup("cycles"), xstrdup("x86_64"), 1000, .timed = true,
		};
	site->function = profile_function(profile, dso, site->address, 16, function);
	profile_add(profile, &(struct sample){ { site, .run = run }, { count, 1000 * count, count * MS } });
}

static FILE *start_file(int fd)
{
	int file = memfd_create("made", 0);

	dup2(file, fd);
	return check_alloc(fdopen(file, "w"));
}

static void publish(const struct recording *recording, int fd)
{
	FILE *out = start_file(fd);

	recording_write(recording, out);
	fclose(out);
}

#endif
