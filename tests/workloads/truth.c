// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: truth [-s SECONDS] [-e EPOCH_MS] KNOB PROGRESS BASE VALUE...
 *
 * Measures how much faster a running workload is with each VALUE in the file KNOB than with
 * BASE, which it leaves there. PROGRESS holds a growing decimal number. Takes at most 8 seconds
 * in epochs of 50 ms by default, and prints JSON with 95% intervals. It stops sooner once that of
 * the first VALUE is tight.
 *
 *	{"rounds": 40, "rate": 9876.5, "speedups": [{"value": "90", "speedup": 1.1, "low": ...
 *
 * A round has one epoch for each value, in a new order, so that drift in the machine's speed
 * favours none. It shares no code with lockctl, which it is there to check.
 */
#include <math.h>
#include <sched.h>
#include <string.h>

#include "measure.h"

#define USAGE		"usage: truth [-s SECONDS] [-e EPOCH_MS] KNOB PROGRESS BASE VALUE..."
#define MAX_VALUES	16
#define MIN_ROUNDS	4
#define ROUNDS_PER_CHECK	50
#define TIGHT_MARGIN	0.01
/* Of each epoch: the queue takes a moment to find its new length. */
#define SETTLING_SHARE	0.1

struct config {
	const char *knob, *progress;
	char **values;			/* the base comes first */
	unsigned int nr_values, rounds;
	double epoch;
};

struct round {
	double rates[MAX_VALUES];
};

static void parse_config(struct config *config, int argc, char **argv)
{
	double seconds = 8, epoch_ms = 50;
	int option;

	while ((option = getopt(argc, argv, "+s:e:")) != -1) {
		if (option == 's')
			seconds = parse_number(optarg, 1e-3, 3600);
		else if (option == 'e')
			epoch_ms = parse_number(optarg, 1, 1e4);
		else
			errx(2, USAGE);
	}
	if (argc - optind < 4 || argc - optind > 2 + MAX_VALUES)
		errx(2, USAGE);
	config->knob = argv[optind];
	config->progress = argv[optind + 1];
	config->values = argv + optind + 2;
	config->nr_values = argc - optind - 2;
	config->epoch = epoch_ms / 1e3;
	config->rounds = fmax(round(seconds / config->epoch / config->nr_values), MIN_ROUNDS);
}

static void set_knob(const struct config *config, unsigned int index)
{
	const char *value = config->values[index];
	int fd = open_file(config->knob, O_WRONLY);

	if (write(fd, value, strlen(value)) < 0)
		err(1, "cannot write '%s' to %s", value, config->knob);
	close(fd);
}

static unsigned long long progress_after(const struct config *config, double seconds)
{
	struct timespec time = to_timespec(seconds);

	nanosleep(&time, NULL);
	return read_counter(config->progress);
}

static double measure_epoch(const struct config *config, unsigned int index)
{
	unsigned long long before, after;
	double start;

	set_knob(config, index);
	before = progress_after(config, config->epoch * SETTLING_SHARE);
	start = seconds_now();
	after = progress_after(config, config->epoch * (1 - SETTLING_SHARE));
	return (after - before) / (seconds_now() - start);
}

static void measure_round(const struct config *config, struct round *round)
{
	unsigned int order[MAX_VALUES] = {};

	for (unsigned int i = 0; i < config->nr_values; i++) {
		unsigned int other = lrand48() % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (unsigned int i = 0; i < config->nr_values; i++)
		round->rates[order[i]] = measure_epoch(config, order[i]);
}

static double mean_rate(const struct config *config, const struct round *rounds, unsigned int index)
{
	double sum = 0;

	for (unsigned int i = 0; i < config->rounds; i++)
		sum += rounds[i].rates[index];
	return sum / config->rounds;
}

/* Student's t at 97.5%, within 3% from three degrees of freedom on. */
static double t_quantile(double freedom)
{
	return 1.96 + 2.37 / freedom + 3.2 / (freedom * freedom);
}

static double speedup_of(const struct config *config, const struct round *rounds, unsigned int index)
{
	return mean_rate(config, rounds, index) / mean_rate(config, rounds, 0);
}

/* The error comes from pairs within a round, which share the machine's mood. */
static double margin_of(const struct config *config, const struct round *rounds, unsigned int index)
{
	double ratio = speedup_of(config, rounds, index), squares = 0, freedom = config->rounds - 1;

	for (unsigned int i = 0; i < config->rounds; i++)
		squares += pow(rounds[i].rates[index] - ratio * rounds[i].rates[0], 2);
	return t_quantile(freedom) * sqrt(squares / freedom / config->rounds) / mean_rate(config, rounds, 0);
}

static void print_speedup(const struct config *config, const struct round *rounds, unsigned int index)
{
	double ratio = speedup_of(config, rounds, index), margin = margin_of(config, rounds, index);

	printf("%s{\"value\": \"%s\", \"speedup\": %.4f, \"low\": %.4f, \"high\": %.4f}",
	       index > 1 ? ", " : "", config->values[index], ratio, ratio - margin, ratio + margin);
}

static void measure_rounds(struct config *config, struct round *rounds)
{
	unsigned int most = config->rounds;

	for (config->rounds = 0; config->rounds < most;) {
		measure_round(config, &rounds[config->rounds++]);
		if (!(config->rounds % ROUNDS_PER_CHECK) && margin_of(config, rounds, 1) < TIGHT_MARGIN)
			return;
	}
}

static void print_result(const struct config *config, const struct round *rounds)
{
	double base = mean_rate(config, rounds, 0);

	if (!base)
		errx(1, "%s does not grow; is the workload running?", config->progress);
	printf("{\"rounds\": %u, \"rate\": %.1f, \"speedups\": [", config->rounds, base);
	for (unsigned int i = 1; i < config->nr_values; i++)
		print_speedup(config, rounds, i);
	puts("]}");
}

int main(int argc, char **argv)
{
	const struct sched_param lowest = { .sched_priority = 1 };
	struct round *rounds;
	struct config config;

	parse_config(&config, argc, argv);
	rounds = calloc(config.rounds, sizeof(*rounds));
	if (!rounds)
		err(1, "calloc");
	/* Behind a crowd of busy threads, epochs would end late. */
	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		err(1, "cannot run as SCHED_FIFO");
	srand48(seconds_now() * 1e6);
	measure_rounds(&config, rounds);
	set_knob(&config, 0);
	print_result(&config, rounds);
	free(rounds);
	return 0;
}
