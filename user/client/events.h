/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's samples, counters and code. Requests return as client_send() does. */
#ifndef CLIENT_EVENTS_H
#define CLIENT_EVENTS_H

#include "client/netlink.h"
#include "events/counts.h"
#include "recording/recording.h"

/* As enum lockctl_sample_attr: a row whose addresses have no names yet. */
struct raw_sample {
	struct sample_key key;		/* without its pointers */
	struct sample_sums sums;
	u64 address;
	u64 first_ns;
	u64 last_ns;
	u64 cgroup;
	struct u64_list kernel_callers;
	struct u64_list user_callers;
	u64 user_link;			/* 0 if there is none */
	struct lock_identity lock;	/* if the key has a spin_type */
	bool in_user;
	bool catch_all;
};

struct raw_sample_list {
	struct raw_sample *items;
	size_t count;
};

/* @attrs are of enum lockctl_row_attr. */
struct lock_identity lock_identity_read(const struct nlattr **attrs, u32 type);

void raw_sample_read(struct raw_sample *sample, const struct nlattr *nest);
void raw_sample_list_deinit(struct raw_sample_list *samples);

/* From the attribute LOCKCTL_STATUS_TALLIES. */
void sampling_read_counters(struct sampling *sampling, const struct nlattr *attr);

/* Update @counts, whose events are those of the config, in order. */
int capture_read_counters(struct client *client, struct counts *counts);

/* Set only the errors and failed CPUs of @counts. */
int capture_get_counter_status(struct client *client, struct counts *counts);

/* Fill the empty @code with kernel text from @address, up to the first unreadable page. */
void module_read_code(struct client *client, u64 address, u64 size, struct byte_list *code);

#endif
