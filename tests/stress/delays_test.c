// SPDX-License-Identifier: GPL-2.0-only
/* The longest delay on the locks that the kernel, and the way to stop a capture, depend on. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "harness.h"
#include "stress.h"

#define DELAYED_MS	8000
#define DELAY_NS	(10 * NSEC_PER_MSEC)
#define MAX_LOCKS	8

/* For the workers to gather at a lock, when each of them can be seconds from the end of a press. */
#define MAX_TURN_NS	(60 * NSEC_PER_SEC)

/* Under emulation. The kernel's own detectors speak up after 20 s without a switch. */
#define MAX_STOP_NS	(30 * NSEC_PER_SEC)

/* Few real spinlocks are contended on demand, so the fixture helps. */
static struct u64_list pressed;
/* Sleeping locks that the workers meet at by themselves, but perhaps only after a long while. */
static struct u64_list awaited;
static atomic_size_t *turn;

static void join_in(void)
{
	fixture("press %llx 20 200", pressed.items[*turn]);
}

static void switch_tasks(void)
{
	reap(in_child(usleep(100)));
}

static void set_timers(void)
{
	alarm(1000);
	usleep(random_below(500));
	alarm(0);
}

static void print(void)
{
	write_file("/dev/kmsg", "<4>a line for the console");
	/* Newer serial consoles print without console_sem, and its readers queue for a mutex first. */
	if (one_in(8))
		free(check_alloc(read_file("/sys/class/tty/console/active", NULL)));
	else
		fixture("console");
}

