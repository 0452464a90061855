// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "ksym/ranges.h"
#include "util/lock_helpers.h"
#include "util/parse.h"

#define INDEXED_BYTES	4

static const char *const tracing_prefixes[] = {
	"__traceiter_contention_", "__traceiter_contended_release",
	"trace_contention_", "trace_contended_release",
	"__do_trace_contention_", "__do_trace_contended_release",
	"__traceiter_sched_switch", "trace_sched_switch", "__do_trace_sched_switch",
	"stack_trace_save",
	"arch_stack_walk",
	NULL,
};

/* Locking code that some architectures, versions or configs leave outside the sections. */
static const char *const locking_prefixes[] = {
	"do_raw_spin_lock", "do_raw_read_lock", "do_raw_write_lock",
	"_raw_spin_lock", "_raw_read_lock", "_raw_write_lock",
	"__raw_spin_lock", "__raw_read_lock", "__raw_write_lock",
	"queued_spin_lock", "queued_read_lock", "queued_write_lock",
	"native_queued_spin_lock", "__pv_queued_spin_lock",
	"mutex_lock", "__mutex_lock", "_mutex_lock", "ww_mutex_lock", "__ww_mutex_lock",
	"rwsem_down_", "down_read", "down_write", "_down_write", "__down_read", "__down_write",
	"percpu_down_", "__percpu_down_",
	"rt_mutex_lock", "rt_mutex_slowlock", "__rt_mutex_slowlock", "rtlock_slowlock",
	"rt_spin_lock", "rt_read_lock", "rt_write_lock", "rwbase_", "__rwbase_",
	"mutex_unlock", "__mutex_unlock", "rt_mutex_unlock", "rt_mutex_slowunlock",
	"up_read", "up_write", "__up_read", "__up_write", "downgrade_write", "rwsem_wake",
	"__switch_to",
	NULL,
};

/* To perf, these are the callers of the spinlocks that they take. */
static const char *const hooked_prefixes[] = {
	"__lock_sock", "lock_sock_nested", "sockopt_lock_sock",
	"folio_wait_bit", "__folio_lock", "folio_put_wait_locked", "lock_page", "lock_folio_",
	"__lock_buffer", "lock_buffer", "wait_on_bit_lock",
	"__vma_start_write", "vma_start_write",
	"livepatch_handler",
	NULL,
};

/*
 * The functions in which a task spins before the tracepoint, or without one. A mutex spins only
 * after it.
 */
static const struct slow_path {
	const char *prefix;
	u32 type;		/* 0: the type depends on its caller */
} slow_paths[] = {
	{ "queued_spin_lock_slowpath", LOCKCTL_TYPE_SPIN },
	{ "native_queued_spin_lock_slowpath", LOCKCTL_TYPE_SPIN },
	{ "__pv_queued_spin_lock_slowpath", LOCKCTL_TYPE_SPIN },
	{ "queued_read_lock_slowpath", LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_READ },
	{ "queued_write_lock_slowpath", LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_WRITE },
	{ "rwsem_down_read_slowpath", LOCKCTL_TYPE_READ },
	{ "rwsem_down_write_slowpath", LOCKCTL_TYPE_WRITE },
	{ "rwsem_optimistic_spin", LOCKCTL_TYPE_WRITE },
	{ "rwsem_spin_on_owner", LOCKCTL_TYPE_WRITE },
	{ "osq_lock" },
	{ "osq_unlock" },
	{ "osq_wait_next" },
};

static const struct slow_path *find_slow_path(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(slow_paths); i++)
		if (*name == *slow_paths[i].prefix &&
		    !strncmp(name, slow_paths[i].prefix, strlen(slow_paths[i].prefix)))
			return &slow_paths[i];
	return NULL;
}

u32 slow_path_type(const char *name)
{
	const struct slow_path *path = find_slow_path(name);

	return path ? path->type : 0;
}

static void add_range(struct range_list *ranges, u64 start, u64 end)
{
	if (start < end)
		*append(ranges) = (struct lockctl_range){ .start = start, .end = end };
}

/*
 * Comparing every kernel symbol with every prefix would dominate lockctl's start-up time. So for
 * each of the first bytes of a name, a table has a bit for each prefix that has that byte there.
 */
static void add_functions(struct range_list *ranges, const struct symtab *symtab,
			  const char *const *prefixes)
{
	u64 candidates_at[INDEXED_BYTES][UCHAR_MAX + 1] = {};
	bool too_short = false;

	for (size_t i = 0; prefixes[i]; i++) {
		too_short |= strlen(prefixes[i]) < INDEXED_BYTES;
		for (size_t position = 0; position < INDEXED_BYTES && prefixes[i][position]; position++)
			candidates_at[position][(unsigned char)prefixes[i][position]] |= BIT_ULL(i % 64);
	}
	for (size_t i = 0; i < symtab->count; i++) {
		const struct symbol *symbol = &symtab->items[i];
		u64 candidates = ~0ULL;

		if (symbol->kind != SYMBOL_TEXT || symbol->module)
			continue;
		/* No prefix allows a NUL, so this stops at the end of the name. */
		for (size_t position = 0; position < INDEXED_BYTES && candidates; position++)
			candidates &= candidates_at[position][(unsigned char)symbol->name[position]];
		if ((candidates || too_short) && has_any_prefix(symbol->name, prefixes))
			add_range(ranges, symbol->address, symbol->address + symbol->size);
	}
}

