// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a privileged caller sends, it gets an answer, and the kernel takes no harm. */
#include <linux/genetlink.h>
#include <linux/perf_event.h>
#include <sys/socket.h>

#include "generator.h"
#include "harness.h"
#include "selftests/abi.h"

#define REQUESTS	20000
#define SHARED_REQUESTS	2000
#define ADDRESSES	4000
#define NR_SOCKETS	4
#define LAST_COMMAND	LOCKCTL_CMD_DRAIN_OBJECTS
#define REPLY_SIZE	(64 << 10)

/* The errors that the ABI has. netlink itself says EOPNOTSUPP to a wrong command. */
static const int refusals[] = {
	EINVAL, ERANGE, E2BIG, ENOENT, EEXIST, EALREADY, EBUSY, ESRCH, ENODEV, ENODATA, EFAULT,
	EOPNOTSUPP, EPROTONOSUPPORT, ENXIO, EADDRINUSE, EPROTO, ESTALE,
};

struct score {
	u64 accepted[LAST_COMMAND + 1];
	u64 refused[LAST_COMMAND + 1];
	u64 mangled;
	u64 misframed;
	u64 repeated;
	u64 oversized;
};

static bool is_dump(enum lockctl_cmd command)
{
	return command == LOCKCTL_CMD_DRAIN || command == LOCKCTL_CMD_READ_COUNTERS ||
	       command == LOCKCTL_CMD_READ_MODULES || command == LOCKCTL_CMD_READ_WINDOW ||
	       command == LOCKCTL_CMD_DRAIN_OBJECTS;
}

static enum lockctl_cmd any_command(void)
{
	/* A START has the most to get wrong, and a STOP or a log leaves little else to try. */
	enum lockctl_cmd command = one_in(3) ? LOCKCTL_CMD_START : 1 + random_below(LAST_COMMAND);
	bool is_final = command == LOCKCTL_CMD_STOP || command == LOCKCTL_CMD_WATCH_MODULES;

	return is_final && !one_in(8) ? LOCKCTL_CMD_DOSE : command;
}

static struct nlmsghdr *make_request(struct client *netlink, enum lockctl_cmd command)
{
	bool dump = is_dump(command) != one_in(50);
	struct nlmsghdr *request = dump ? client_dump_request(netlink, command) : client_request(netlink, command);

	put_attributes(request, one_in(50) ? any_command() : command);
	return request;
}

/* The kernel serves a request inside send(), and each further part of a dump inside recv(). */
static ssize_t receive(struct client *netlink, void *buffer)
{
	ssize_t size = recv(mnl_socket_get_fd(netlink->socket), buffer, REPLY_SIZE, MSG_DONTWAIT);

	/* netlink says EINVAL if another reader of the socket has just finished the dump. */
	if (size < 0 && errno != EAGAIN && errno != ENOBUFS && errno != EINVAL)
		give_up("cannot read the socket: %m");
	return size < 0 && errno == EAGAIN ? 0 : size;
}

static int check_verdict(const struct nlmsghdr *message)
{
	int error = -*(const int *)mnl_nlmsg_get_payload(message);

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (!error || error == refusals[i])
			return error;
	give_up("request %u was answered with: %s", message->nlmsg_seq, strerror(error));
}

/* Read all that has come. Returns the number of verdicts, and the last of them in @error. */
static unsigned int read_answers(struct client *netlink, int *error)
{
	static u64 buffer[REPLY_SIZE / sizeof(u64)];
	unsigned int verdicts = 0;
	int left;

	while ((left = receive(netlink, buffer))) {
		const struct nlmsghdr *message = (const void *)buffer;

		for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
				*error = check_verdict(message);
				verdicts++;
			}
		}
		if (left > 0)
			give_up("a reply ends inside a message");
	}
	return verdicts;
}

static void send_bytes(struct client *netlink, const void *bytes, size_t size)
{
	if (mnl_socket_sendto(netlink->socket, bytes, size) < 0)
		give_up("cannot send %zu bytes: %m", size);
}

/* The header says one length, and the datagram has another. That need not be answered. */
static void send_misframed(struct client *netlink, struct nlmsghdr *request)
{
	size_t size = request->nlmsg_len;
	int error;

	if (one_in(2))
		size = 1 + random_below(size - 1);
	else
		request->nlmsg_len = one_in(2) ? random_below(NLMSG_HDRLEN) : size + 1 + random_below(1 << random_below(31));
	send_bytes(netlink, request, size);
	if (read_answers(netlink, &error))
		give_up("a part of a request was served");
}

