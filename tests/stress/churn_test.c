// SPDX-License-Identifier: GPL-2.0-only
/* What a capture refers to goes away under it: CPUs, modules, memory and process IDs. */
#include <linux/sched.h>
#include <sys/syscall.h>

#include "client/ksyms.h"
#include "harness.h"
#include "stress.h"

#define HOTPLUGS	40
#define UNLOADS		10
#define RECYCLINGS	100
#define FEWEST_RECYCLINGS 20
#define PID_REUSES	100

#define DELAY_NS	(10 * NSEC_PER_USEC)

FIXTURE(churn) {};
FIXTURE_SETUP(churn) { guard_begin(); }
FIXTURE_TEARDOWN(churn) { guard_end(); }

static u64 cells;

static void capture_briefly(void)
{
	struct capture_config config = config_for(cells, ALL_KEYS);
	struct stress_client client;

	config_add_sampling(&config);
	config_add_counters(&config);
	client_start(&client, &config);
	if (client_finish(&client).sampling.failed_cpus)
		give_up("a CPU was left without a counter");
}

/* Every CPU is online before and after. Returns how many of them went offline. */
static u64 juggle_cpus(struct stress_client *trial)
{
	bool offline[MAX_CPUS] = {};
	u64 departures = 0;

	while (departures < scaled(HOTPLUGS)) {
		int cpu = 1 + random_below(MAX_CPUS - 1);

		client_set_delay(trial, LOCKCTL_SITE_END, DELAY_NS);
		switch_cpu(cpu, offline[cpu]);
		offline[cpu] = !offline[cpu];
		departures += offline[cpu];
		client_drain(trial);
	}
	for (int cpu = 1; cpu < MAX_CPUS; cpu++)
		switch_cpu(cpu, true);
	return departures;
}

static void wait_for_new_sample(struct stress_client *client, int cpu)
{
	u64 before;

	pin_to_cpu(cpu);
	client_drain(client);
	for (before = client->totals.samples_on[cpu]; client->totals.samples_on[cpu] == before;) {
		fixture("hammer mutex 1 20000");
		client_drain(client);
	}
}

STRESS(churn, of_cpus)
{
	struct capture_config config, of_all_locks = { .key = ALL_KEYS };
	struct workers waiters, captures;
	u64 departures, made, brief;
	struct stress_client client, hooked;
	struct status status;

	cells = fixture_symbol("fixture_cells");
	config = full_config(cells);
	config.sampling.held = (struct lock_set){};
	client_start(&client, &config);
	config_add_hooks(&of_all_locks);
	client_start(&hooked, &of_all_locks);
	waiters = workers_start(3, fire_waits);
	captures = workers_start(1, capture_briefly);
	departures = juggle_cpus(&client);
	brief = workers_stop(&captures);
	made = workers_stop(&waiters) * FIRED_WAITS;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		wait_for_new_sample(&client, cpu);
	status = client_finish(&client);
	client_finish(&hooked);

	report("%llu times offline during %llu waits, %llu delays and %llu other captures",
	       departures, made, status.delay.injected, brief);
	EXPECT_EQ(made, client.totals.waits);
	EXPECT_LE(made, hooked.totals.waits);
	EXPECT_EQ(0, status.sampling.failed_cpus);
	EXPECT_LT(0, status.delay.injected);
	EXPECT_LT(0, brief);
}

/* A CPU takes locks on its way up and down, and tasks move off it with theirs held. */
STRESS(churn, of_cpus_under_holds)
{
	struct capture_config config = config_for_holds(), of_all_locks = { .key = ALL_KEYS };
	struct stress_client client, wide;
	struct workers holders;
	u64 departures, made;

	config_add_delay(&config, config.locks.addresses.items[0], DELAY_NS);
	config.trial = true;
	client_start(&client, &config);
	config_add_hooks(&of_all_locks);
	config_add_holds(&of_all_locks);
	client_start(&wide, &of_all_locks);
	holders = workers_start(3, take_holds);
	departures = juggle_cpus(&client);
	made = workers_stop(&holders) * TAKEN_HOLDS;
	client_finish(&wide);
	client_finish(&client);

	report("%llu times offline during %llu holds, and %llu of all locks", departures, made,
	       wide.totals.holds);
	EXPECT_LT(0, made);
	EXPECT_EQ(made, client.totals.holds);
	EXPECT_LT(made, wide.totals.holds);
}

STRESS(churn, of_cpus_under_a_trace)
{
	const struct capture_config config = config_for_trace();
	u64 lock = fixture_symbol("sites_mutex"), acquired = 0, switches;
	struct workers holders = workers_start(2, take_holds);
	bool offline[MAX_CPUS] = {};
	struct stress_client client;

	client_start(&client, &config);
	for (switches = 0; switches < 2 * scaled(HOTPLUGS) || !acquired; switches++) {
		int cpu = 1 + random_below(MAX_CPUS - 1);

		must(capture_open_window(&client.netlink));
		switch_cpu(cpu, offline[cpu]);
		offline[cpu] = !offline[cpu];
		if (one_in(2))
			acquired += client_read_window(&client, lock);
	}
	for (int cpu = 1; cpu < MAX_CPUS; cpu++)
		switch_cpu(cpu, true);
	EXPECT_GE(workers_stop(&holders) * TAKEN_HOLDS, acquired);
	check_window(&client);
	client_finish(&client);
	report("%llu CPUs came or went during windows", switches);
}

