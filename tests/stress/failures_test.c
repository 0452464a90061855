// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each allocation that the module makes, or has the kernel make, fails in turn. An operation then
 * either says ENOMEM and leaves nothing behind, or works in full.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>

#include "harness.h"
#include "stress.h"

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define FAIL_PAGES	"/sys/kernel/debug/fail_page_alloc/"
#define NO_INJECTION	"this kernel cannot fail allocations"

/* The kernel cannot fail the first. The fixture's can, and its name is as long. */
#define PERCPU_ALLOCATOR	"pcpu_alloc_noprof"
#define FRAIL_ALLOCATOR		"frail_pcpu_alloc_"

static int fail_nth;
static char *image;
static size_t image_size;
static u64 cells;

static int load_frail_module(void)
{
	return syscall(SYS_init_module, image, image_size, "") ? -errno : 0;
}

static void read_frail_module(void)
{
	const size_t size = sizeof(PERCPU_ALLOCATOR);
	char *name;

	image = check_alloc(read_file(LOCKCTL_KO, &image_size));
	if (!memmem(image, image_size, PERCPU_ALLOCATOR, size))
		give_up("the module does not call " PERCPU_ALLOCATOR);
	while ((name = memmem(image, image_size, PERCPU_ALLOCATOR, size)))
		memcpy(name, FRAIL_ALLOCATOR, size);
}

static void set_both(const char *name, const char *value)
{
	write_file(xasprintf(FAILSLAB "%s", name), value);
	write_file(xasprintf(FAIL_PAGES "%s", name), value);
}

/* When this fails, the kernel itself leaks the name of the cache that it was adding. */
static void spare_slab_sysfs(void)
{
	u64 start, end;

	if (!find_kernel_function("sysfs_slab_add", &start, &end))
		return;
	set_both("reject-start", xasprintf("%#llx", start));
	set_both("reject-end", xasprintf("%#llx", end));
}

/* Only allocations with a module on their stack can fail, and modules lie above the kernel. */
static void set_up_injection(void)
{
	set_both("require-start", xasprintf("%#llx", kernel_symbol("_einittext")));
	set_both("stacktrace-depth", "32");
	spare_slab_sysfs();
	set_both("ignore-gfp-wait", "N");
	set_both("verbose", "0");
	set_both("times", "-1");
	write_file(FAIL_PAGES "min-order", "0");
	write_file(FAIL_PAGES "ignore-gfp-highmem", "N");
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
}

/* The allocators print a stack when they fail. guard_end() still reads the log for warnings. */
static void set_console_level(const char *level)
{
	write_file("/proc/sys/kernel/printk", level);
}

FIXTURE(failure) {};

FIXTURE_SETUP(failure)
{
	if (access(FAILSLAB "require-start", F_OK) || access(FAIL_PAGES, F_OK))
		SKIP(return, NO_INJECTION);
	guard_begin();
	cells = fixture_symbol("fixture_cells");
	read_frail_module();
	must(module_unload("lockctl"));
	must(load_frail_module());
	set_up_injection();
	set_console_level("4");
}

FIXTURE_TEARDOWN(failure)
{
	guard_end();
	set_console_level("5");
}

static void arm(unsigned int nth)
{
	if (dprintf(fail_nth, "%u", nth) < 0)
		give_up("cannot write fail-nth: %m");
}

/* Returns whether the failure has come. */
static bool disarm(void)
{
	char left[16] = "";

	if (pread(fail_nth, left, sizeof(left) - 1, 0) < 1)
		give_up("cannot read fail-nth: %m");
	arm(0);
	return !atoi(left);
}

struct attempt {
	unsigned int nth;
	bool was_hit;
	int err;
};

#define injured(attempt, call) ({		\
	arm((attempt)->nth);			\
	(attempt)->err = (call);		\
	(attempt)->was_hit = disarm();		\
	(attempt)->err;				\
})

struct sweep {
	unsigned int failed;	/* allocations */
	unsigned int refused;	/* operations */
};

/* Fails one allocation in each @stride. */
static struct sweep sweep_by(const char *name, void (*operate)(struct attempt *attempt), unsigned int stride)
{
	struct sweep sweep = {};

