/* SPDX-License-Identifier: GPL-2.0-only */
/* Basic types and macros, under the kernel's names. */
#ifndef UTIL_TYPES_H
#define UTIL_TYPES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __s64 s64;
typedef __u32 u32;
typedef __u64 u64;

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif
#define BIT_ULL(n)		(1ULL << (n))

#ifndef __printf
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#endif
#define __cleanup(function)	__attribute__((__cleanup__(function)))

#define NSEC_PER_USEC		1000ULL
#define NSEC_PER_MSEC		1000000ULL
#define NSEC_PER_SEC		1000000000ULL

static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* An order that differs from run to run: for sets, not for output. */
static inline int compare_pointers(const void *a, const void *b)
{
	return compare_u64((unsigned long)a, (unsigned long)b);
}

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* @value * @times / @over without overflow, rounded down; 0 if @over is. */
static inline u64 scale_u64(u64 value, u64 times, u64 over)
{
	return over ? (u64)((__uint128_t)value * times / over) : 0;
}

#endif
