// SPDX-License-Identifier: GPL-2.0-only
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "recording/decompress.h"
#include "util/memory.h"

/* Enough for "xz -9", and what zstd allows by default. */
#define MAX_WINDOW_BYTES	(128UL << 20)

#define GZIP_WINDOW_BITS	(16 + MAX_WBITS)

struct bytes {
	u8 *next;
	size_t left;
};

struct decompressor {
	const struct codec *codec;
	FILE *in;
	struct bytes input;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
	size_t capacity;
	u8 buffer[];
};

/* @decode advances the input and @output. It returns false if the data are bad. */
struct codec {
	const char *magic;
	const char *fault;
	bool (*init)(struct decompressor *decompressor);
	bool (*decode)(struct decompressor *decompressor, struct bytes *output);
};

static void advance(struct bytes *bytes, size_t used)
{
	bytes->next += used;
	bytes->left -= used;
}

static bool init_gzip(struct decompressor *decompressor)
{
	return inflateInit2(&decompressor->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static bool decode_gzip(struct decompressor *decompressor, struct bytes *output)
{
	z_stream *stream = &decompressor->gzip;
	int ret;

	stream->next_in = decompressor->input.next;
	stream->avail_in = decompressor->input.left;
	stream->next_out = output->next;
	stream->avail_out = output->left;
	ret = inflate(stream, Z_NO_FLUSH);
	decompressor->input = (struct bytes){ stream->next_in, stream->avail_in };
	*output = (struct bytes){ stream->next_out, stream->avail_out };
	/* Another member may follow. */
	if (ret == Z_STREAM_END)
		ret = inflateReset(stream);
	return ret == Z_OK || ret == Z_BUF_ERROR;
}

static bool init_xz(struct decompressor *decompressor)
{
	return lzma_stream_decoder(&decompressor->xz, MAX_WINDOW_BYTES, LZMA_CONCATENATED) == LZMA_OK;
}

static bool decode_xz(struct decompressor *decompressor, struct bytes *output)
{
	lzma_stream *stream = &decompressor->xz;
	lzma_ret ret;

	stream->next_in = decompressor->input.next;
	stream->avail_in = decompressor->input.left;
	stream->next_out = output->next;
	stream->avail_out = output->left;
	ret = lzma_code(stream, LZMA_RUN);
	advance(&decompressor->input, decompressor->input.left - stream->avail_in);
	advance(output, output->left - stream->avail_out);
	return ret == LZMA_OK || ret == LZMA_BUF_ERROR;
}

static bool init_zstd(struct decompressor *decompressor)
{
	decompressor->zstd = ZSTD_createDCtx();
	return decompressor->zstd;
}

static bool decode_zstd(struct decompressor *decompressor, struct bytes *output)
{
	ZSTD_inBuffer from = { decompressor->input.next, decompressor->input.left };
	ZSTD_outBuffer to = { output->next, output->left };
	size_t ret = ZSTD_decompressStream(decompressor->zstd, &to, &from);

	advance(&decompressor->input, from.pos);
	advance(output, to.pos);
	return !ZSTD_isError(ret);
}

#define OR_WINDOW	", or need a window of over 128 MiB"

static const struct codec codecs[] = {
	{ "\x1f\x8b", "its gzip data are corrupt", init_gzip, decode_gzip },
	{ "\xfd\x37zXZ", "its xz data are corrupt" OR_WINDOW, init_xz, decode_xz },
	{ "\x28\xb5\x2f\xfd", "its zstd data are corrupt" OR_WINDOW, init_zstd, decode_zstd },
	/* pzstd starts with a skippable frame. */
	{ "\x50\x2a\x4d\x18", "its zstd data are corrupt" OR_WINDOW, init_zstd, decode_zstd },
};

struct decompressor *decompressor_new(FILE *in, const char *head, size_t size)
{
	for (const struct codec *codec = codecs; codec < codecs + ARRAY_SIZE(codecs); codec++) {
		struct decompressor *decompressor;

		if (size < strlen(codec->magic) || memcmp(head, codec->magic, strlen(codec->magic)) != 0)
			continue;
		decompressor = xzalloc(sizeof(*decompressor) + size);
		decompressor->codec = codec;
		decompressor->in = in;
		decompressor->input = (struct bytes){ memcpy(decompressor->buffer, head, size), size };
		decompressor->capacity = size;
		return check_alloc(codec->init(decompressor) ? decompressor : NULL);
	}
	return NULL;
}

/* Each library accepts a stream that is all zero. */
void decompressor_free(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	inflateEnd(&decompressor->gzip);
	lzma_end(&decompressor->xz);
	ZSTD_freeDCtx(decompressor->zstd);
	free(decompressor);
}

size_t decompressor_read(struct decompressor *decompressor, void *to, size_t size, const char **fault)
{
	struct bytes output = { to, size }, *input = &decompressor->input;

	while (output.left) {
		size_t before;

		if (!input->left)
			*input = (struct bytes){
				decompressor->buffer,
				fread(decompressor->buffer, 1, decompressor->capacity, decompressor->in),
			};
		before = input->left + output.left;
		if (!decompressor->codec->decode(decompressor, &output))
			*fault = decompressor->codec->fault;
		if (*fault || input->left + output.left == before)
			break;
	}
	return size - output.left;
}
