// SPDX-License-Identifier: GPL-2.0-only
#include "experiment/capture.h"
#include "lock/contents.h"
#include "util/clock.h"

#define RENEWAL_NS	(LOCKCTL_LEASE_MS * NSEC_PER_MSEC / 4)

int trial_capture_init(struct trial_capture *capture, const char *lock, struct measurement *measurement,
		       struct error *err)
{
	int ret = select_locks(&measurement->catalog, lock, &capture->locks, err);

	select_inside_variable(&measurement->catalog, lock, &capture->locks, &capture->locks.addresses);
	if (!ret && lock_set_bytes(&capture->locks) > MAX_LOCK_SET_BYTES)
		ret = fail(err, "'%s' selects too many locks for one capture", lock);
	if (ret)
		trial_capture_deinit(capture);
	else
		capture->trial.lock = xstrdup(lock);
	return ret;
}

void trial_capture_deinit(struct trial_capture *capture)
{
	client_close(&capture->client);
	lock_set_deinit(&capture->locks);
	trial_deinit(&capture->trial);
	*capture = (struct trial_capture){};
}

int trial_capture_open(struct trial_capture *capture, struct measurement *measurement,
		       const struct u64_list *lock_functions, struct error *err)
{
	struct capture_config config = measure_config_target(measurement->config);
	int ret = 0;

	config.no_waits = true;
	config.delays[config.nr_delays++].locks = capture->locks;
	config.trial = true;
	if (capture->trial.projection.acquired)
		config.holds = (struct capture_holds){ *lock_functions, .no_ceilings = true, .delays = true };
	rwsem_slow_path_ranges(&measurement->symbols.table, &config.trial_slow_paths);
	if (config.trial_slow_paths.count > LOCKCTL_MAX_RANGES)
		ret = fail(err, "this kernel has too many rwsem slow-path functions for one capture");
	else if (client_open(&capture->client) ||
		 ksyms_start_capture(&measurement->ksyms, &capture->client, &config) ||
		 measure_read_sources(measurement, &capture->client))
		ret = fail(err, "cannot start the capture for '%s': %s", capture->trial.lock,
			   capture->client.error_text);
	free(config.trial_slow_paths.items);
	return ret;
}

void trial_capture_close(struct trial_capture *capture, struct measurement *measurement)
{
	/* Only the stop shows whether another tracer has bypassed a hook. */
	if (capture->client.socket && !capture_stop(&capture->client))
		measure_read_sources(measurement, &capture->client);
	client_close(&capture->client);
}

static void add_stats(struct trial_stats *sums, const struct trial_stats *more)
{
	for (size_t i = 0; i < ARRAY_SIZE(sums->use); i++)
		sums->use[i] += more->use[i];
	for (size_t i = 0; i < ARRAY_SIZE(sums->tasks); i++)
		sums->tasks[i] |= more->tasks[i];
	for (size_t i = 0; i < ARRAY_SIZE(sums->spread); i++)
		sums->spread[i] += more->spread[i];
}

int trial_capture_set_delay(struct trial_capture *capture, const struct delay_setting *setting,
			    struct trial_stats *stats)
{
	struct trial_stats delta;
	int ret = capture_set_delay(&capture->client, setting, &delta);

	capture->renewed_ns = monotonic_ns();
	capture->trial.types |= delta.types;
	capture->watched = setting->forget ? 0 : delta.watched;
	if (stats)
		add_stats(stats, &delta);
	return ret;
}

struct delay_setting trial_capture_setting_of(const struct trial_capture *capture, const struct level *level)
{
	static const enum lockctl_site sites[] = {
		[METHOD_END] = LOCKCTL_SITE_END,
		[METHOD_TIMER] = LOCKCTL_SITE_OWNER,
		[METHOD_RELEASE] = LOCKCTL_SITE_RELEASE,
	};

	return (struct delay_setting){ sites[capture->trial.method], level->pause_ns, level->placebo };
}

int trial_capture_renew_lease(struct trial_capture *capture)
{
	u64 now = monotonic_ns();

	if (now - capture->renewed_ns < RENEWAL_NS)
		return 0;
	capture->renewed_ns = now;
	return capture_renew(&capture->client);
}
