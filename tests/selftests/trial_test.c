// SPDX-License-Identifier: GPL-2.0-only
/* A trial's delay settings and statistics, from a client of our own. */
#include "client/capture.h"
#include "harness.h"
#include "holds.h"
#include "symbols.h"

#define SETTING_NS	200000
#define ENOUGH_LOOKS	200

#define at_end(...)	(&(struct delay_setting){ LOCKCTL_SITE_END, __VA_ARGS__ })
#define in_owner(...)	(&(struct delay_setting){ LOCKCTL_SITE_OWNER, __VA_ARGS__ })
#define at_release(ns)	(&(struct delay_setting){ LOCKCTL_SITE_RELEASE, ns })
#define OFF		(&(struct delay_setting){ LOCKCTL_SITE_OFF })

/* For the process @target and its descendants. */
static struct client *start_trial(const char *symbol, pid_t target)
{
	struct capture_config config = { .no_waits = true, .nr_delays = 1, .trial = true };
	struct client *client = xzalloc(sizeof(*client));

	*append(&config.delays[0].locks.addresses) = address_of(symbol);
	*append(&config.pids) = target;
	if (client_open(client) || capture_start(client, &config))
		give_up("cannot start a trial: %s", client->error_text);
	return client;
}

/* Returns the statistics of the previous setting. */
static struct trial_stats give(struct client *client, const struct delay_setting *setting)
{
	struct trial_stats stats;

	if (capture_set_delay(client, setting, &stats))
		give_up("the delay setting was refused: %s", client->error_text);
	return stats;
}

/* What @setting alone does, by the time that it has done @use, and the timers have had time. */
static struct trial_stats give_until(struct client *client, const struct delay_setting *setting, enum lockctl_use use)
{
	struct trial_stats sums = {};

	give(client, OFF);
	give(client, setting);
	while (!sums.use[use] || sums.use[LOCKCTL_USE_LOOKS] < ENOUGH_LOOKS) {
		struct trial_stats more;

		usleep(20000);
		more = give(client, setting);
		for (size_t i = 0; i < ARRAY_SIZE(sums.use); i++)
			sums.use[i] += more.use[i];
	}
	return sums;
}

static struct trial_stats effect_of(struct client *client, const struct delay_setting *setting, const char *command)
{
	give(client, setting);
	fixture("%s", command);
	return give(client, OFF);
}

static void end(pid_t pid)
{
	kill(pid, SIGKILL);
	reap(pid);
}

TEST(refusals)
{
	struct capture_config config = { .trial = true };
	struct client plain, *client = start_trial("fixture_cells", getpid());
	struct trial_stats stats;

	ASSERT_EQ(0, client_open(&plain));
	EXPECT_EQ(-EINVAL, capture_start(&plain, &config));
	EXPECT_HAS(plain.error_text, "exactly one delay");
	ASSERT_EQ(0, capture_start(&plain, &(struct capture_config){}));
	EXPECT_EQ(-ENODATA, capture_set_delay(&plain, at_end(1), &stats));

	EXPECT_EQ(-ERANGE, capture_set_delay(client, at_end(LOCKCTL_MAX_DELAY_NS + 1), &stats));
	EXPECT_EQ(-ERANGE, capture_set_delay(client, &(struct delay_setting){ LOCKCTL_SITE_RELEASE + 1 }, &stats));
	EXPECT_EQ(-EINVAL, capture_set_delay(client, at_release(1), &stats));
	EXPECT_HAS(client->error_text, "HOLDS_DELAY");
	ASSERT_EQ(0, capture_stop(client));
	EXPECT_EQ(-EALREADY, capture_set_delay(client, at_end(1), &stats));
}

