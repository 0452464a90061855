// SPDX-License-Identifier: GPL-2.0-only
#include "locks/describe.h"
#include "measure/naming.h"

static char *name_frame(struct symbols *symbols, u64 return_address)
{
	/* A call can be the last instruction of its function. */
	u64 address = return_address - 1, offset;
	const struct symbol *symbol = symbols_at(symbols, address, &offset);

	if (!symbol || symbol->kind != SYMBOL_TEXT) {
		symbols_add_generated(symbols);
		symbol = symbols_at(symbols, address, &offset);
	}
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