/* Again and again, without reading in between: the answers may overflow the socket. */
static void send_repeatedly(struct client *netlink, const struct nlmsghdr *request)
{
	int error;

	for (u64 left = 2 + random_below(one_in(10) ? 40 : 3); left; left--)
		send_bytes(netlink, request, request->nlmsg_len);
	if (!read_answers(netlink, &error))
		give_up("none of the copies of request %u was answered", request->nlmsg_seq);
}

static int send_once(struct client *netlink, const struct nlmsghdr *request)
{
	unsigned int verdicts;
	int error;

	send_bytes(netlink, request, request->nlmsg_len);
	verdicts = read_answers(netlink, &error);
	if (verdicts != 1)
		give_up("request %u got %u verdicts", request->nlmsg_seq, verdicts);
	return error;
}

static void try_one(struct client *netlink, struct score *score)
{
	enum lockctl_cmd command = any_command();
	struct nlmsghdr *request = make_request(netlink, command);
	bool is_mangled = one_in(3);

	if (is_mangled)
		mangle(request);
	score->mangled += is_mangled;
	score->oversized += request->nlmsg_len > 32 << 10;
	if (one_in(30)) {
		send_misframed(netlink, request);
		score->misframed++;
	} else if (one_in(50)) {
		send_repeatedly(netlink, request);
		score->repeated++;
	} else if (send_once(netlink, request)) {
		score->refused[command]++;
	} else if (!is_mangled) {
		score->accepted[command]++;
	}
}

static bool is_thorough(const struct score *score)
{
	for_each_command(command)
		if (!score->accepted[command] || !score->refused[command])
			return false;
	return score->mangled && score->misframed && score->repeated && score->oversized;
}

static u64 sum(const u64 *by_command)
{
	u64 total = 0;

	for (int command = 1; command <= LAST_COMMAND; command++)
		total += by_command[command];
	return total;
}

static void reopen(struct client *netlink)
{
	client_close(netlink);
	must(client_open(netlink));
}

FIXTURE(requests) {};
FIXTURE_SETUP(requests) { guard_begin(); }
FIXTURE_TEARDOWN(requests) { guard_end(); }

STRESS(requests, of_any_form)
{
	const struct capture_config config = config_for(fixture_symbol("fixture_cells"), ALL_KEYS);
	const struct capture_config of_holds = config_for_holds();
	struct client links[NR_SOCKETS] = {};
	struct stress_client bystander, holds;
	struct score score = {};
	struct workers workers;
	u64 sent, made;

	addresses_init();
	client_start(&bystander, &config);
	/* With the lock functions hooked, a START_HOLDS with any addresses is served. */
	client_start(&holds, &of_holds);
	workers = workers_start(1, fire_waits);
	for (sent = 0; sent < scaled(REQUESTS) || !is_thorough(&score); sent++) {
		struct client *netlink = &pick(links);

		if (!netlink->socket || one_in(80))
			reopen(netlink);
		try_one(netlink, &score);
	}
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		client_close(&links[i]);
	made = workers_stop(&workers) * FIRED_WAITS;
	take_holds();
	client_finish(&holds);
	client_finish(&bystander);

	report("%llu requests: %llu mangled, %llu misframed, %llu repeated, %llu of over 32 KiB", sent,
	       score.mangled, score.misframed, score.repeated, score.oversized);
	report("%llu refused; %llu served, %llu of them starts", sum(score.refused),
	       sum(score.accepted), score.accepted[LOCKCTL_CMD_START]);
	EXPECT_LT(0, made);
	EXPECT_EQ(made, bystander.totals.waits);
	EXPECT_EQ(TAKEN_HOLDS, holds.totals.holds);
}

/* Any of the processes can get the answer. Returns how many this one has read. */
static u64 send_unordered(struct client *netlink, u64 count)
{
	u64 verdicts = 0;
	int error;

	while (count--) {
		struct nlmsghdr *request = make_request(netlink, any_command());

		send_bytes(netlink, request, request->nlmsg_len);
		verdicts += read_answers(netlink, &error);
	}
	return verdicts;
}

