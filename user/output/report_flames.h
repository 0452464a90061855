/* SPDX-License-Identifier: GPL-2.0-only */
/* The data of the page's flame graphs. Each is a Stacks of page/data.js. */
#ifndef OUTPUT_REPORT_FLAMES_H
#define OUTPUT_REPORT_FLAMES_H

#include "query/diff.h"
#include "util/jsonout.h"

/* Adds "wait_stacks" and "cpu_stacks", and "owner_stacks" if any owner is known. */
void add_recording_flames(struct json_object *root, const struct recording *recording);

/* Adds "wait_stacks" and "cpu_stacks", as far as @diff compares those. */
void add_diff_flames(struct json_object *root, const struct diff *diff);

#endif