	for (;; sweep.failed++) {
		struct attempt attempt = { sweep.failed * stride + 1 + random_below(stride) };

		operate(&attempt);
		if (attempt.err && (attempt.err != -ENOMEM || !attempt.was_hit))
			give_up("%s, with allocation %u failing: %s", name, attempt.nth,
				strerror(-attempt.err));
		if (!attempt.was_hit)
			break;
		sweep.refused += !!attempt.err;
	}
	report("%s: %u allocations failed, %u of them with ENOMEM", name, sweep.failed, sweep.refused);
	return sweep;
}

static struct sweep sweep(const char *name, void (*operate)(struct attempt *attempt))
{
	return sweep_by(name, operate, 1);
}

static void check_whole(struct stress_client *client, const struct capture_config *config)
{
	struct counts counts = { .events = &config->counters };

	must(capture_get_counter_status(&client->netlink, &counts));
	fire_waits();
	client_drain(client);
	if (client->totals.waits != FIRED_WAITS || counts.errors[0] || counts.failed_cpus)
		give_up("a capture started, but is not whole");
}

static void try_start(struct attempt *attempt)
{
	const struct capture_config config = full_config(cells);
	int users = module_users();
	struct stress_client client = {};

	must(client_open(&client.netlink));
	if (!injured(attempt, capture_start(&client.netlink, &config)))
		check_whole(&client, &config);
	else if (module_users() != users)
		give_up("a start failed, and kept the module");
	client_close(&client.netlink);
}

/* How many lines of the module the allocation profile shows for a capture; 0 without a profile. */
static unsigned int count_allocating_lines(void)
{
	const struct capture_config config = full_config(cells);
	unsigned int lines = 0;
	struct stress_client client;
	char *rest, *line;

	client_start(&client, &config);
	rest = read_file("/proc/allocinfo", NULL);
	while ((line = strsep(&rest, "\n")))
		lines += strstr(line, " [lockctl] ") && atoll(line);
	client_finish(&client);
	return lines;
}

STRESS(failure, of_the_first_start)
{
	unsigned int lines = count_allocating_lines();

	EXPECT_LT(lines, sweep("START", try_start).refused);
}

STRESS(failure, of_a_start_beside_another)
{
	const struct capture_config config = config_for(cells, LOCKCTL_KEY_LOCK);
	struct stress_client other;
	u64 made;

	client_start(&other, &config);
	/* The first start has covered the counters of several CPUs. */
	take_offline(1);
	EXPECT_LT(0, sweep("START", try_start).refused);
	bring_online(1);
	client_drain(&other);
	made = other.totals.waits;
	fire_waits();
	client_finish(&other);
	EXPECT_EQ(made + FIRED_WAITS, other.totals.waits);
}

static void try_start_with_holds(struct attempt *attempt)
{
	const struct capture_config config = config_for_holds();
	struct stress_client client = {};

	must(client_open(&client.netlink));
	if (!injured(attempt, capture_start(&client.netlink, &config))) {
		take_holds();
		client_drain(&client);
		if (client.totals.holds != TAKEN_HOLDS)
			give_up("a capture started, but counted %llu holds", client.totals.holds);
	}
	client_close(&client.netlink);
}

/* It has hundreds of allocations, and each attempt patches the kernel, so a short pass skips most. */
STRESS(failure, of_a_start_with_holds)
{
	EXPECT_LT(0, sweep_by("START", try_start_with_holds, 100 / scaled(100) ?: 1).refused);
}

static void try_start_with_trace(struct attempt *attempt)
{
	const struct capture_config config = config_for_trace();
	struct stress_client client = {};

	must(client_open(&client.netlink));
	if (!injured(attempt, capture_start(&client.netlink, &config)))
		check_window(&client);
	client_close(&client.netlink);
}

STRESS(failure, of_a_start_with_a_trace)
{
	EXPECT_LT(0, sweep_by("START", try_start_with_trace, 100 / scaled(100) ?: 1).refused);
}

static void try_load(struct attempt *attempt)
{
	struct module_info info;
	struct client netlink;

	must(module_unload("lockctl"));
	if (injured(attempt, load_frail_module()))
		must(load_frail_module());
	must(client_open(&netlink));
	must(module_get_info(&netlink, &info));
	client_close(&netlink);
	if (!info.lock_offsets.slab_classes || info.sources.spinlocks != LOCKCTL_SPINLOCKS_TRACED)
		give_up("with allocation %u failing, the module loaded but is not whole", attempt->nth);
}