static bool is_mapped(struct client *netlink, u64 address)
{
	struct byte_list bytes = {};

	module_read_code(netlink, address, 1, &bytes);
	return bytes.count;
}

static void fight_for_mutex(void)
{
	fixture("doze mutex 20 1000 0");
}

/* Until both the watch and the trial have seen the lock held, and it has been delayed. */
static void use_mutex(struct stress_client *trial)
{
	struct workers workers = workers_start(2, fight_for_mutex);
	struct status status;
	u64 owned_ns = 0;

	do {
		const struct trial_stats stats = client_set_delay(trial, LOCKCTL_SITE_END, DELAY_NS);

		owned_ns += stats.use[LOCKCTL_USE_HELD_NS] + stats.use[LOCKCTL_USE_RESTING_NS];
		usleep(20000);
		status = client_status(trial);
	} while (!owned_ns || !status.delay.injected || !status.sampling.holding.held_ns);
	workers_stop(&workers);
}

/* The timers sample the lock while its memory is unmapped. */
static u64 unload_fixture(struct stress_client *trial, u64 lock)
{
	pid_t rmmod = in_child(must(module_unload("lockctl_fixture")));
	u64 timer_samples = 0;

	do {
		client_set_delay(trial, LOCKCTL_SITE_OWNER, DELAY_NS);
		usleep(20000);
	} while (is_mapped(&trial->netlink, lock));
	if (exit_status(rmmod))
		give_up("rmmod failed");
	client_set_delay(trial, LOCKCTL_SITE_OWNER, DELAY_NS);
	while (!timer_samples) {
		usleep(20000);
		timer_samples = client_set_delay(trial, LOCKCTL_SITE_OWNER, DELAY_NS).use[LOCKCTL_USE_LOOKS];
	}
	return timer_samples;
}

STRESS(churn, of_the_module_with_the_lock)
{
	u64 unloads, delays = 0, timer_samples = 0;

	for (unloads = 0; unloads < scaled(UNLOADS); unloads++) {
		u64 lock = fixture_symbol("fixture_mutex"), waits;
		struct capture_config config = full_config(lock);
		struct stress_client client;

		/* Without holds, the watch reads the lock's owner; with them, rows have the module's sites. */
		if (unloads % 2)
			config_add_holds(&config);
		client_start(&client, &config);
		use_mutex(&client);
		client_drain(&client);
		waits = client.totals.waits;
		/* Their cache goes with the module, while they are watched and their rows unread. */
		fixture("objects 8 16 %d", LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN);
		ASSERT_TRUE(is_mapped(&client.netlink, lock));
		timer_samples += unload_fixture(&client, lock);
		must(module_load(FIXTURE_KO, ""));
		delays += client_finish(&client).delay.injected;
		EXPECT_EQ(waits + 8, client.totals.waits);
	}
	report("%llu unloads, after %llu delays; %llu timer samples of a lock that was gone", unloads, delays,
	       timer_samples);
}

static const char *const caches[] = { "fixture_odd", "fixture_even" };

struct census {
	u64 waits[ARRAY_SIZE(caches)];
	struct u64_list addresses[ARRAY_SIZE(caches)];
	u64 reused;		/* addresses that have been in both */
};

static int count_by_cache(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];
	struct census *census = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	for (size_t i = 0; attrs[LOCKCTL_ROW_CACHE] && i < ARRAY_SIZE(caches); i++) {
		u64 address = attr_number(attrs[LOCKCTL_ROW_LOCK]);

		if (strcmp(mnl_attr_get_str(attrs[LOCKCTL_ROW_CACHE]), caches[i]))
			continue;
		census->waits[i] += attr_number(attrs[LOCKCTL_ROW_COUNT]);
		if (u64_list_has(&census->addresses[i], address))
			continue;
		*append(&census->addresses[i]) = address;
		census->reused += u64_list_has(&census->addresses[!i], address);
	}
	return MNL_CB_OK;
}

static void take_census(struct client *netlink, struct census *census)
{
	must(client_send(netlink, client_dump_request(netlink, LOCKCTL_CMD_DRAIN), count_by_cache, census));
}

/* It delays and watches the locks of one cache, and goes on looking when they are junk. */
static void start_watcher(struct stress_client *client)
{
	struct capture_config config = { .nr_delays = 1, .trial = true };

	*append(&config.locks.classes) = class_of(caches[0]);
	config.delays[0].locks = config.locks;
	config_add_sampling(&config);
	config.sampling.held = config.locks;
	client_start(client, &config);
}

/* What a freed lock is filled with, and so names as its owner. */
static u64 junk(u64 task)
{
	const u64 words[] = { 0, ~0ULL, random_u64(), task + random_below(8), task + random_below(1 << 20), 1 + random_below(4) };

	return pick(words);
}

