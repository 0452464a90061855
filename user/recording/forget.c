// SPDX-License-Identifier: GPL-2.0-only
#include "recording/forget.h"

void recording_forget_rows(struct recording *recording)
{
	struct set *const sets[] = {
		&recording->rows, &recording->sightings, &recording->locks, &recording->cgroups,
	};

	for (size_t i = 0; i < recording->locks.count; i++)
		lock_names_reset(&((struct lock *)recording->locks.items[i])->names);
	for (size_t i = 0; i < recording->cgroups.count; i++)
		free(((struct place *)recording->cgroups.items[i])->label);
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		set_deinit(sets[i]);
		*sets[i] = (struct set){};
	}
}