static void allocate(void)
{
	const size_t size = 1 << 20;

	munmap(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
	switch_tasks();
}

static void use_netlink(void)
{
	const struct capture_config config = config_for(1, 0);
	struct stress_client client;

	client_start(&client, &config);
	client_finish(&client);
}

static void press_timers(const struct module_info *info)
{
	*append(&pressed) = kernel_symbol("timer_bases") + info->percpu_offsets.items[0];
	*append(&pressed) = kernel_symbol("hrtimer_bases") + info->percpu_offsets.items[0];
}

static void press_console(const struct module_info *info)
{
	*append(&pressed) = kernel_symbol("console_owner_lock");
	*append(&pressed) = kernel_symbol("serial8250_ports");
	*append(&awaited) = kernel_symbol("console_sem");
}

static void press_allocators(const struct module_info *info)
{
	const struct u64_list *zones = &info->lock_offsets.zone_locks;

	*append(&pressed) = zones->items[zones->count - 1];
	*append(&pressed) = kernel_symbol("pcpu_lock");
	*append(&pressed) = kernel_symbol("free_vmap_area_lock");
}

static void press_netlink(const struct module_info *info)
{
	*append(&pressed) = kernel_symbol("nl_table_wait");
	*append(&awaited) = module_symbol(LOCKCTL_KO, "lockctl", "start_mutex");
}

FIXTURE(locks) {};
FIXTURE_SETUP(locks) { guard_begin(); }
FIXTURE_TEARDOWN(locks) { guard_end(); }

FIXTURE_VARIANT(locks) {
	void (*step)(void);
	void (*choose_pressed)(const struct module_info *info);
	const char *certain[MAX_LOCKS];		/* each must get a delay; pressed ones first, then awaited ones */
	const char *others[MAX_LOCKS];
};

VARIANT(locks, run_queues, switch_tasks, NULL, { "rq_lock" });
VARIANT(locks, timers, set_timers, press_timers, { "timer_bases", "hrtimer_bases" });
VARIANT(locks, console, print, press_console,
	{ "console_owner_lock", "serial8250_ports", "console_sem" }, { "console_mutex" });
VARIANT(locks, allocators, allocate, press_allocators,
	{ "zone_lock", "pcpu_lock", "free_vmap_area_lock" },
	{ "&kmem_cache_node", "pcpu_alloc_mutex", "vmap_purge_lock" });
VARIANT(locks, netlink, use_netlink, press_netlink, { "nl_table_wait", "lockctl:start_mutex" },
	{ "nl_table_lock", "vmlinux:cb_lock", "genl_mutex", "netlink_chain", "tracepoints_mutex",
	  "lockctl:sessions_mutex", "lockctl:lc_dispatch_mutex" });

static const char *delay_options(const char *const *locks)
{
	return *locks ? xasprintf("-J '10ms@%s' %s", *locks, delay_options(locks + 1)) : "";
}

static struct workers start_pressing(void (*choose)(const struct module_info *info))
{
	struct module_info info;
	struct client netlink;

	must(client_open(&netlink));
	must(module_get_info(&netlink, &info));
	client_close(&netlink);
	if (choose)
		choose(&info);
	turn = share(sizeof(*turn));
	return workers_start(choose ? MAX_CPUS : 0, join_in);
}

/* Until lock number @lock has had @share_ns of the time, and a delay. */
static void keep_for_a_turn(struct stress_client *keeper, struct delay *results, size_t lock, u64 share_ns)
{
	struct recording recording = { .delays = { results, pressed.count + awaited.count } };
	u64 start = monotonic_ns();

	do {
		must(capture_renew(&keeper->netlink));
		usleep(LOCKCTL_LEASE_MS * 1000 / 10);
		must(capture_get_status(&keeper->netlink, &recording));
	} while (monotonic_ns() - start < share_ns + (results[lock].result.injected ? 0 : MAX_TURN_NS));
}

/*
 * This load can keep lockctl off the CPU for longer than its lease. A capture that reads nothing
 * keeps the pressed locks delayed meanwhile.
 */
static void take_turns(struct delay *results)
{
	struct capture_config config = config_for(1, 0);
	struct stress_client keeper;

	for (size_t i = 0; i < pressed.count; i++)
		config_add_delay(&config, pressed.items[i], DELAY_NS);
	for (size_t i = 0; i < awaited.count; i++)
		config_add_delay(&config, awaited.items[i], DELAY_NS);
	client_start(&keeper, &config);
	for (size_t i = 0; i < pressed.count; i++) {
		*turn = i;
		keep_for_a_turn(&keeper, results, i, scaled(DELAYED_MS) * NSEC_PER_MSEC / pressed.count);
	}
	for (size_t i = 0; i < awaited.count; i++)
		keep_for_a_turn(&keeper, results, pressed.count + i, 0);
	client_close(&keeper.netlink);
	/* The captures are stopped under this one. */
	*turn = random_below(pressed.count);
}

static u64 of_delay(struct json_object *report, size_t index, const char *key)
{
	return number(report, xasprintf("delays.%zu.%s", index, key));
}

/* Returns how long it took. */
static u64 end_by(struct job job, int signal, struct result *result)
{
	u64 start = monotonic_ns();

	kill(job.pid, signal);
	/* Its input stays open meanwhile, or that would end it too. */
	waitid(P_PID, job.pid, NULL, WEXITED | WNOWAIT);
	*result = job_finish(job);
	return monotonic_ns() - start;
}

STRESS(locks, at_10ms_can_be_stopped)
{
	const char *types = variant->choose_pressed ? "" : type_options() ?: "";
	const char *options = xasprintf("-at %s %s %s", types, delay_options(variant->certain),
					delay_options(variant->others));
	struct job first = capture_begin("%s", options), second = capture_begin("%s", options);
	struct workers pressers = start_pressing(variant->choose_pressed);
	struct workers workers = workers_start(MAX_CPUS, variant->step);
	u64 interrupt_ns, kill_ns, iterations, delays = 0;
	struct delay kept[MAX_LOCKS] = {};
	struct result interrupted, killed;

	if (pressed.count)
		take_turns(kept);
	else
		usleep(scaled(DELAYED_MS) * 1000);
	/* The first has to stop under the delays of the second, and that under its own. */
	interrupt_ns = end_by(first, SIGINT, &interrupted);
	kill_ns = end_by(second, SIGKILL, &killed);
	workers_stop(&pressers);
	iterations = workers_stop(&workers);

	ASSERT_EQ(0, interrupted.status);
	for (size_t i = 0; i < length(interrupted.json, "delays"); i++)
		delays += of_delay(interrupted.json, i, "injected");
	report("%llu delays and %llu iterations; SIGINT took %llu ms, SIGKILL %llu ms", delays, iterations,
	       interrupt_ns / NSEC_PER_MSEC, kill_ns / NSEC_PER_MSEC);
	for (size_t i = 0; variant->certain[i]; i++) {
		u64 injected = of_delay(interrupted.json, i, "injected");

		EXPECT_LT(0, i < pressed.count + awaited.count ? kept[i].result.injected : injected)
			TH_LOG("%s was never delayed", variant->certain[i]);
		EXPECT_LT(0, injected + of_delay(interrupted.json, i, "skipped_by.lease"))
			TH_LOG("lockctl saw nothing of %s", variant->certain[i]);
	}
	EXPECT_EQ(128 + SIGKILL, killed.status);
	EXPECT_GT(MAX_STOP_NS, interrupt_ns);
	EXPECT_GT(MAX_STOP_NS, kill_ns);
	EXPECT_LT(0, iterations);
}

TEST_HARNESS_MAIN
