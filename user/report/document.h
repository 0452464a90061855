/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole recording as one JSON object, made of what the other commands print. */
#ifndef REPORT_DOCUMENT_H
#define REPORT_DOCUMENT_H

#include "base/jsonout.h"
#include "report/digest.h"

/* Each table has at most @entries rows, and tells how many it would have had. */
struct json_object *document_of(const struct digest *digest, size_t entries);

#endif