TEST(one_capture_takes_one_delay_setting_after_another)
{
	static const char script[] = "script b0:1 e0:0 b4:1 e4:0 b0:1 e0:0 b0:1 e0:0";
	struct client *client = start_trial("fixture_cells", getpid());
	struct trial_stats stats = effect_of(client, OFF, script);

	EXPECT_EQ(0, stats.use[LOCKCTL_USE_WAITS]);
	EXPECT_EQ(0, stats.use[LOCKCTL_USE_LOOKS]);
	for (u32 ns = 0; ns <= 4 * SETTING_NS; ns += 2 * SETTING_NS) {
		stats = effect_of(client, at_end(ns), script);
		EXPECT_EQ(3, stats.use[LOCKCTL_USE_WAITS]);
		EXPECT_EQ(ns ? 3 : 0, stats.use[LOCKCTL_USE_INJECTED]);
		EXPECT_LE(3 * ns, stats.use[LOCKCTL_USE_INJECTED_NS]);
		EXPECT_EQ(BIT_ULL(LOCKCTL_TYPE_SPIN), stats.types);
		EXPECT_EQ(BIT_ULL(getpid() % 64), stats.tasks[getpid() % LOCKCTL_TASK_BITS / 64]);
	}
	stats = effect_of(client, in_owner(SETTING_NS), script);
	EXPECT_EQ(3, stats.use[LOCKCTL_USE_WAITS]);
	EXPECT_EQ(0, stats.use[LOCKCTL_USE_INJECTED]);
}

/* A wait that fails has no critical section, so only what comes before it can be injected. */
TEST(placebo_comes_before_a_wait_that_spins_and_never_in_one_that_sleeps)
{
	const char *spins = xasprintf("script b0:%u e0:-4", LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN);
	const char *sleeps = xasprintf("script b0:%u e0:-4", LOCKCTL_TYPE_WRITE);
	struct client *client = start_trial("fixture_cells", getpid());

	EXPECT_EQ(0, effect_of(client, at_end(SETTING_NS), spins).use[LOCKCTL_USE_INJECTED]);
	EXPECT_EQ(1, effect_of(client, at_end(SETTING_NS, true), spins).use[LOCKCTL_USE_INJECTED]);
	EXPECT_EQ(0, effect_of(client, at_end(SETTING_NS, true), sleeps).use[LOCKCTL_USE_INJECTED]);
}

TEST(a_wait_counts_before_it_ends)
{
	pid_t holder = start_holder("keep mutex 0 0"), waiter;
	struct client *client = start_trial("fixture_mutex", getpid());

	give(client, at_end(0));
	waiter = in_child(fixture("hammer mutex 1 0"));
	wait_until(give(client, at_end(0)).use[LOCKCTL_USE_WAIT_NS]);
	EXPECT_EQ(0, give(client, at_end(0)).use[LOCKCTL_USE_WAITS]);
	hand_over(holder, waiter);
	EXPECT_EQ(1, give(client, OFF).use[LOCKCTL_USE_WAITS]);
}

FIXTURE(owner) {};
FIXTURE_SETUP(owner) {}
FIXTURE_TEARDOWN(owner) {}

FIXTURE_VARIANT(owner) {
	const char *type;
	const char *lock;
};

VARIANT(owner, of_mutex, "mutex", "fixture_mutex");
VARIANT(owner, of_rwsem, "rwsem:W", "fixture_rwsem");

#define OWNER_TEST(name)	TEST_F_TIMEOUT(owner, name, TEST_TIMEOUT_DEFAULT)

/* Under lockdep, each acquisition of a mutex is a wait. */
static bool is_always_traced(struct client *client, const char *type)
{
	struct module_info info = {};

	return !module_get_info(client, &info) && info.sources.every_mutex && !strcmp(type, "mutex");
}

OWNER_TEST(is_paused_without_any_wait)
{
	pid_t owner = in_child(fixture("cycle %s 0 300 300 -", variant->type));
	struct client *client = start_trial(variant->lock, owner);
	struct trial_stats at_ends = give_until(client, at_end(SETTING_NS), LOCKCTL_USE_HELD_NS);
	struct trial_stats paused = give_until(client, in_owner(SETTING_NS), LOCKCTL_USE_INJECTED);

	EXPECT_EQ(0, paused.use[LOCKCTL_USE_FOREIGN_NS]);
	EXPECT_EQ(0, paused.use[LOCKCTL_USE_READY_NS]);
	EXPECT_EQ(is_always_traced(client, variant->type), paused.use[LOCKCTL_USE_WAITS] > 0);
	EXPECT_EQ(is_always_traced(client, variant->type), at_ends.use[LOCKCTL_USE_INJECTED] > 0);
	end(owner);
}

