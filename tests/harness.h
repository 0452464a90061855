/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's test harness, as the unit tests and the guest tests use it. */
#ifndef HARNESS_H
#define HARNESS_H

#include <kselftest_harness.h>
#include <stdbool.h>

/* Emulating KASAN on more CPUs than the host has is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

/* A variant on one line. */
#define VARIANT(fixture, name, ...)	FIXTURE_VARIANT_ADD(fixture, name) { __VA_ARGS__ }

#define EXPECT_HAS(text, part)		EXPECT_PRESENCE(true, text, part)
#define EXPECT_LACKS(text, part)	EXPECT_PRESENCE(false, text, part)

#define EXPECT_PRESENCE(present, text, part) do {				\
	const char *part_ = (part);						\
										\
	EXPECT_EQ(present, !!strstr(text, part_))				\
		TH_LOG("looked for: %s", part_);				\
} while (0)

#endif
