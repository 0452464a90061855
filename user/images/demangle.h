/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IMAGES_DEMANGLE_H
#define IMAGES_DEMANGLE_H

#include <stddef.h>

#define MAX_DEMANGLED	65536

/*
 * A new string: @name as C++ source spells it, if that takes at most MAX_DEMANGLED bytes, or else
 * unchanged. A suffix such as "@plt" is kept.
 */
char *demangle(const char *name);

/* In no header of the C++ runtime. It allocates nothing, and so can be left at any time. */
int __gcclibcxx_demangle_callback(const char *name, void (*put)(const char *, size_t, void *),
				  void *data);

#endif