STRESS(requests, at_once_on_one_socket)
{
	const u64 each = 25;
	u64 *verdicts = share(sizeof(*verdicts)), answered = 0, sent;

	addresses_init();
	for (sent = 0; sent < scaled(SHARED_REQUESTS); sent += 2 * each) {
		const struct capture_config config = full_config(fixture_symbol("fixture_cells"));
		u64 seed = random_u64();
		struct client netlink;
		pid_t twin;

		must(client_open(&netlink));
		if (one_in(2))
			must(capture_start(&netlink, &config));
		/* Not in_child(), which closes sockets. */
		twin = fork();
		if (!twin) {
			random_seed(seed);
			*verdicts = send_unordered(&netlink, each);
			_exit(0);
		}
		answered += send_unordered(&netlink, each);
		/* Either of the two may be the one that ends the capture. */
		client_close(&netlink);
		ASSERT_EQ(0, exit_status(twin));
		answered += *verdicts;
	}
	report("%llu requests from two processes, %llu answers", sent, answered);
	EXPECT_EQ(sent, answered);
}

static bool can_read(struct client *netlink, u64 address)
{
	struct nlmsghdr *request = client_request(netlink, LOCKCTL_CMD_READ_CODE);
	int err;

	mnl_attr_put_u64(request, LOCKCTL_CODE_ADDRESS, address);
	mnl_attr_put_u32(request, LOCKCTL_CODE_SIZE, 1 + random_below(one_in(4) ? LOCKCTL_MAX_CODE : 64));
	err = client_send(netlink, request, NULL, NULL);
	if (err && err != -EFAULT)
		give_up("reading %#llx: %s", address, netlink->error_text);
	return !err;
}

/* The address is judged before the event, which no PMU has, so this starts nothing. */
static bool can_watch(struct client *netlink, u64 address)
{
	const struct capture_config config = {
		.sampling = { { { 999, PERF_TYPE_SOFTWARE } }, 1, .held = { { &address, 1 } } },
	};
	int err = capture_start(netlink, &config);

	if (err != -EFAULT && err != -EOPNOTSUPP)
		give_up("watching %#llx: %s", address, err ? netlink->error_text : "it started");
	return err == -EOPNOTSUPP;
}

static void add_wild_class(struct lock_set *choice)
{
	struct slab_matcher *class = append(&choice->classes);

	*class = class_of(one_in(2) ? "fixture_object" : "mm_struct");
	class->offset = random_below(NO_OFFSET) >> random_below(32);
	class->mmap_lock = one_in(2);
}

/* Have the timers and the sampler read @watched. Returns the timer samples. */
static u64 sample_lock(const struct u64_list *watched)
{
	struct capture_config config = config_for(wild_address(), ALL_KEYS);
	struct lock_set *delayed = &config.delays[config.nr_delays++].locks;
	struct stress_client client = {};
	u64 timer_samples = 0;
	int err;

	config_add_sampling(&config);
	config.sampling.held.addresses = *watched;
	config.trial = true;
	while (delayed->addresses.count < LOCKCTL_MAX_TRIAL_OWNERS) {
		u64 address = wild_address();

		if (!u64_list_has(&delayed->addresses, address))
			*append(&delayed->addresses) = address;
	}
	add_wild_class(&config.locks);
	add_wild_class(delayed);
	add_wild_class(&config.sampling.held);
	must(client_open(&client.netlink));
	err = capture_start(&client.netlink, &config);
	/* Memory of vmalloc() can have gone since. */
	if (err != -EFAULT)
		must(err);
	while (!err && timer_samples < 20) {
		timer_samples += client_set_delay(&client, LOCKCTL_SITE_OWNER, NSEC_PER_USEC).use[LOCKCTL_USE_LOOKS];
		fixture("objects 4 %llu %d", random_below(32) * 8, LOCKCTL_TYPE_WRITE);
		fixture("hammer mutex 1 20000");
	}
	if (!err && !client_finish(&client).sampling.holding.watched)
		give_up("no address was watched");
	client_close(&client.netlink);
	return timer_samples;
}

STRESS(requests, with_wild_addresses)
{
	u64 tried, readable = 0, watchable = 0, timer_samples = 0;
	struct u64_list watched = {};
	struct client netlink;

	addresses_init();
	must(client_open(&netlink));
	for (tried = 0; tried < scaled(ADDRESSES) || !readable || !timer_samples; tried++) {
		u64 address = wild_address();

		readable += can_read(&netlink, address);
		if (!can_watch(&netlink, address))
			continue;
		watchable++;
		*append(&watched) = address;
		if (watched.count == LOCKCTL_MAX_WATCHED / 4) {
			timer_samples += sample_lock(&watched);
			watched = (struct u64_list){};
		}
	}
	client_close(&netlink);
	report("%llu addresses: %llu could be read, and %llu watched through %llu timer samples", tried,
	       readable, watchable, timer_samples);
	EXPECT_GT(tried, readable);
	EXPECT_GT(tried, watchable);
}

TEST_HARNESS_MAIN
