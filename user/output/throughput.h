/* SPDX-License-Identifier: GPL-2.0-only */
/* The change in throughput between two recordings, in words and as JSON. */
#ifndef OUTPUT_THROUGHPUT_H
#define OUTPUT_THROUGHPUT_H

#include "query/throughput.h"
#include "util/jsonout.h"
#include "util/units.h"

/* A time with its unit, or a bare metric or rate. */
struct short_text throughput_figure_text(enum metric_kind kind, double figure);

/* A new, unescaped string that can follow "throughput: ", also if that is not known. */
char *describe_throughput(const struct throughput *throughput);

/* A sentence on what the figures cannot show, or NULL. */
const char *throughput_caveat(const struct throughput *throughput);

/* Adds "throughput", or else "no_throughput" with the reason. */
void add_throughput(struct json_object *parent, const struct throughput *throughput);

#endif
