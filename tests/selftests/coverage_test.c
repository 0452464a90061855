// SPDX-License-Identifier: GPL-2.0-only
/* With no option, lockctl finds the waiting that the fixture times around its own lock calls. */
#include <math.h>
#include <pthread.h>

#include "harness.h"
#include "helpers.h"

#define MAX_CPUS	4
#define HOLD_US		100

/*
 * The host can take a CPU away for milliseconds, inside a lock call and outside its wait. That
 * happens far more often if it has fewer cores than the guest uses.
 */
static const struct setting {
	int cpus;
	int ms;
	double may_miss;	/* of the waiting, or of @ms if that is more */
} settings[] = { { 2, 1000, 0.1 }, { MAX_CPUS, 400, 0.5 } };

/* Of a fighter. Readers pause, or the writer would seldom have the lock. */
static const struct role {
	const char *verb;
	int pause_us;
} holder = { "fight" }, opponent = { "oppose" }, writer = { "fight", 10 }, reader = { "oppose", 250 };

struct fighter {
	pthread_t thread;
	pthread_barrier_t *start;
	int cpu;
	const char *command;
};

static void *fight(void *data)
{
	const struct fighter *fighter = data;

	pin_to_cpu(fighter->cpu);
	pthread_barrier_wait(fighter->start);
	fixture("%s", fighter->command);
	return NULL;
}

/* They are threads, so that they share a VMA. */
static void fight_on_cpus(int cpus, int ms, const char *kind, const struct role *first, const struct role *rest)
{
	struct fighter fighters[MAX_CPUS];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, cpus);
	for (int cpu = 0; cpu < cpus; cpu++) {
		const struct role *role = cpu ? rest : first;

		fighters[cpu] = (struct fighter){
			.start = &start,
			.cpu = cpu,
			.command = xasprintf("%s %s %d %d %d", role->verb, kind, ms, HOLD_US, role->pause_us),
		};
		if (pthread_create(&fighters[cpu].thread, NULL, fight, &fighters[cpu]))
			give_up("cannot start a thread");
	}
	for (int cpu = 0; cpu < cpus; cpu++)
		pthread_join(fighters[cpu].thread, NULL);
}

FIXTURE(waiting) {};
FIXTURE_SETUP(waiting) {}
FIXTURE_TEARDOWN(waiting) {}

FIXTURE_VARIANT(waiting) {
	const char *kind;
	const char *caller;
	const char *account;
	const struct role *first, *rest;
};

#define EXCLUSIVE(name, kind)	VARIANT(waiting, name, kind, "hold_" #name "+", "waited_ns", &holder, &holder)
#define READER(name, kind)	VARIANT(waiting, name, kind, "hold_" #name "+", "opposed_ns", &writer, &reader)
#define WRITER(name, kind)	VARIANT(waiting, name, kind, "hold_" #name "+", "opposed_ns", &opponent, &holder)

EXCLUSIVE(spinlock, "spinlock");
EXCLUSIVE(rwlock, "rwlock:W");
READER(rwlock_r, "rwlock:R");
READER(rwlock_bh, "rwlock:bh");
EXCLUSIVE(mutex, "mutex");
EXCLUSIVE(rt_mutex, "rt-mutex");
EXCLUSIVE(rwsem, "rwsem:W");
READER(rwsem_r, "rwsem:R");
READER(pcpu_sem_r, "pcpu-sem:R");
WRITER(pcpu_sem, "pcpu-sem:read");
EXCLUSIVE(semaphore, "semaphore");
EXCLUSIVE(socket, "socket");
EXCLUSIVE(folio, "folio");
EXCLUSIVE(buffer, "buffer");
EXCLUSIVE(bitlock, "bitlock");
WRITER(vma, "vma");

/* Its other rows are for locks that it takes on the way, such as a run queue's during its sleep. */
static u64 longest_row_from(struct json_object *report, const char *caller)
{
	for (size_t i = 0; i < length(report, "rows"); i++)
		if (!strncmp(text(report, xasprintf("rows.%zu.caller", i)), caller, strlen(caller)))
			return number(report, xasprintf("rows.%zu.wait_total", i));
	return 0;
}

TEST_F_TIMEOUT(waiting, is_all_found, TEST_TIMEOUT_DEFAULT)
{
	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	if (lack_of_type(variant->kind))
		SKIP(return, "%s", lack_of_type(variant->kind));
	for (const struct setting *setting = settings; setting < settings + ARRAY_SIZE(settings); setting++) {
		struct job job = capture_begin("-p %d", getpid());
		struct json_object *report;
		double found, own, truth;

		fixture_account();
		fight_on_cpus(setting->cpus, setting->ms, variant->kind, variant->first, variant->rest);
		report = capture_end(job);
		truth = number(fixture_account(), variant->account);
		found = sum_of(at(report, "rows"), "caller", variant->caller, "wait_total");
		own = longest_row_from(report, variant->caller);
		TH_LOG("%s on %d CPUs: %.1f%% of %.0f ms, and %.1f%% with other locks", variant->kind, setting->cpus,
		       100 * own / truth, truth / 1e6, 100 * found / truth);
		EXPECT_TRUE(found > truth / 4 && truth - found <= setting->may_miss * fmax(truth, setting->ms * 1e6));
		EXPECT_TRUE(own <= 1.03 * truth);
		EXPECT_EQ(0, losses(report));
	}
}

TEST_HARNESS_MAIN
