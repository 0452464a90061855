// SPDX-License-Identifier: GPL-2.0-only
/* Clients that are killed, are stopped, or stop reading. The others must not notice. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "harness.h"
#include "selftests/abi.h"
#include "stress.h"

#define CLIENT_KILLS	100
#define TRACER_KILLS	40
#define TOOL_KILLS	12
#define TOOL_STOPS	40
#define STALLS		20
#define SWEPT_LOCKS	2000

/* A capture that runs through it all, and must count every wait. */
struct bystander {
	struct stress_client client;
	struct workers workers;
};

static void bystander_start(struct bystander *bystander)
{
	const struct capture_config config = config_for(fixture_symbol("fixture_cells"), ALL_KEYS);

	client_start(&bystander->client, &config);
	bystander->workers = workers_start(1, fire_waits);
}

static void bystander_finish(struct __test_metadata *_metadata, struct bystander *bystander)
{
	u64 made = workers_stop(&bystander->workers) * FIRED_WAITS;

	EXPECT_EQ(1, module_users());
	client_finish(&bystander->client);
	EXPECT_LT(0, made);
	EXPECT_EQ(made, bystander->client.totals.waits);
}

/* Its reference to the module does not tell, since its log of modules takes one earlier. */
static bool tool_has_capture(struct bystander *bystander)
{
	return running_captures(&bystander->client.netlink) > 1;
}

static void suspend(pid_t pid)
{
	int status;

	kill(pid, SIGSTOP);
	if (waitpid(pid, &status, WUNTRACED) != pid || !WIFSTOPPED(status))
		give_up("process %d ended before its time", pid);
}

/* At a random moment, half of the time with a stop before. Returns whether it had a capture. */
static bool strike(pid_t pid, u64 within_ns, struct bystander *bystander)
{
	bool had_capture;
	int status;

	usleep(random_below(within_ns / NSEC_PER_USEC));
	if (one_in(2)) {
		suspend(pid);
		client_drain(&bystander->client);
	}
	had_capture = tool_has_capture(bystander);
	kill(pid, SIGKILL);
	if (waitpid(pid, &status, 0) != pid || !WIFSIGNALED(status))
		give_up("process %d ended before its time", pid);
	if (module_users() != 1)
		give_up("a capture has outlived its process");
	return had_capture;
}

static void use_every_command(u64 lock)
{
	const struct capture_config config = full_config(lock);
	struct counts counts = { .events = &config.counters };
	struct stress_client client;

	client_start(&client, &config);
	client_set_delay(&client, LOCKCTL_SITE_END, 10 * NSEC_PER_USEC);
	must(capture_renew(&client.netlink));
	client_drain(&client);
	must(capture_read_counters(&client.netlink, &counts));
	client_finish(&client);
}

static void be_busy(u64 lock)
{
	for (;;)
		use_every_command(lock);
}

FIXTURE(client) {};
FIXTURE_SETUP(client) { guard_begin(); }
FIXTURE_TEARDOWN(client) { guard_end(); }

STRESS(client, is_killed_in_any_request)
{
	u64 cells = fixture_symbol("fixture_cells"), kills, hits = 0, round_ns;
	struct bystander bystander;

	bystander_start(&bystander);
	round_ns = monotonic_ns();
	use_every_command(cells);
	round_ns = monotonic_ns() - round_ns;
	for (kills = 0; kills < scaled(CLIENT_KILLS) || !hits; kills++)
		hits += strike(in_child(be_busy(cells)), round_ns * 3 / 2, &bystander);
	report("%llu kills, %llu of them with a capture running", kills, hits);
	bystander_finish(_metadata, &bystander);
}

static void read_windows(const struct capture_config *config)
{
	struct stress_client client;

	client_start(&client, config);
	for (;;) {
		must(capture_open_window(&client.netlink));
		usleep(random_below(20000));
		client_read_window(&client, 0);
	}
}

STRESS(client, is_killed_with_a_trace)
{
	const struct capture_config config = config_for_trace();
	struct bystander bystander;
	struct stress_client next;
	u64 kills;

	bystander_start(&bystander);
	for (kills = 0; kills < scaled(TRACER_KILLS); kills++) {
		pid_t tracer = in_child(read_windows(&config));

		wait_until(tool_has_capture(&bystander));
		usleep(random_below(200000));
		kill(tracer, SIGKILL);
		reap(tracer);
		/* The kernel lets go of a dump after a grace period. */
		wait_until(module_users() == 1);
	}
	report("%llu kills", kills);
	bystander_finish(_metadata, &bystander);
	client_start(&next, &config);
	check_window(&next);
	client_finish(&next);
}

static const char *const commands[] = {
	"contention -aov -J 10us@fixture_cells",
	"contention -al -I 50 --spin",
	"record -a -o /tmp/killed.data",
	"profile -ag --freq 97",
	"stat -p 1 -e context-switches -I 50ms",
};

