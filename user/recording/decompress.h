/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a stream that is compressed with gzip, xz or zstd. */
#ifndef RECORDING_DECOMPRESS_H
#define RECORDING_DECOMPRESS_H

#include <stdio.h>

struct decompressor;

/* @head is what has been read of @in so far. Returns NULL if that is of none of the formats. */
struct decompressor *decompressor_new(FILE *in, const char *head, size_t size);
void decompressor_free(struct decompressor *decompressor);

/*
 * As fread(). A stream that is cut off just ends. If it cannot be decoded, @fault is set to a
 * static sentence.
 */
size_t decompressor_read(struct decompressor *decompressor, void *to, size_t size, const char **fault);

#endif
