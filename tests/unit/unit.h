/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UNIT_H
#define UNIT_H

#include <sanitizer/lsan_interface.h>

#include "harness.h"

/* The harness leaves with _exit(), which would skip LeakSanitizer's own check. */
#define UNIT(name)								\
	static void name##_body(struct __test_metadata *_metadata);		\
	TEST(name)								\
	{									\
		name##_body(_metadata);						\
		EXPECT_EQ(0, __lsan_do_recoverable_leak_check());		\
	}									\
	static __attribute__((__noinline__)) void name##_body(struct __test_metadata *_metadata)

/* Compare a string that the expression allocates. */
#define EXPECT_NEW_STRING(expected, expression) do {				\
	char *seen_ __autofree = (expression);					\
										\
	EXPECT_STREQ(expected, seen_ ?: "(null)");				\
} while (0)

#endif