static void add_section(struct range_list *ranges, const struct symtab *symtab,
			const char *start_name, const char *end_name)
{
	const struct symbol *start = symtab_in_image(symtab, start_name);
	const struct symbol *end = symtab_in_image(symtab, end_name);

	if (start && end)
		add_range(ranges, start->address, end->address);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct lockctl_range *a = left, *b = right;

	return compare_u64(a->start, b->start);
}

void merge_ranges(struct range_list *ranges)
{
	struct lockctl_range *last = ranges->items;

	if (!ranges->count)
		return;
	qsort(ranges->items, ranges->count, sizeof(*ranges->items), compare_ranges);
	for (size_t i = 1; i < ranges->count; i++) {
		if (ranges->items[i].start > last->end)
			*++last = ranges->items[i];
		else if (ranges->items[i].end > last->end)
			last->end = ranges->items[i].end;
	}
	ranges->count = last - ranges->items + 1;
}

void skipped_frame_ranges(const struct symtab *symtab, enum skipped_frames which, struct range_list *ranges)
{
	const char *const *const lists[] = {
		[SKIP_TRACING] = tracing_prefixes,
		[SKIP_LOCKING] = locking_prefixes,
		[SKIP_ALL] = hooked_prefixes,
	};
	const char *prefixes[ARRAY_SIZE(tracing_prefixes) + ARRAY_SIZE(locking_prefixes) +
			     ARRAY_SIZE(hooked_prefixes)] = {};
	size_t count = 0;

	for (size_t i = 0; i <= which; i++)
		for (const char *const *prefix = lists[i]; *prefix; prefix++)
			prefixes[count++] = *prefix;
	if (which != SKIP_TRACING) {
		add_section(ranges, symtab, "__lock_text_start", "__lock_text_end");
		add_section(ranges, symtab, "__sched_text_start", "__sched_text_end");
	}
	add_functions(ranges, symtab, prefixes);
	merge_ranges(ranges);
}

void function_addresses(const struct symtab *symtab, const char *const *prefixes,
			struct u64_list *addresses)
{
	struct range_list ranges = {};

	add_functions(&ranges, symtab, prefixes);
	for (size_t i = 0; i < ranges.count; i++)
		*append(addresses) = ranges.items[i].start;
	free(ranges.items);
}

void lock_helper_ranges(const struct symtab *symtab, struct range_list *ranges)
{
	for (size_t i = 0; i < symtab->count; i++) {
		const struct symbol *symbol = &symtab->items[i];

		if (symbol->kind == SYMBOL_TEXT && is_lock_helper(symbol->name))
			add_range(ranges, symbol->address, symbol->address + symbol->size);
	}
	merge_ranges(ranges);
	/* Any further ones are taken for callers. */
	ranges->count = min_u64(ranges->count, LOCKCTL_MAX_RANGES);
}

void lockref_ranges(const struct symtab *symtab, struct range_list *ranges)
{
	add_functions(ranges, symtab, (const char *const[]){ "lockref_", NULL });
	merge_ranges(ranges);
}

bool polls_for_event(const char *name)
{
	static const char *const prefixes[] = {
		"smp_call_function", "csd_lock", "__csd_lock", "generic_exec_single", "irq_work_sync",
		"tasklet_", NULL,
	};

	return has_any_prefix(name, prefixes);
}

static void slow_path_ranges_without(const struct symtab *symtab, u32 flags, struct range_list *ranges)
{
	for (size_t i = 0; i < symtab->count; i++) {
		const struct symbol *symbol = &symtab->items[i];
		const struct slow_path *path =
			symbol->kind == SYMBOL_TEXT && !symbol->module ? find_slow_path(symbol->name) : NULL;

		if (path && !(path->type & flags))
			add_range(ranges, symbol->address, symbol->address + symbol->size);
	}
	merge_ranges(ranges);
}

void slow_path_ranges(const struct symtab *symtab, struct range_list *ranges)
{
	slow_path_ranges_without(symtab, 0, ranges);
}

void rwsem_slow_path_ranges(const struct symtab *symtab, struct range_list *ranges)
{
	slow_path_ranges_without(symtab, LOCKCTL_TYPE_SPIN, ranges);
}

static int compare_to_range(const void *key, const void *element)
{
	const struct lockctl_range *range = element;
	u64 address = *(const u64 *)key;

	return address < range->start ? -1 : address >= range->end;
}

bool ranges_contain(const struct range_list *ranges, u64 address)
{
	return ranges->count &&
	       bsearch(&address, ranges->items, ranges->count, sizeof(*ranges->items), compare_to_range);
}