STRESS(churn, of_the_memory_of_locks)
{
	const struct capture_config by_class = { .key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS, .objects = true };
	u64 made[ARRAY_SIZE(caches)] = {}, round;
	struct stress_client namer, watcher;
	struct census census = {};
	struct module_info info;
	struct status status;

	client_start(&namer, &by_class);
	start_watcher(&watcher);
	must(module_get_info(&namer.netlink, &info));
	/* Freed pages go to the next taker on the same CPU. */
	pin_to_cpu(1);
	for (round = 0; round < max_u64(scaled(RECYCLINGS), FEWEST_RECYCLINGS); round++) {
		u64 count = 1 + random_below(16), cache = random_below(ARRAY_SIZE(caches));

		client_set_delay(&watcher, LOCKCTL_SITE_END, DELAY_NS);
		fixture("recycle %s %llu %llx", caches[cache], count, junk(info.anchors.data));
		made[cache] += count;
		if (one_in(4))
			take_census(&namer.netlink, &census);
	}
	take_census(&namer.netlink, &census);
	client_close(&namer.netlink);
	status = client_finish(&watcher);

	report("%llu caches and %llu locks; %llu addresses reused, %llu watched", round,
	       made[0] + made[1], census.reused, status.sampling.holding.watched);
	EXPECT_LT(0, census.reused);
	EXPECT_EQ(made[0], census.waits[0]);
	EXPECT_EQ(made[1], census.waits[1]);
	EXPECT_EQ(made[0], watcher.totals.waits);
	EXPECT_EQ(made[0], status.delay.injected + injection_skipped(&status.delay));
	EXPECT_LT(0, status.delay.injected);
	EXPECT_LT(0, status.sampling.holding.watched);
}

/* A child with the ID @pid waits once. */
static void fire_as(pid_t pid)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD, .set_tid = (unsigned long)&pid, .set_tid_size = 1,
	};
	pid_t child = syscall(SYS_clone3, &args, sizeof(args));

	if (!child) {
		fixture("fire 1 0 0 %d", LOCKCTL_TYPE_SPIN);
		_exit(0);
	}
	if (child != pid || exit_status(child))
		give_up("cannot be process %d: %m", pid);
}

/* Has a child that waits once with each ID that it is sent. */
static void be_parent(int orders, int answers)
{
	pid_t pid;

	while (read(orders, &pid, sizeof(pid)) == sizeof(pid) && pid) {
		fire_as(pid);
		if (write(answers, &pid, sizeof(pid)) != sizeof(pid))
			give_up("cannot answer: %m");
	}
}

struct parent {
	pid_t pid;
	int orders[2];
	int answers[2];
};

static void parent_start(struct parent *parent)
{
	if (pipe(parent->orders) || pipe(parent->answers))
		give_up("cannot make a pipe: %m");
	parent->pid = in_child(be_parent(parent->orders[0], parent->answers[1]));
	close(parent->answers[1]);
}

/* 0 ends it. */
static void parent_order(const struct parent *parent, pid_t pid)
{
	if (write(parent->orders[1], &pid, sizeof(pid)) != sizeof(pid) ||
	    (pid && read(parent->answers[0], &pid, sizeof(pid)) != sizeof(pid)))
		give_up("the parent has failed");
}

static void start_on(struct stress_client *client, pid_t process, pid_t thread)
{
	struct capture_config config = config_for(fixture_symbol("fixture_cells"), 0);

	if (process)
		*append(&config.pids) = process;
	if (thread)
		*append(&config.tids) = thread;
	client_start(client, &config);
}

STRESS(churn, of_process_ids)
{
	struct capture_config by_task = config_for(fixture_symbol("fixture_cells"), LOCKCTL_KEY_TASK);
	struct stress_client family, departed, everyone;
	pid_t pid = in_child(pause());
	struct recording tasks = {};
	u64 lives, in_family = 0;
	struct parent parent;

	parent_start(&parent);
	start_on(&family, parent.pid, 0);
	start_on(&departed, pid, pid);
	by_task.entries = 2 * scaled(PID_REUSES) + 2;
	client_start(&everyone, &by_task);
	kill(pid, SIGKILL);
	reap(pid);
	for (lives = 0; lives < scaled(PID_REUSES) || !in_family || in_family == lives; lives++) {
		bool is_family = one_in(2);

		if (is_family)
			parent_order(&parent, pid);
		else
			fire_as(pid);
		in_family += is_family;
	}
	parent_order(&parent, 0);
	EXPECT_EQ(0, exit_status(parent.pid));
	must(capture_drain(&everyone.netlink, &(struct ksyms){}, &tasks, 0, &(struct drained){}));
	client_close(&everyone.netlink);
	client_finish(&family);
	client_finish(&departed);

	report("%llu processes with one ID, %llu of them in the target", lives, in_family);
	EXPECT_EQ(in_family, family.totals.waits);
	EXPECT_EQ(0, departed.totals.waits);
	EXPECT_EQ(lives, tasks.rows.count);
}

TEST_HARNESS_MAIN
