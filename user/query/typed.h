/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up a lock that a user has typed in recordings. */
#ifndef QUERY_TYPED_H
#define QUERY_TYPED_H

#include "recording/recording.h"
#include "util/spelling.h"

/* As respell_lock(), with the names of both recordings. @other may be NULL. */
int respell_in_recordings(const struct recording *recording, const struct recording *other, const char *typed,
			  struct spelling *spelling, struct error *err);

#endif