OWNER_TEST(gets_no_placebo_until_it_lets_go)
{
	pid_t owner = in_child(pin_to_cpu(some_cpu(1)); fixture("cycle %s 1 300 0 e", variant->type));
	struct client *client = start_trial(variant->lock, owner);
	struct delay_setting *placebo = in_owner(SETTING_NS, true);
	u64 held_ns = 0, resting_ns = 0, injected = 0;

	pin_to_cpu(0);
	while (held_ns < ENOUGH_LOOKS * LOCKCTL_TICK_NS) {
		struct trial_stats stats = give(client, placebo);

		held_ns += stats.use[LOCKCTL_USE_HELD_NS];
		resting_ns += stats.use[LOCKCTL_USE_RESTING_NS];
		injected += stats.use[LOCKCTL_USE_INJECTED];
		usleep(20000);
	}
	/* A task that preempts the owner may be paused, by a timer that then finds the owner off its CPU. */
	resting_ns += give(client, placebo).use[LOCKCTL_USE_RESTING_NS];
	EXPECT_LE(injected * LOCKCTL_TICK_NS / 2, resting_ns);

	end(owner);
	wait_until(give(client, placebo).use[LOCKCTL_USE_INJECTED]);
}

OWNER_TEST(keeps_another_user_from_its_cpu)
{
	pid_t users[2];
	struct client *client = start_trial(variant->lock, getpid());

	for (size_t i = 0; i < ARRAY_SIZE(users); i++)
		users[i] = in_child(pin_to_cpu(some_cpu(1)); fixture("cycle %s 0 300 300 -", variant->type));
	give_until(client, at_end(0), LOCKCTL_USE_READY_NS);
	end(users[0]);
	EXPECT_EQ(0, give_until(client, at_end(0), LOCKCTL_USE_HELD_NS).use[LOCKCTL_USE_READY_NS]);
	end(users[1]);
}

OWNER_TEST(outside_the_target_is_left_alone)
{
	pid_t owner = in_child(fixture("cycle %s 0 300 0 -", variant->type)), idler = in_child(pause());
	struct client *client = start_trial(variant->lock, idler);
	struct trial_stats stats = give_until(client, in_owner(SETTING_NS), LOCKCTL_USE_FOREIGN_NS);

	EXPECT_EQ(0, stats.use[LOCKCTL_USE_HELD_NS]);
	EXPECT_EQ(0, stats.use[LOCKCTL_USE_INJECTED]);
	end(owner);
	end(idler);
}

OWNER_TEST(asleep_is_counted_and_not_paused)
{
	pid_t owner = start_holder("keep %s 0 0", variant->type);
	struct client *client = start_trial(variant->lock, owner);
	struct trial_stats stats = give_until(client, in_owner(SETTING_NS), LOCKCTL_USE_RESTING_NS);

	EXPECT_EQ(0, stats.use[LOCKCTL_USE_HELD_NS]);
	EXPECT_EQ(0, stats.use[LOCKCTL_USE_INJECTED]);
	end(owner);
}

static struct client *start_release_trial(const char *symbol)
{
	struct capture_config config = {
		.nr_delays = 1, .trial = true, .holds = { lock_functions, .delays = true },
	};
	struct client *client = xzalloc(sizeof(*client));

	*append(&config.delays[0].locks.addresses) = address_of(symbol);
	*append(&config.tids) = getpid();
	if (client_open(client) || capture_start(client, &config))
		give_up("cannot start a trial: %s", client->error_text);
	return client;
}

