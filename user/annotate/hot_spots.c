// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sampling interrupt waits for a stalled instruction, and then reports a later one (skid). So
 * unless the event is precise, the cause of a hot spot is searched backwards from it along every
 * path: the head of a loop can be hot because of its tail.
 */
#include "annotate/hot_spots.h"

/* In instructions. Further back, nearly every load of a function would be a candidate. */
#define MAX_SKID	4

/* Each candidate costs a pass over the function, and a longer list would be useless. */
#define MAX_CANDIDATES	1024

static int compare_addresses(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return compare_u64(a->address, b->address);
}

static void add_unaligned(struct annotation *annotation, const struct instruction *unaligned)
{
	bool inside = unaligned->address - annotation->address < annotation->code.count;
	struct instruction *row = append(&annotation->listing);

	*row = *unaligned;
	row->text = xstrdup(inside ? "(inside the instruction above)" : "(outside the known code)");
}

void count_hits(struct annotation *annotation, const struct sample_list *samples)
{
	struct listing *listing = &annotation->listing;
	struct set unaligned_hits __cleanup(set_deinit) = {};

	for (size_t i = 0; i < samples->count; i++) {
		const struct sample *sample = samples->items[i];
		const struct site *site = sample->key.site;
		struct instruction key = {}, *row;

		sample_sums_add(&annotation->total, &sample->sums);
		if (!site || site->function != annotation->function)
			continue;
		key.address = site->address - site->function->start + annotation->address;
		row = bsearch(&key, listing->items, listing->count, sizeof(key), compare_addresses) ?:
		      set_add(&unaligned_hits, &key, sizeof(key), compare_addresses);
		sample_sums_add(&row->hits, &sample->sums);
		sample_sums_add(&annotation->hits, &sample->sums);
	}
	for (size_t i = 0; i < unaligned_hits.count; i++)
		add_unaligned(annotation, unaligned_hits.items[i]);
	qsort(listing->items, listing->count, sizeof(*listing->items), compare_addresses);
}

/* Whether @to can be the next to run after @from. */
static bool leads_to(const struct instruction *from, const struct instruction *to)
{
	if (from->branches && from->target == to->address)
		return true;
	return from->size && !from->behaviour.ends && from->address + from->size == to->address;
}

static bool is_among(const struct cause_list *list, const struct instruction *instruction)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].instruction == instruction)
			return true;
	return false;
}

static void add_predecessors(const struct listing *listing, struct cause of, struct cause_list *seen)
{
	for (size_t i = listing->count; i-- && seen->count < MAX_CANDIDATES;) {
		const struct instruction *from = &listing->items[i];

		if (leads_to(from, of.instruction) && !is_among(seen, from))
			*append(seen) = (struct cause){ from, of.distance + 1 };
	}
}

/* Breadth first, so that each is found at its shortest distance. */
static void find_causes(const struct listing *listing, struct spot *spot)
{
	struct cause_list seen = {};

	add_predecessors(listing, (struct cause){ spot->instruction }, &seen);
	for (size_t i = 0; i < seen.count; i++) {
		struct cause cause = seen.items[i];
		enum effect effect = cause.instruction->behaviour.effect;

		if (effect)
			*append(&spot->causes) = cause;
		/* An instruction before a call ran too long ago to be the cause. */
		if (cause.distance < MAX_SKID && effect != EFFECT_CALL)
			add_predecessors(listing, cause, &seen);
	}
	free(seen.items);
}

static struct instruction *next_hottest(const struct listing *listing)
{
	struct instruction *best = NULL;

	for (size_t i = 0; i < listing->count; i++) {
		struct instruction *row = &listing->items[i];

		if (row->hits.count && !row->spot && (!best || compare_hits(&row->hits, &best->hits) < 0))
			best = row;
	}
	return best;
}

void find_spots(struct annotation *annotation, size_t limit)
{
	struct listing *listing = &annotation->listing;
	struct instruction *hottest;

	while (annotation->spots.count < limit && (hottest = next_hottest(listing))) {
		struct spot *spot = append(&annotation->spots);

		spot->instruction = hottest;
		hottest->spot = annotation->spots.count;
		if (!annotation->sampling->precise)
			find_causes(listing, spot);
		for (size_t i = 0; i < spot->causes.count; i++) {
			size_t index = spot->causes.items[i].instruction - listing->items;

			listing->items[index].cause_of = listing->items[index].cause_of ?: hottest->spot;
		}
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct instruction *a = ((const struct hot_line *)left)->example;
	const struct instruction *b = ((const struct hot_line *)right)->example;

	return compare_positions(&a->position, &b->position) ?: compare_positions(&a->inlined_at, &b->inlined_at);
}

static int compare_heat(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return compare_hits(&a->hits, &b->hits) ?: compare_u64(a->example->address, b->example->address);
}

void find_hot_lines(struct annotation *annotation, size_t limit)
{
	struct set lines __cleanup(set_deinit) = {};

	for (size_t i = 0; i < annotation->listing.count; i++) {
		const struct hot_line key = { &annotation->listing.items[i] };
		struct hot_line *line;

		if (!key.example->hits.count || !key.example->position.file)
			continue;
		line = set_add(&lines, &key, sizeof(key), compare_places);
		sample_sums_add(&line->hits, &key.example->hits);
	}
	for (size_t i = 0; i < lines.count; i++)
		*append(&annotation->lines) = *(struct hot_line *)lines.items[i];
	if (lines.count)
		qsort(annotation->lines.items, lines.count, sizeof(struct hot_line), compare_heat);
	annotation->lines.count = min_u64(lines.count, limit);
}
