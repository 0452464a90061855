/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures of a line: what -F shows, -k sorts by, and JSON uses as keys. */
#ifndef QUERY_FIELDS_H
#define QUERY_FIELDS_H

#include "base/error.h"
#include "recording/recording.h"

struct tally {
	struct sums ended;
	struct sums open;
	u64 in_interrupt;
};

void tally_add_row(struct tally *tally, const struct row *row);

struct field {
	const char *name;
	const char *heading;
	int width;
	bool is_time;
	u64 (*value)(const struct tally *tally);
};

enum field_id {
	FIELD_CONTENDED,
	FIELD_WAIT_TOTAL,
	FIELD_WAIT_MAX,
	FIELD_WAIT_MIN,
	FIELD_AVG_WAIT,
	NR_FIELDS,
};

extern const struct field fields[NR_FIELDS];

int field_find(const char *name, const struct field **field, struct error *err);

/* Fields in the order in which they are shown. */
struct columns {
	const struct field *items[NR_FIELDS];
	size_t count;
};

/* Unless it is there already. */
void columns_add(struct columns *columns, const struct field *field);

#endif
