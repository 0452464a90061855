// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "query/filter.h"
#include "query/typed.h"
#include "util/names.h"

struct recorded_names {
	const struct recording *recordings[2];	/* the second may be NULL */
	struct string_list asked;		/* what they were made with, whether or not it had waits */
};

static bool recordings_have(void *data, const char *name)
{
	const struct recorded_names *recorded = data;

	for (size_t i = 0; i < ARRAY_SIZE(recorded->recordings); i++)
		if (recorded->recordings[i] && recording_may_have_lock(recorded->recordings[i], name))
			return true;
	return string_list_has(&recorded->asked, name);
}

static void add_member(const char *name, const char *structure, struct string_list *members)
{
	size_t length;

	if (!name)
		return;
	name += *name == *POSSIBLE_ALIAS;
	length = strcspn(name, ".&:+/");
	if (name[length] != '.' || source_name_length(name, strcspn(name, "+/#")) == length ||
	    (structure && (strlen(structure) != length || strncmp(name, structure, length) != 0)))
		return;
	if (!string_list_has(members, name))
		*append(members) = xstrdup(name);
}

static void add_members(const struct lock_names *names, const char *structure, struct string_list *members)
{
	add_member(names->label, structure, members);
	add_member(names->class, structure, members);
	for (size_t i = 0; i < names->aliases.count; i++)
		add_member(names->aliases.items[i], structure, members);
}

static void recordings_list(void *data, const char *structure, const char *field, struct string_list *names)
{
	const struct recorded_names *recorded = data;

	for (size_t i = 0; i < ARRAY_SIZE(recorded->recordings); i++)
		for (size_t j = 0; recorded->recordings[i] && j < recorded->recordings[i]->locks.count; j++)
			add_members(&((const struct lock *)recorded->recordings[i]->locks.items[j])->names, structure, names);
	for (size_t i = 0; i < recorded->asked.count; i++)
		add_member(recorded->asked.items[i], structure, names);
}

static void add_variable(const struct recording *recording, const char *variable, struct string_list *members,
			 struct string_list *names)
{
	for (size_t i = 0; i < recording->locks.count; i++) {
		const struct lock *lock = recording->locks.items[i];
		struct string_list own __cleanup(string_list_deinit) = {};
		u64 offset;

		if (!lock_is_in_variable(lock, variable, &offset))
			continue;
		add_members(&lock->names, NULL, &own);
		for (size_t j = 0; j < own.count; j++) {
			*append(members) = xstrdup(own.items[j]);
			*append(names) = xasprintf("%s+0x%llx", variable, offset);
		}
	}
}

static void recordings_list_variable(void *data, const char *variable, struct string_list *members,
				     struct string_list *names)
{
	const struct recorded_names *recorded = data;

	for (size_t i = 0; i < ARRAY_SIZE(recorded->recordings); i++)
		if (recorded->recordings[i])
			add_variable(recorded->recordings[i], variable, members, names);
}

static void list_asked(const struct recording *recording, struct string_list *names)
{
	const struct string_list *filter = &recording->origin.config.locks;

	for (size_t i = 0; i < filter->count; i++)
		*append(names) = xstrdup(filter->items[i]);
	for (size_t i = 0; i < recording->experiment.trials.count; i++)
		*append(names) = xstrdup(recording->experiment.trials.items[i].lock);
	if (recording->profile.sampling.holding.lock)
		*append(names) = xstrdup(recording->profile.sampling.holding.lock);
}

int respell_in_recordings(const struct recording *recording, const struct recording *other, const char *typed,
			  struct spelling *spelling, struct error *err)
{
	struct recorded_names recorded = { { recording, other } };
	const struct lock_namespace space = { recordings_have, recordings_list, recordings_list_variable, &recorded };
	int ret;

	list_asked(recording, &recorded.asked);
	if (other)
		list_asked(other, &recorded.asked);
	ret = respell_lock(typed, &space, spelling, err);
	string_list_deinit(&recorded.asked);
	return ret;
}
