// SPDX-License-Identifier: GPL-2.0-only
/* lockctl.ko comes and goes, in good order and in the middle of requests. */
#include <stdatomic.h>

#include "harness.h"
#include "stress.h"

#define CYCLES_ON_TWO	50
#define CYCLES_ON_ONE	450
#define RACES		30
#define HOOKED_CYCLES	60

FIXTURE(module) {};
FIXTURE_SETUP(module) { guard_begin(); }
FIXTURE_TEARDOWN(module) { guard_end(); }

/* Keeps the tracepoints firing as probes come and go, on a lock that no capture counts. */
static void make_noise(void)
{
	fixture("fire 100 8 4 %d", one_in(2) ? LOCKCTL_TYPE_SPIN : LOCKCTL_TYPE_READ);
	usleep(10000);
}

static u64 run_cycles(u64 count)
{
	u64 cells = fixture_symbol("fixture_cells"), cycle;

	for (cycle = 0; cycle < count; cycle++) {
		const struct capture_config config = random_config(cells);

		check_capture(&config);
		must(module_unload("lockctl"));
		must(module_load(LOCKCTL_KO, ""));
	}
	return cycle;
}

/* Each patch of the kernel's code waits for every CPU, which is slow if the host is busy. */
STRESS(module, load_capture_unload)
{
	struct workers noise = workers_start(1, make_noise);

	report("%llu cycles on two CPUs", run_cycles(scaled(CYCLES_ON_TWO)));
	take_offline(1);
	report("%llu more on one", run_cycles(scaled(CYCLES_ON_ONE)));
	bring_online(1);
	EXPECT_LT(0, workers_stop(&noise));
}

static void wait_in_slow_paths(void)
{
	static const char *const kinds[] = { "socket", "folio", "bitlock", "rwsem:W", "pcpu-sem:W" };

	fixture("doze %s 30 2000 0", pick(kinds));
	fixture("fight spinlock 10 200 0");
	take_holds();
}

/* Tasks sleep and spin in the wrappers as each capture ends, and as rmmod tries again and again. */
STRESS(module, unload_with_tasks_in_wrappers)
{
	struct workers waiters = workers_start(8, wait_in_slow_paths);
	struct capture_config config = { .key = LOCKCTL_KEY_STACK };
	u64 open = 0, cycle;
	int err;

	config_add_hooks(&config);
	config.types = BIT_ULL(LOCKCTL_TYPE_SOCKET) | BIT_ULL(LOCKCTL_TYPE_FOLIO) | BIT_ULL(LOCKCTL_TYPE_BIT);
	for (cycle = 0; cycle < scaled(HOOKED_CYCLES) || !open; cycle++) {
		struct stress_client client;

		/* In two cycles of three, they are in the wrappers of the lock functions too. */
		config.holds = (struct capture_holds){};
		config.trace = cycle % 3 ? (struct capture_trace){} : config_for_trace().trace;
		if (cycle % 3 == 1)
			config_add_holds(&config);
		client_start(&client, &config);
		if (config.trace.functions.count)
			must(capture_open_window(&client.netlink));
		usleep(random_below(200000));
		client_finish(&client);
		open += client.totals.open;
		while ((err = module_unload("lockctl")) == -EWOULDBLOCK)
			usleep(1000);
		must(err);
		must(module_load(LOCKCTL_KO, ""));
	}
	report("%llu cycles, which ended with %llu tasks asleep in wrappers", cycle, open);
	EXPECT_LT(0, workers_stop(&waiters));
}

struct race {
	atomic_bool ready;
	atomic_ullong start_ns;
	atomic_int refusals;	/* of rmmod */
};

static void sleep_until(u64 ns)
{
	const struct timespec left = timespec_until(ns);

	nanosleep(&left, NULL);
}

/* It insists, so that it also races the capture's end, which gives up the module from inside. */
static void unload_at(struct race *race, long lag_ns)
{
	int err;

	pin_to_cpu(1);
	race->ready = true;
	wait_until(race->start_ns);
	sleep_until(race->start_ns + (lag_ns > 0 ? lag_ns : 0));
	while ((err = module_unload("lockctl")) == -EWOULDBLOCK)
		race->refusals++;
	must(err);
}

/* Returns what START did, with an rmmod @lag_ns behind it. The module is gone then. */
static int race_once(const struct capture_config *config, long lag_ns)
{
	struct race *race = share(sizeof(*race));
	pid_t rival = in_child(unload_at(race, lag_ns));
	struct stress_client client = {};
	int err;

	wait_until(race->ready);
	must(client_open(&client.netlink));
	race->start_ns = monotonic_ns() + 50 * NSEC_PER_MSEC;
	sleep_until(race->start_ns + (lag_ns < 0 ? -lag_ns : 0));
	err = capture_start(&client.netlink, config);
	if (!err) {
		wait_until(race->refusals);
		fire_waits();
		client_drain(&client);
		if (client.totals.waits != FIRED_WAITS)
			give_up("the winner counted %llu waits", client.totals.waits);
	}
	client_close(&client.netlink);
	if (exit_status(rival))
		give_up("rmmod failed");
	return err;
}

static u64 time_to_start(const struct capture_config *config)
{
	u64 start = monotonic_ns(), took;
	struct stress_client client;

	client_start(&client, config);
	took = monotonic_ns() - start;
	client_close(&client.netlink);
	return took;
}

STRESS(module, rmmod_races_a_start)
{
	const struct capture_config config = full_config(fixture_symbol("fixture_cells"));
	unsigned int won = 0, cut_off = 0, too_late = 0;
	long start_ns = time_to_start(&config), lag_ns = start_ns / 2;

	pin_to_cpu(0);
	while (won + cut_off + too_late < scaled(RACES) || !won || !cut_off) {
		int err = race_once(&config, lag_ns);
		long step = random_below(start_ns / 2);

		ASSERT_TRUE(!err || err == -ESHUTDOWN || err == -ENOENT) TH_LOG("%s", strerror(-err));
		won += !err;
		cut_off += err == -ESHUTDOWN;
		too_late += err == -ENOENT;
		/* Towards the moment at which either can win, however fast the machine is. */
		lag_ns += err ? step : -step;
		must(module_load(LOCKCTL_KO, ""));
	}
	report("%u starts won, %u were cut off and %u found no module", won, cut_off, too_late);
}

TEST_HARNESS_MAIN
