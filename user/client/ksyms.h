/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the kernel's symbols current during a measurement, and names the drained addresses.
 * lockctl.ko reports each module that is loaded or unloaded, with its symbols, and perf's side-band
 * records report generated code. So kallsyms need not be read again for either.
 */
#ifndef CLIENT_KSYMS_H
#define CLIENT_KSYMS_H

#include "client/capture.h"
#include "usym/sideband.h"

/* Closed when zeroed, and then nothing is named. */
struct ksyms {
	struct client client;
	struct sideband sideband;
	struct symbols *symbols;
	struct catalog *catalog;
	bool marks_helpers;		/* in frames; the user of this sets it */
	bool follows_generated;		/* @sideband is open */
	bool knows_generated;		/* including code that is older than the records */
	bool checked_cpus;		/* during this drain */
	u64 next_read_ns;		/* kallsyms is not read again before this */
};

/*
 * Call this before loading symbols, so that no change is missed. Stacks and samples need
 * @with_code.
 */
int ksyms_open(struct ksyms *ksyms, bool with_code, struct error *err);
void ksyms_start(struct ksyms *ksyms, struct symbols *symbols, struct catalog *catalog);
void ksyms_close(struct ksyms *ksyms);

/* Apply the changes so far. This invalidates locations, but their DSOs last until the next drain. */
void ksyms_update(struct ksyms *ksyms);

/* The same, after freeing old maps. Call this once for each drain, after fetching its rows. */
void ksyms_next_drain(struct ksyms *ksyms);

/* capture_start(), with selected locks in reloaded modules moved to their current addresses. */
int ksyms_start_capture(struct ksyms *ksyms, struct client *client, const struct capture_config *config);

/* The symbol is NULL unless @address was in a function at that time. May call ksyms_update(). */
struct location ksyms_text_at(struct ksyms *ksyms, u64 address, struct use_time when);

/* Find or add a frame or a lock. One that can be unloaded is named at once, and gets a generation. */
const struct named_addr *ksyms_frame(struct ksyms *ksyms, struct recording *recording, u64 return_address,
				     struct use_time when);
struct lock *ksyms_lock(struct ksyms *ksyms, struct recording *recording,
			struct lock_identity *identity, struct use_time when);

/* A new string: "function+0x1f". */
char *frame_label(const struct symbol *function, u64 return_address);

/* A new string of hex digits, or NULL. @module is NULL for the kernel's image. */
char *running_build_id(const char *module);

#endif
