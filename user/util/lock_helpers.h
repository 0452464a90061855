/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lock helper is a kernel function that takes a lock for its caller and returns with it held,
 * such as task_rq_lock(). The critical section is the caller's, so that is who wanted the lock.
 */
#ifndef UTIL_LOCK_HELPERS_H
#define UTIL_LOCK_HELPERS_H

#include "util/types.h"

/* @function may have a compiler's suffix, such as ".isra.0". */
bool is_lock_helper(const char *function);

#endif
