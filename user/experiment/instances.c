// SPDX-License-Identifier: GPL-2.0-only
/* Names the locks in a trace, and finds those of each trial. */
#include <stdlib.h>
#include <string.h>

#include "client/ksyms.h"
#include "experiment/stages.h"
#include "measure/rows.h"
#include "query/filter.h"
#include "util/locktype.h"

/* A lock in a slab object is named by its class alone, unless it is held for this part of a window. */
#define BUSY_PART		200

struct traced_lock {
	struct instance *instance;
	struct lock *lock;	/* for its names */
};

/* Of all windows. */
struct traced_locks {
	struct traced_lock *items;
	size_t count;
};

static u32 trials_at(const struct experiment *experiment, u64 address)
{
	u32 trials = 0;

	for (size_t i = 0; i < experiment->nr_captures; i++)
		if (u64_list_has(&experiment->captures[i].locks.addresses, address))
			trials |= 1U << i;
	return trials;
}

static void add_caller_sample(struct ksyms *ksyms, struct recording *names, struct lock *lock, u64 site)
{
	const struct named_addr *frame = site ? ksyms_frame(ksyms, names, site, AT_PRESENT) : NULL;

	if (frame)
		recording_add_caller_sample(names, &(struct caller_sample){ lock, recording_stack(names, &frame, 1) });
}

static struct lock *add_lock(struct ksyms *ksyms, struct recording *names, const struct trace_info *info,
			     const struct window *window, const struct instance *instance)
{
	struct traced_class class = instance->class_id < info->classes.count ?
				    info->classes.items[instance->class_id] : (struct traced_class){};
	bool is_kmalloc = cache_is_kmalloc(class.identity.cache);
	struct lock *lock;

	class.identity.family = instance->family;
	if (!*class.identity.cache || (instance->shared && instance->held_ns >= window->ns / BUSY_PART)) {
		class.identity.address = instance->address;
		lock = ksyms_lock(ksyms, names, &class.identity, AT_PRESENT);
	} else {
		class.identity.generation = is_kmalloc ? hash_more(0, instance->sites[0]) : 0;
		lock = recording_lock(names, &class.identity);
	}
	lock->unlike_mmap_lock |= !class.like_mmap_lock;
	for (size_t i = 0; i < ARRAY_SIZE(instance->sites); i++)
		add_caller_sample(ksyms, names, lock, instance->sites[i]);
	return lock;
}

/* No hook sees a semaphore itself, but only the functions that take its spinlock. */
static bool is_in_semaphore(const struct symtab *symtab, const struct instance *instance)
{
	static const char *const functions[] = {
		"up", "down", "down_interruptible", "down_killable", "down_timeout", "down_trylock", "__down",
		"__down_interruptible", "__down_killable", "__down_timeout", "__down_common", "___down_common",
	};
	const struct symbol *symbol = symtab_at(symtab, instance->sites[0]);

	for (size_t i = 0; symbol && !symbol->module && i < ARRAY_SIZE(functions); i++)
		if (!strcmp(symbol->name, functions[i]))
			return instance->family == LOCKCTL_TYPE_SPIN;
	return false;
}

/* A semaphore, an rt-mutex and a socket's lock have the address of their own spinlock. */
static void leave_out_inner_locks(struct experiment *experiment, const struct traced_locks *locks,
				  unsigned int trial)
{
	const struct symtab *symtab = &experiment->measurement->symbols.table;
	u64 spinlocks = locktype_all_of_family(LOCKCTL_TYPE_SPIN);
	struct trial *found = &experiment->captures[trial].trial;

	for (size_t i = 0; i < locks->count; i++) {
		const struct instance *instance = locks->items[i].instance;

		if (belongs_to_trial(instance, trial))
			found->types |= BIT_ULL(is_in_semaphore(symtab, instance) ? 0 : instance->family);
	}
	if (!(found->types & (BIT_ULL(0) | BIT_ULL(LOCKCTL_TYPE_SOCKET) | BIT_ULL(LOCKCTL_TYPE_RT))))
		return;
	found->types &= ~spinlocks;
	for (size_t i = 0; i < locks->count; i++)
		if (BIT_ULL(locks->items[i].instance->family) & spinlocks)
			locks->items[i].instance->trials &= ~(1U << trial);
}

static void choose_by_name(struct experiment *experiment, const struct recording *names,
			   const struct traced_locks *locks, unsigned int trial)
{
	const struct filter filter = { .locks = { &experiment->captures[trial].trial.lock, 1 } };
	struct string_list unmatched __cleanup(string_list_deinit) = {};
	struct row_filter chosen;

	row_filter_init(&chosen, &filter, names, &unmatched);
	for (size_t i = 0; i < locks->count; i++)
		if (chosen.chosen_locks[locks->items[i].lock->index])
			locks->items[i].instance->trials |= 1U << trial;
	row_filter_deinit(&chosen);
	leave_out_inner_locks(experiment, locks, trial);
}

void name_instances(struct experiment *experiment, struct trace *trace)
{
	struct measurement *measurement = experiment->measurement;
	struct recording *names = &trace->names;
	const struct replay *replay = &trace->replay;
	struct traced_locks locks = {};

	names->key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS;
	for (size_t i = 0; i < replay->windows.count; i++) {
		const struct window *window = &replay->windows.items[i];

		for (size_t j = 0; j < window->instances.count; j++) {
			struct instance *instance = &window->instances.items[j];

			*append(&locks) = (struct traced_lock){
				instance, add_lock(&measurement->ksyms, names, &trace->info, window, instance),
			};
		}
	}
	name_recording(names, &measurement->symbols, &measurement->catalog);
	for (size_t i = 0; i < locks.count; i++) {
		struct instance *instance = locks.items[i].instance;
		struct lock *lock = locks.items[i].lock;

		if (!lock->names.class && !lock->names.label && lock->identity.address)
			lock->names.label = xasprintf("%#llx", lock->identity.address);
		instance->class = lock->names.class ?: lock->names.label;
		instance->trials = trials_at(experiment, instance->address);
	}
	for (size_t i = 0; i < experiment->nr_captures; i++)
		choose_by_name(experiment, names, &locks, i);
	free(locks.items);
}