static void try_unload(struct attempt *attempt)
{
	must(injured(attempt, module_unload("lockctl")));
	must(load_frail_module());
}

STRESS(failure, of_loading_and_unloading)
{
	const struct capture_config config = full_config(cells);

	/* Code is patched much faster on one emulated CPU. */
	take_offline(1);
	EXPECT_LT(0, sweep("insmod", try_load).refused);
	sweep("rmmod", try_unload);
	bring_online(1);
	check_capture(&config);
}

static struct stress_client running;
static enum lockctl_cmd command;

static int ask(struct client *netlink)
{
	struct nlmsghdr *request = client_request(netlink, command);

	if (command == LOCKCTL_CMD_READ_CODE) {
		mnl_attr_put_u64(request, LOCKCTL_CODE_ADDRESS, cells);
		mnl_attr_put_u32(request, LOCKCTL_CODE_SIZE, 1);
	}
	return client_send(netlink, request, NULL, NULL);
}

static void try_command(struct attempt *attempt)
{
	injured(attempt, ask(&running.netlink));
}

STRESS(failure, of_replies)
{
	static const struct {
		const char *name;
		enum lockctl_cmd command;
	} commands[] = {
		{ "GET_INFO", LOCKCTL_CMD_GET_INFO }, { "GET_STATUS", LOCKCTL_CMD_GET_STATUS },
		{ "READ_CODE", LOCKCTL_CMD_READ_CODE }, { "DOSE", LOCKCTL_CMD_DOSE },
	};
	const struct capture_config config = full_config(cells);

	client_start(&running, &config);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		command = commands[i].command;
		EXPECT_LT(0, sweep(commands[i].name, try_command).refused);
	}
	check_whole(&running, &config);
	client_close(&running.netlink);
}

static int close_socket(struct client *netlink)
{
	client_close(netlink);
	return 0;
}

static void try_end(struct attempt *attempt)
{
	const struct capture_config config = full_config(cells);
	struct stress_client client;

	client_start(&client, &config);
	injured(attempt, close_socket(&client.netlink));
	if (module_users())
		give_up("a capture has outlived its socket");
	/* A probe that was left attached would now run on freed memory. */
	fire_waits();
}

static void set_ftrace(const char *state)
{
	write_file("/sys/kernel/tracing/events/lock/enable", state);
	write_file("/sys/kernel/tracing/events/sched/sched_switch/enable", state);
	write_file("/sys/kernel/tracing/events/sched/sched_process_fork/enable", state);
}

/* To take one of several probes off a tracepoint, the kernel allocates. */
STRESS(failure, of_the_end)
{
	set_ftrace("1");
	EXPECT_LT(0, sweep("close", try_end).failed);
	set_ftrace("0");
}

/* A task with a fail-nth is spared all other failures, and this one needs its reply. */
static bool has_failed_cpu(struct client *netlink)
{
	struct counts counts = {};

	arm(INT_MAX);
	must(capture_get_counter_status(netlink, &counts));
	disarm();
	return counts.failed_cpus;
}

/* A CPU's new counter is made by a worker, which fail-nth cannot reach. */
STRESS(failure, of_a_new_cpu)
{
	struct capture_config config = config_for(cells, 0);
	struct stress_client client;
	u64 samples;

	config_add_sampling(&config);
	client_start(&client, &config);
	take_offline(1);
	write_file(FAILSLAB "probability", "100");
	bring_online(1);
	wait_until(has_failed_cpu(&client.netlink));
	write_file(FAILSLAB "probability", "0");

	take_offline(1);
	client_drain(&client);
	samples = client.totals.samples_on[1];
	bring_online(1);
	pin_to_cpu(1);
	while (client.totals.samples_on[1] == samples) {
		fixture("hammer mutex 1 20000");
		client_drain(&client);
	}
	EXPECT_EQ(1, client_finish(&client).sampling.failed_cpus);
	report("one CPU was left without a counter, and got one the next time");
}

TEST_HARNESS_MAIN
