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
#define DEFINE_PEEK(type)					\
static __always_inline type peek_##type(const void *from)	\
{								\
	type value;						\
								\
	if (!is_in_linear_map(from))				\
		return 0;					\
	__get_kernel_nofault(&value, from, type, fault);	\
	return value;						\
fault:								\
	return 0;						\
}

DEFINE_PEEK(u8)
DEFINE_PEEK(u16)
DEFINE_PEEK(u32)
DEFINE_PEEK(u64)

static __always_inline u64 peek_sized(const void *from, size_t size)
{
	return size == sizeof(u8) ? peek_u8(from) : size == sizeof(u16) ? peek_u16(from) :
	       size == sizeof(u32) ? peek_u32(from) : peek_u64(from);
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
		to[i] = peek_u8(from + i);
}

#endif