TEST(each_release_is_counted_and_delayed_without_contention)
{
	static const char *const locks[] = {
		"sites_irq_spinlock", "sites_rwlock", "sites_rwsem", "sites_ww_mutex", "sites_rt_mutex",
	};

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	for (size_t i = 0; i < ARRAY_SIZE(locks); i++) {
		struct client *client = start_release_trial(locks[i]);

		for_each_way(way) {
			const char *command = xasprintf("sites %s 7 0 2 0 0", way->name);

			if (strcmp(way->lock, locks[i]))
				continue;
			/* Until its first release, an rt-mutex cannot be told from the spinlock at its address. */
			effect_of(client, OFF, command);
			for (u32 ns = 0; ns <= SETTING_NS; ns += SETTING_NS) {
				const struct trial_stats stats = effect_of(client, at_release(ns), command);

				EXPECT_EQ(9, stats.use[LOCKCTL_USE_RELEASES]) TH_LOG("%s", way->name);
				EXPECT_EQ(ns ? 9 : 0, stats.use[LOCKCTL_USE_INJECTED]) TH_LOG("%s", way->name);
				EXPECT_LE(9 * ns, stats.use[LOCKCTL_USE_INJECTED_NS]);
			}
		}
		client_close(client);
	}
}

TEST(releases_are_delayed_only_for_the_target_and_within_the_lease)
{
	static const char command[] = "sites down_read 3 0 0 0 0";
	struct trial_stats stats;
	struct client *client;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	client = start_release_trial("sites_rwsem");
	EXPECT_EQ(0, effect_of(client, OFF, command).use[LOCKCTL_USE_RELEASES]);
	give(client, at_release(SETTING_NS));
	reap(in_child(fixture(command)));
	EXPECT_EQ(0, give(client, at_release(SETTING_NS)).use[LOCKCTL_USE_RELEASES]);
	fixture(command);
	usleep(LOCKCTL_LEASE_MS * 1100);
	fixture(command);
	stats = give(client, OFF);
	EXPECT_EQ(6, stats.use[LOCKCTL_USE_RELEASES]);
	EXPECT_EQ(3, stats.use[LOCKCTL_USE_INJECTED]);
}

TEST(timers_end_with_the_lease_and_a_delay_setting_restarts_them)
{
	struct client *client = start_trial("fixture_mutex", getpid());
	const u64 two_leases_ns = 2 * LOCKCTL_LEASE_MS * NSEC_PER_MSEC;

	give(client, in_owner(SETTING_NS));
	usleep(3 * LOCKCTL_LEASE_MS * 1000);
	EXPECT_GT(two_leases_ns * sysconf(_SC_NPROCESSORS_ONLN),
		  give(client, in_owner(SETTING_NS)).use[LOCKCTL_USE_LOOKED_NS]);
	wait_until(give(client, in_owner(SETTING_NS)).use[LOCKCTL_USE_LOOKS]);
}

/* The kernel's checkers and the runner's watch for warnings judge most of this. */
TEST(two_at_the_longest_delay_survive_hotplug_and_being_closed)
{
	struct delay_setting *longest = in_owner(LOCKCTL_MAX_DELAY_NS);
	struct client *links[2];
	pid_t owners[2];

	if (!IS_SMP)
		SKIP(return, ONE_CPU);
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		owners[i] = in_child(fixture("cycle mutex 0 300 0 -"));
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		links[i] = start_trial("fixture_mutex", getpid());
	for (int round = 0; round < 3; round++) {
		longest->forget = round == 1;
		give(links[0], longest);
		give(links[1], longest);
		take_offline(1);
		bring_online(1);
	}
	client_close(links[0]);
	end(owners[0]);
	end(owners[1]);

	/* Only the timer of the CPU that has come back can find this one. */
	owners[0] = in_child(pin_to_cpu(1); fixture("cycle mutex 0 300 0 -"));
	EXPECT_EQ(1, give(links[1], longest).watched);
	wait_until(give(links[1], longest).use[LOCKCTL_USE_INJECTED]);
	client_close(links[1]);
	end(owners[0]);
}

TEST_HARNESS_MAIN
