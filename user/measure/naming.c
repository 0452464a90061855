// SPDX-License-Identifier: GPL-2.0-only
#include "locks/describe.h"
#include "measure/naming.h"

static char *name_frame(const struct symbols *symbols, u64 return_address)
{
	u64 offset;
	/* A call can be the last instruction of its function. */
	const struct symbol *symbol = symbols_at(symbols, return_address - 1, &offset);

	if (!symbol || symbol->kind != SYMBOL_TEXT)
		return NULL;
	return xasprintf("%s+%#llx", symbol->name, offset + 1);
}

void name_recording(struct recording *recording, struct symbols *symbols, struct catalog *catalog)
{
	symbols_refresh(symbols);
	for (size_t i = 0; i < recording->frames.count; i++) {
		struct place *frame = recording->frames.items[i];

		frame->label = frame->label ?: name_frame(symbols, frame->address);
	}
	describe_locks(catalog, recording);
}
