/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of a recording, with the code that they fell in. */
#ifndef RECORDING_PROFILE_H
#define RECORDING_PROFILE_H

#include "lockctl.h"
#include "util/memory.h"
#include "util/set.h"

#define KERNEL_DSO	"[kernel]"
#define UNKNOWN_NAME	"[unknown]"

enum dso_kind {
	DSO_UNKNOWN,		/* the address was in no mapping that is known for certain */
	DSO_FILE,		/* addresses in it are offsets in the file */
	DSO_VDSO,		/* likewise */
	DSO_ANONYMOUS,		/* generated code; addresses are offsets in their function, or 0 */
	DSO_KERNEL,		/* addresses in it are those of the running kernel */
	DSO_MODULE,		/* likewise */
};

/* An executable, library, module or the kernel. Two files that had the same path are two DSOs. */
struct dso {
	size_t index;
	enum dso_kind kind;
	char *name;		/* "libc.so.6", KERNEL_DSO, "[ext4]", "[vdso]", UNKNOWN_NAME */
	char *path;		/* as the process saw it; NULL if it is no file */
	char *build_id;		/* in hex; NULL if there is none */
	u64 size;		/* with @mtime_ns, identifies a file without a build ID */
	u64 mtime_ns;
	int fd;			/* of the mapped file after a live run, or -1; not saved */
};

struct byte_list {
	unsigned char *items;
	size_t count;
};

struct function {
	size_t index;
	const struct dso *dso;
	u64 start;
	u64 size;
	char *name;		/* demangled */
	struct byte_list code;	/* live code; empty if it can be read from a file */
};

/* A sampled instruction, or a call site. The address of a call site is the call's last byte. */
struct site {
	size_t index;
	const struct dso *dso;
	u64 address;
	const struct function *function;	/* NULL if no symbol covers it */
};

/* The callers of a sampled instruction, innermost first. */
struct callchain {
	size_t index;
	size_t depth;
	const struct site *sites[];
};

struct sample_key {
	const struct site *site;	/* NULL if the module's table was full */
	const struct callchain *callers;	/* NULL if there are none */
	const struct site *spinner;	/* with @spinning: the lock's call site, or NULL */
	const struct lock *lock;	/* with @spinning: the lock, if it is known */
	const struct named_addr *cgroup;
	u32 run;
	u32 pid;
	u32 tid;
	u32 cpu;
	u32 spin_type;			/* with @spinning: a lock type, or 0 if it is not known */
	char comm[LOCKCTL_COMM_LEN];	/* padded with zeroes */
	bool spinning;			/* for a lock, outside any timed wait */
};

struct sample_sums {
	u64 count;
	u64 events;		/* the sum of their periods; shares are based on this */
	u64 ns;			/* the CPU time that they stand for, if the profile is timed */
};

struct sample {
	struct sample_key key;
	struct sample_sums sums;
};

struct sample_list {
	const struct sample **items;
	size_t count;
};

/* What --holding found. The times are of the instance that was held longest. */
struct holding {
	char *lock;		/* as the user named it; NULL if all samples were kept */
	u64 watched;		/* instances */
	bool hooked;		/* the lock functions were hooked, so no holder was missed */
	bool crowded;		/* there were more than could be watched */
	u64 held_ns;
	u64 read_ns;		/* the part of @held_ns in which readers held it */
};

/* How the samples were taken. */
struct sampling {
	char *event;		/* as perf spells it; NULL if the recording has no samples */
	char *machine;		/* as uname(2) gives it: "x86_64", "aarch64" */
	u64 frequency;		/* one of these two is 0 */
	u64 period;
	u32 stack_depth;	/* 0: no callers were asked for */
	bool precise;		/* samples have no skid */
	bool timer;		/* cannot sample code that has interrupts off */
	bool fell_back;		/* cycles were requested, but not available */
	bool timed;		/* the event measures time */
	bool spin;		/* spinning was looked for */
	bool spin_loops;	/* also on lockrefs, bit spinlocks and seqcounts */
	u64 busy_samples;	/* taken after a whole period in one task, target or not */
	u64 busy_ns;		/* the length of those periods */
	u64 throttled;		/* how often the kernel paused the counter */
	u64 nested;		/* samples dropped: they interrupted another sample */
	u64 skidded;		/* samples dropped because they fell in excluded code */
	u64 failed_cpus;	/* CPUs that came online and got no counter */
	u64 lost_mappings;	/* records of mappings that were dropped */
	struct holding holding;
};

/* A JIT published a name for its code after samples were saved with the site @unnamed. */
struct late_name {
	const struct site *unnamed;
	const struct site *named;
};

struct late_name_list {
	struct late_name *items;
	size_t count;
};

/* Empty when zeroed. It owns all that its parts point to. */
struct profile {
	struct sampling sampling;
	struct set dsos;	/* of struct dso */
	struct set functions;	/* of struct function: with samples, or named by their code */
	struct set sites;	/* of struct site */
	struct set callchains;	/* of struct callchain */
	struct set samples;	/* of struct sample */
	struct late_name_list late_names;	/* for the next segment; none once it is loaded */
};

static inline bool dso_is_kernel(const struct dso *dso)
{
	return dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE;
}

static inline size_t callchain_depth(const struct callchain *callchain)
{
	return callchain ? callchain->depth : 0;
}

void profile_deinit(struct profile *profile);

/* Drop the DSOs, functions and sites, once no sample or callchain refers to them. */
void profile_free_code(struct profile *profile);

/* Always adds a new DSO, with only its kind and a copy of @name set. */
struct dso *profile_add_dso(struct profile *profile, enum dso_kind kind, const char *name);

/* Find or add. Strings are copied. */
struct function *profile_function(struct profile *profile, const struct dso *dso, u64 start,
				  u64 size, const char *name);
struct site *profile_site(struct profile *profile, const struct dso *dso, u64 address);

/* Find or add a site whose function is known. Each function at an address has its own site. */
const struct site *profile_named_site(struct profile *profile, const struct dso *dso, u64 address,
				      const struct function *function);

/* Find or add; NULL if @depth is 0. */
const struct callchain *profile_callchain(struct profile *profile, const struct site *const *sites,
					  size_t depth);

/* Add the sums of @sample to the one with its key. */
void profile_add(struct profile *profile, const struct sample *sample);

/* Replace each site of the samples and callchains by what @replace returns. Reallocates both. */
void profile_replace_sites(struct profile *profile,
			   const struct site *(*replace)(void *data, const struct site *site), void *data);

void sample_sums_add(struct sample_sums *sums, const struct sample_sums *more);

#endif
