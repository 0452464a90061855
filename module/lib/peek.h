/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads through pointers that may be stale, or no pointers at all. Only the linear map is read, so
 * no device is. Whatever cannot be read is 0. Any context, with page faults disabled.
 */
#ifndef LOCKCTL_LIB_PEEK_H
#define LOCKCTL_LIB_PEEK_H

#include <linux/kasan.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

static __always_inline bool is_in_linear_map(const void *pointer)
{
	return (unsigned long)kasan_reset_tag(pointer) - PAGE_OFFSET <
	       (unsigned long)high_memory - PAGE_OFFSET;
}

/* Inline, since a call of copy_from_kernel_nofault() costs a fifth as much as a whole wait. */
static __always_inline u64 peek_sized(const void *from, size_t size)
{
	u64 quad = 0;
	u32 word = 0;
	u16 half = 0;
	u8 byte = 0;

	if (!is_in_linear_map(from))
		return 0;
	if (size == sizeof(byte))
		__get_kernel_nofault(&byte, from, u8, fault);
	else if (size == sizeof(half))
		__get_kernel_nofault(&half, from, u16, fault);
	else if (size == sizeof(word))
		__get_kernel_nofault(&word, from, u32, fault);
	else
		__get_kernel_nofault(&quad, from, u64, fault);
	return quad | word | half | byte;
fault:
	return 0;
}

static __always_inline u64 peek_u64(const void *from)
{
	return peek_sized(from, sizeof(u64));
}

#define peek_number(member)	peek_sized(&(member), sizeof(member))
#define peek_pointer(member)	((void *)peek_u64(&(member)))

static inline bool peek_bytes(void *to, const void *from, size_t size)
{
	return is_in_linear_map(from) && !copy_from_kernel_nofault(to, from, size);
}

/* Fills the zeroed @to, and leaves it terminated. */
static inline void peek_string(char *to, const char *from, size_t size)
{
	size_t i;

	for (i = 0; i + 1 < size && (!i || to[i - 1]); i++)
		to[i] = peek_number(from[i]);
}

#endif
