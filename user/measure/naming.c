// SPDX-License-Identifier: GPL-2.0-only
#include "measure/naming.h"
#include "symbols/lockname.h"

static char *name_frame(const struct symbols *symbols, u64 return_address)
{
	u64 offset;
	/* A call can be the last instruction of its function. */
	const struct symbol *symbol = symbols_at(symbols, return_address - 1, &offset);

	if (!symbol || symbol->kind != SYMBOL_TEXT)
		return NULL;
	return xasprintf("%s+%#llx", symbol->name, offset + 1);
}

static void name_places(struct set *places, const struct symbols *symbols,
			char *(*name)(const struct symbols *symbols, u64 address))
{
	for (size_t i = 0; i < places->count; i++) {
		struct place *place = places->items[i];

		place->label = name(symbols, place->address);
	}
}

void name_recording(struct recording *recording, struct symbols *symbols)
{
	symbols_refresh(symbols);
	name_places(&recording->frames, symbols, name_frame);
	name_places(&recording->locks, symbols, lockname_of);
}
