/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings as files, in the format of docs/recordings.md. The path "-" is a standard stream. */
#ifndef RECORDING_STORE_H
#define RECORDING_STORE_H

#include <stdio.h>

#include "base/error.h"
#include "recording/recording.h"

#define RECORDING_VERSION	1
#define DEFAULT_RECORDING	"lockctl.data"

/* Fill the empty @recording, which needs recording_deinit() even after a failure. */
int recording_load(struct recording *recording, const char *path, struct error *err);

/* Fails now if recording_save() would for a bad path, so that no measurement is wasted. */
int recording_check_destination(const char *path, struct error *err);

/* Whatever was at @path stays whole unless this succeeds. */
int recording_save(const struct recording *recording, const char *path, struct error *err);

/* The same on streams. @name is for messages, and the caller checks @out for errors. */
int recording_read(struct recording *recording, FILE *in, const char *name, struct error *err);
void recording_write(const struct recording *recording, FILE *out);

#endif
