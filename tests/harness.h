/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's test harness, as the unit tests and the guest tests use it. */
#ifndef HARNESS_H
#define HARNESS_H

#include <kselftest_harness.h>

/* Emulating KASAN on more CPUs than the host has is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

#define EXPECT_HAS(text, part) \
	EXPECT_TRUE(strstr(text, part)) TH_LOG("missing: %s", part)
#define EXPECT_LACKS(text, part) \
	EXPECT_FALSE(strstr(text, part)) TH_LOG("unwanted: %s", part)

#endif
