// SPDX-License-Identifier: GPL-2.0-only
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "recording/recording.h"

static void places_deinit(struct set *places)
{
	for (size_t i = 0; i < places->count; i++)
		free(((struct place *)places->items[i])->label);
	set_deinit(places);
}

void delay_list_deinit(struct delay_list *delays)
{
	for (size_t i = 0; i < delays->count; i++)
		free(delays->items[i].lock);
	free(delays->items);
}

void recording_deinit(struct recording *recording)
{
	set_deinit(&recording->rows);
	set_deinit(&recording->stacks);
	places_deinit(&recording->locks);
	places_deinit(&recording->frames);
	delay_list_deinit(&recording->delays);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return compare_u64(a->address, b->address);
}

static const struct place *add_place(struct set *places, u64 address)
{
	const struct place place = { .address = address };

	return set_add(places, &place, sizeof(place), compare_places);
}

const struct place *recording_lock(struct recording *recording, u64 address)
{
	return add_place(&recording->locks, address);
}

int stack_compare(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;
	int order = compare_u64(a->depth, b->depth);

	for (size_t i = 0; !order && i < a->depth; i++)
		order = compare_places(a->frames[i], b->frames[i]);
	return order;
}

const struct stack *recording_stack(struct recording *recording, const u64 *frames, size_t depth)
{
	size_t size = offsetof(struct stack, frames[depth]);
	struct stack *stack __autofree = xzalloc(size);

	for (; stack->depth < depth; stack->depth++)
		stack->frames[stack->depth] = add_place(&recording->frames, frames[stack->depth]);
	return set_add(&recording->stacks, stack, size, stack_compare);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row_key *a = left, *b = right;

	return compare_u64((uintptr_t)a->lock, (uintptr_t)b->lock) ?:
	       compare_u64((uintptr_t)a->stack, (uintptr_t)b->stack) ?:
	       memcmp(&a->task, &b->task, sizeof(a->task)) ?:
	       compare_u64(a->type, b->type) ?:
	       compare_u64(a->context, b->context) ?:
	       compare_u64(a->open, b->open) ?:
	       compare_u64(a->catch_all, b->catch_all);
}

void recording_add(struct recording *recording, const struct row *row)
{
	const struct row empty = { .key = row->key };
	struct row *kept = set_add(&recording->rows, &empty, sizeof(empty), compare_rows);

	sums_add(&kept->sums, &row->sums);
}

void sums_add(struct sums *sums, const struct sums *more)
{
	if (!more->count)
		return;
	if (!sums->count || more->min_ns < sums->min_ns)
		sums->min_ns = more->min_ns;
	if (more->max_ns > sums->max_ns)
		sums->max_ns = more->max_ns;
	sums->count += more->count;
	sums->failed += more->failed;
	sums->total_ns += more->total_ns;
}

u64 injection_skipped(const struct injection *injection)
{
	u64 skipped = 0;

	for (size_t i = 0; i < ARRAY_SIZE(injection->skipped); i++)
		skipped += injection->skipped[i];
	return skipped;
}
