/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the stress tests share, on top of the guest tests' helpers. They run only in a guest of
 * scripts/stress. Most talk to the module directly, since a start of lockctl takes seconds there.
 */
#ifndef STRESS_H
#define STRESS_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/capture.h"
#include "client/trace.h"
#include "selftests/helpers.h"
#include "util/clock.h"
#include "util/file.h"

/* guard.c: what holds for every test. */

#define STRESS_TIMEOUT		600
#define STRESS(fixture, name)	TEST_F_TIMEOUT(fixture, name, STRESS_TIMEOUT)

/* Around each test: it fails on a kernel warning, a leak or a module that cannot be unloaded. */
void guard_begin(void);
void guard_end(void);

/* Each test begins with all of them online. */
void switch_cpu(int cpu, bool online);

/* For the result of a request or a load: fails the test on a negative errno. */
#define must(call)	must_succeed(call, #call)
void must_succeed(int result, const char *call);

/* Say what a test has done, and when. scripts/stress shows these lines of tests that pass, too. */
void report(const char *format, ...) __printf(1, 2);

/* random.c: random numbers, from $SEED, and the size of a run, from $SCALE. */

/* Prints the seed. */
void random_init(void);
void random_seed(u64 seed);
u64 random_u64(void);

/* From 0 to @sides - 1. */
u64 random_below(u64 limit);
#define one_in(n)	(!random_below(n))
#define pick(array)	((array)[random_below(ARRAY_SIZE(array))])

/* $SCALE percent of @full, and at least 1. */
u64 scaled(u64 full);

/* workers.c: work in the background. */

#define MAX_WORKERS	8

struct workers {
	pid_t pids[MAX_WORKERS];
	unsigned int size;
	struct workers_shared *board;
};

/* @size processes, each with its own seed, call @step over and over. */
struct workers workers_start(unsigned int size, void (*step)(void));

/* How often it has returned. After workers_stop(), no call is under way. */
u64 workers_progress(const struct workers *workers);
u64 workers_stop(struct workers *workers);

/* A step for the workers: FIRED_WAITS waits on fixture_cells. */
#define FIRED_WAITS	10
void fire_waits(void);

/* Another: TAKEN_HOLDS holds of sites_mutex, some of them asleep. */
#define TAKEN_HOLDS	12
void take_holds(void);

/* The status that a child exits with. Fails the test if it is killed. */
int exit_status(pid_t pid);

/* Zeroed memory that children share. */
void *share(size_t size);

/* modules.c */

#define LOCKCTL_KO	"lockctl.ko"
#define FIXTURE_KO	"lockctl_fixture.ko"

/* These two return 0 or a negative errno. */
int module_load(const char *path, const char *parameters);
int module_unload(const char *name);

/* References to lockctl.ko: one for each capture, and one for each unfinished dump. */
int module_users(void);

/* The address of a variable of the loaded module @name, which came from @path. */
u64 module_symbol(const char *path, const char *name, const char *symbol);
#define fixture_symbol(symbol)	module_symbol(FIXTURE_KO, "lockctl_fixture", symbol)

/* Of the kernel's image. The first call is slow. */
u64 kernel_symbol(const char *symbol);
bool find_kernel_function(const char *name, u64 *start, u64 *end);

/* client.c: captures, and their sums. */

#define ALL_KEYS	(2 * LOCKCTL_KEY_LENGTH - 1)
#define HOLD_KEYS	(ALL_KEYS & ~(LOCKCTL_KEY_OWNER | LOCKCTL_KEY_OWNER_STACK))
#define MAX_CPUS	4

struct totals {
	u64 waits;
	u64 ns;
	u64 failed;
	u64 open;
	u64 overflowed;		/* waits that found the table full, and may be of any lock */
	u64 holds;
	u64 samples;
	u64 samples_on[MAX_CPUS];
};

struct stress_client {
	struct client netlink;
	u64 lock;		/* unless 0, the totals are only of rows that have this address */
	struct totals totals;
};

struct status {
	struct injection delay;	/* the first */
	u64 untimed;
	struct sampling sampling;
};

void client_start(struct stress_client *client, const struct capture_config *config);

/* Adds a message of a DRAIN to the totals of @client. Fails the test if its sums disagree. */
int client_add_row(const struct nlmsghdr *message, void *client);
void client_drain(struct stress_client *client);
struct status client_status(struct stress_client *client);
struct trial_stats client_set_delay(struct stress_client *client, enum lockctl_site site, u32 ns);

/* Closes the window, and returns the number of acquisitions of @lock in it. */
u64 client_read_window(struct stress_client *client, u64 lock);

/* Fails the test unless a new window of the trace has one take_holds(). */
void check_window(struct stress_client *client);

/* Stop, drain and close. */
struct status client_finish(struct stress_client *client);

/* Counts the waits for @lock alone, in small tables. */
struct capture_config config_for(u64 lock, u32 key);
/* Counts the holds of sites_mutex alone. */
struct capture_config config_for_holds(void);
void config_add_sampling(struct capture_config *config);
void config_add_counters(struct capture_config *config);
void config_add_hooks(struct capture_config *config);
/* Rows of holds, with as much of the capture's key as those can have. */
void config_add_holds(struct capture_config *config);
/* A trace, and nothing else. */
struct capture_config config_for_trace(void);
void config_add_delay(struct capture_config *config, u64 lock, u32 ns);
struct slab_matcher class_of(const char *cache);

/* config_for() this process and its descendants, with every feature that needs no function tracer. */
struct capture_config full_config(u64 lock);

/* The same with some of the features, and at times with holds. */
struct capture_config random_config(u64 lock);

/* Fails the test unless a new capture with @config, of fixture_cells, counts one fire_waits(). */
void check_capture(const struct capture_config *config);

#endif