static u64 time_to_arm(const char *command, struct bystander *bystander)
{
	u64 start = monotonic_ns(), took;
	struct job job = job_start("lockctl %s", command);

	wait_until(tool_has_capture(bystander));
	took = monotonic_ns() - start;
	kill(job.pid, SIGKILL);
	job_finish(job);
	return took;
}

STRESS(client, tool_is_killed_at_any_time)
{
	struct bystander bystander;
	u64 kills, hits = 0, arm_ns;

	bystander_start(&bystander);
	arm_ns = time_to_arm(commands[0], &bystander);
	for (kills = 0; kills < scaled(TOOL_KILLS) || !hits; kills++) {
		struct job job = job_start("lockctl %s", commands[kills % ARRAY_SIZE(commands)]);
		bool when_armed = kills % 2;

		if (when_armed)
			wait_until(tool_has_capture(&bystander));
		hits += strike(job.pid, when_armed ? NSEC_PER_SEC : arm_ns, &bystander);
	}
	report("%llu kills, %llu of them with a capture running", kills, hits);
	bystander_finish(_metadata, &bystander);
}

STRESS(client, stopped_tool_loses_no_wait)
{
	struct job job = capture_begin("-at -L fixture_cells -J 10us@fixture_cells");
	struct workers workers = workers_start(2, fire_waits);
	struct json_object *result;
	u64 stops, made;

	for (stops = 0; stops < scaled(TOOL_STOPS); stops++) {
		usleep(random_below(200000));
		suspend(job.pid);
		usleep(stops ? random_below(100000) : LOCKCTL_LEASE_MS * 1500);
		kill(job.pid, SIGCONT);
	}
	made = workers_stop(&workers) * FIRED_WAITS;
	result = capture_end(job);
	report("%llu stops during %llu waits", stops, made);
	EXPECT_EQ(made, number(result, "total.contended"));
	EXPECT_EQ(made, number(result, "delays.0.injected") + number(result, "delays.0.skipped"));
	EXPECT_LT(0, number(result, "delays.0.injected"));
	EXPECT_LT(0, number(result, "delays.0.skipped_by.lease"));
}

static void send_only(struct client *netlink, const struct nlmsghdr *request)
{
	if (mnl_socket_sendto(netlink->socket, request, request->nlmsg_len) < 0)
		give_up("cannot send: %m");
}

/* One datagram of a dump. Returns false at its end. Answers to other requests are skipped. */
static bool read_part(struct stress_client *client)
{
	int left = mnl_socket_recvfrom(client->netlink.socket, client->netlink.buffer, 32 << 10);
	const struct nlmsghdr *message = client->netlink.buffer;

	if (left < 0)
		give_up("cannot read on: %m");
	for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
		if (message->nlmsg_type == NLMSG_DONE)
			return false;
		if (message->nlmsg_type != NLMSG_ERROR)
			client_add_row(message, client);
	}
	return true;
}

/* A row for each of SWEPT_LOCKS waits is there to be read, and only a part of them has been. */
static void stall(struct stress_client *reader)
{
	struct capture_config config = {
		.key = LOCKCTL_KEY_LOCK, .entries = 2 * SWEPT_LOCKS, .types = BIT_ULL(LOCKCTL_TYPE_SPIN),
	};

	*append(&config.tids) = getpid();
	client_start(reader, &config);
	fixture("sweep %d", SWEPT_LOCKS);
	send_only(&reader->netlink, client_dump_request(&reader->netlink, LOCKCTL_CMD_DRAIN));
	for (int parts = random_below(3); parts; parts--)
		if (!read_part(reader))
			give_up("the dump was over too soon");
}

/* What a stalled reader's own socket is sent meanwhile. The answers wait behind the rows. */
static void pester(struct client *netlink)
{
	if (one_in(2))
		send_only(netlink, client_dump_request(netlink, LOCKCTL_CMD_DRAIN));
	if (one_in(2))
		send_only(netlink, client_request(netlink, LOCKCTL_CMD_STOP));
}

/* The guest has two CPUs, so no real spinlock gets into the count. */
STRESS(client, stalls_in_a_dump)
{
	u64 cells = fixture_symbol("fixture_cells"), stalls;

	for (stalls = 0; stalls < max_u64(scaled(STALLS), 2); stalls++) {
		const struct capture_config other = random_config(cells + 4);
		struct stress_client reader, passer;

		stall(&reader);
		/* Its capture and its dump. */
		ASSERT_EQ(2, module_users());
		ASSERT_EQ(-EWOULDBLOCK, module_unload("lockctl"));
		fire_waits();
		pester(&reader.netlink);
		client_start(&passer, &other);
		client_finish(&passer);
		if (stalls % 2) {
			while (read_part(&reader))
				;
			EXPECT_EQ(SWEPT_LOCKS, reader.totals.waits);
			client_drain(&reader);
			EXPECT_EQ(SWEPT_LOCKS + FIRED_WAITS, reader.totals.waits);
		}
		client_close(&reader.netlink);
		/* The kernel lets go of a dump after a grace period. */
		wait_until(!module_users());
	}
	report("%llu stalls, of which half read on", stalls);
}

TEST_HARNESS_MAIN
