// SPDX-License-Identifier: GPL-2.0-only
/*
 * The evidence, from the strongest: the type that a call site gives the lock's address; a structure
 * that is used near that site and has the object's size, with such a lock at that offset; another
 * lock of the same object; and other locks in the same place that the same site takes.
 */
#include <string.h>

#include "lock/infer.h"
#include "lock/sites.h"
#include "lock/variable.h"
#include "util/locktype.h"

#define CACHE_LINE	64

enum strength {
	NO_EVIDENCE,
	BY_SIZE,
	BY_TYPE,
};

/* What one stack says about any lock at one place. */
struct evidence {
	const struct stack *stack;
	struct lock_place place;

	enum strength strength;
	const char *member;
	struct pointee *object;		/* the type of the whole object, or NULL */
	const struct named_addr *frame;	/* the first that was not just given the lock */
	struct lock_site site;
};

struct candidate {
	struct lock_place place;
	enum strength strength;
	struct pointee *object;
};

/* Locks with the same key have had this member, or several. */
struct precedent {
	u64 key;
	const char *member;
	bool is_ambiguous;
};

struct inferrer {
	struct catalog *catalog;
	const struct recording *recording;
	struct inference *inferences;	/* these two are by lock */
	struct candidate *candidates;
	struct set evidence;
};

static struct lock_place place_of(const struct catalog *catalog, const struct lock *lock, struct variable_place *variable)
{
	const struct lock_identity *identity = &lock->identity;
	const u64 types = locktype_all_of_family(identity->family);

	if (identity->cache[0])
		return (struct lock_place){
			cache_is_kmalloc(identity->cache) ? IN_KMALLOC : IN_CACHE, types, identity->offset, identity->object_size,
		};
	if (identity->generation == NAMELESS_GENERATION || !variable_locate(catalog->symbols, identity->address, variable))
		return (struct lock_place){ IN_OTHER, types };
	return (struct lock_place){ IN_VARIABLE, types, variable->offset, variable->symbol->size };
}

static struct kernel_function *function_of(struct catalog *catalog, const struct named_addr *frame)
{
	struct kernel_functions *functions = catalog_functions(catalog);
	const struct location at = symbols_at(catalog->symbols, frame->address - 1, AT_PRESENT);

	/* A module that has come or gone during the run has other symbols than the table. */
	if (!functions || !at.symbol || at.map || at.symbol->kind != SYMBOL_TEXT)
		return NULL;
	return functions_get(functions, at.symbol);
}

static void examine(struct catalog *catalog, struct evidence *evidence)
{
	const size_t depth = catalog->callers_unknown ? 0 : min_u64(evidence->stack->depth, LOCKCTL_CALLER_FRAMES);
	const struct lock_place *place = &evidence->place;
	struct lock_site *site = &evidence->site;
	size_t i;

	for (i = 0; i < depth; i++) {
		struct kernel_function *function = function_of(catalog, evidence->stack->frames[i]);

		*site = function ? site_at(catalog, function, evidence->stack->frames[i]->address, place->types) :
				   (struct lock_site){};
		if (site->kind != SITE_PARAMETER)
			break;
	}
	evidence->frame = evidence->stack->frames[i < depth ? i : 0];
	if (site->kind == SITE_MEMBER && site_fits(site, place)) {
		evidence->strength = BY_TYPE;
		evidence->member = site->member;
		evidence->object = site->offset == place->offset ? site->structure : NULL;
	} else if (site->function && (site->kind == SITE_UNKNOWN ||
				      (site->kind == SITE_VARIABLE && place->kind == IN_VARIABLE))) {
		evidence->member = member_nearby(catalog, site, place, &evidence->object);
		evidence->strength = evidence->member ? BY_SIZE : NO_EVIDENCE;
	}
}

static u64 hash_place(const struct lock_place *place)
{
	return hash_more(hash_more(hash_more(place->kind, place->types), place->offset), place->size);
}

static int compare_evidence(const void *left, const void *right)
{
	const struct evidence *a = left, *b = right;

	return a->stack != b->stack || a->place.kind != b->place.kind || a->place.types != b->place.types ||
	       a->place.offset != b->place.offset || a->place.size != b->place.size;
}

/* NULL if the sample is of no use. Many locks share a stack. */
static const struct evidence *evidence_of(struct inferrer *inferrer, const struct caller_sample *sample)
{
	const struct evidence key = { sample->stack, inferrer->candidates[sample->lock->index].place };
	struct evidence *evidence;

	if (!sample->stack || !sample->lock->named_by_callers)
		return NULL;
	evidence = set_add_hashed(&inferrer->evidence, hash_more(hash_place(&key.place), sample->stack->index), &key,
				  sizeof(key), compare_evidence);
	if (!evidence->frame)
		examine(inferrer->catalog, evidence);
	return evidence;
}

static void add_function(struct string_list *functions, const char *label)
{
	char *name __autofree = check_alloc(strndup(label, source_name_length(label, label_function_length(label))));

	if (!string_list_has(functions, name))
		*append(functions) = xstrdup(name);
}

static void add_variable_evidence(struct catalog *catalog, const struct evidence *evidence, struct inference *inference)
{
	const struct lock_site *site = &evidence->site;
	const struct lock_place *place = &evidence->place;
	const struct layout *passed = pointee_locks(catalog->functions.code.pointees, site->passed);
	const char *inner = layout_member_at(passed, place->offset, place->types);
	bool is_all = place->size < site->passed->size + CACHE_LINE;

	if (passed->items->types & place->types) {
		inference->is_in_array |= site->is_indexed;
		inference->is_whole |= is_all;
	} else if (is_all && inner) {
		inference->part = inner + strlen(site->passed->name) + !!*site->passed->name;
	}
}

static void add_evidence(struct catalog *catalog, struct inference *inference, struct candidate *candidate,
			 const struct evidence *evidence)
{
	if (evidence->frame->label)
		add_function(&inference->functions, evidence->frame->label);
	if (evidence->site.kind == SITE_VARIABLE && inference->variable.symbol)
		add_variable_evidence(catalog, evidence, inference);
	if (!evidence->member || evidence->strength < candidate->strength)
		return;
	if (evidence->strength > candidate->strength) {
		string_list_deinit(&inference->candidates);
		inference->candidates = (struct string_list){};
		candidate->strength = evidence->strength;
	}
	if (!string_list_has(&inference->candidates, evidence->member))
		*append(&inference->candidates) = xstrdup(evidence->member);
	inference->member = inference->candidates.count == 1 ? evidence->member : NULL;
	if (evidence->object && (!candidate->object || evidence->object->size > candidate->object->size))
		candidate->object = evidence->object;
}

struct typed_object {
	u64 address;
	u64 size;
	struct pointee *type;	/* NULL if it has had several */
};

static int compare_objects(const void *left, const void *right)
{
	const struct typed_object *a = left, *b = right;

	return compare_u64(a->address, b->address) ?: compare_u64(a->size, b->size);
}

static struct typed_object object_of(const struct lock *lock, const struct candidate *candidate)
{
	return (struct typed_object){
		lock->identity.address - candidate->place.offset, candidate->place.size, candidate->object,
	};
}

static void infer_from_objects(struct inferrer *inferrer)
{
	const struct set *locks = &inferrer->recording->locks;
	struct set objects __cleanup(set_deinit) = {};

	for (size_t i = 0; i < locks->count; i++) {
		const struct lock *lock = locks->items[i];
		const struct typed_object own = object_of(lock, &inferrer->candidates[i]);
		struct typed_object *object;

		if (!inferrer->inferences[i].member || !own.type || !own.size || !lock->identity.address)
			continue;
		object = set_add(&objects, &own, sizeof(own), compare_objects);
		object->type = object->type == own.type ? own.type : NULL;
	}
	for (size_t i = 0; objects.count && i < locks->count; i++) {
		const struct typed_object own = object_of(locks->items[i], &inferrer->candidates[i]);
		const struct typed_object *object = set_find(&objects, &own, compare_objects);
		const struct lock_place *place = &inferrer->candidates[i].place;

		if (object && object->type && !inferrer->inferences[i].candidates.count)
			inferrer->inferences[i].member =
				layout_member_at(pointee_locks(inferrer->catalog->functions.code.pointees, object->type),
						 place->offset, place->types);
	}
}

/* One place is always the same lock in a variable, and the same member in a cache that is not shared. */
static u64 key_without_site(struct catalog *catalog, const struct lock *lock, const struct lock_place *place)
{
	const struct slab_cache *cache;

	if (place->kind == IN_VARIABLE)
		return hash_more(hash_more(place->types, lock->identity.address), lock->identity.generation);
	cache = place->kind == IN_CACHE ? caches_find(catalog_caches(catalog), lock->identity.cache) : NULL;
	if (!cache || cache_is_merged(&catalog->caches, cache))
		return 0;
	return hash_more(hash_more(hash_place(place), cache - catalog->caches.items), catalog->caches.fingerprint);
}

static u64 key_with_site(const struct lock *lock, const struct evidence *evidence)
{
	u64 alignment = evidence->place.kind == IN_OTHER ? lock->identity.address % CACHE_LINE : 0;

	if (evidence->site.kind == SITE_PARAMETER || evidence->place.kind == IN_VARIABLE)
		return 0;
	return hash_more(hash_more(hash_place(&evidence->place), evidence->frame->address), alignment);
}

static int compare_precedents(const void *left, const void *right)
{
	return compare_u64(((const struct precedent *)left)->key, ((const struct precedent *)right)->key);
}

static void learn(struct catalog *catalog, u64 key, const char *member)
{
	struct precedent *precedent;

	if (!key || !member)
		return;
	precedent = set_add(&catalog->precedents, &(struct precedent){ key, member }, sizeof(*precedent), compare_precedents);
	precedent->is_ambiguous |= strcmp(precedent->member, member) != 0;
}

static void recall(const struct catalog *catalog, u64 key, struct inference *inference)
{
	const struct precedent *precedent = set_find(&catalog->precedents, &(struct precedent){ key }, compare_precedents);

	if (precedent && !precedent->is_ambiguous && !inference->member && !inference->candidates.count)
		inference->member = precedent->member;
}

/* With @is_learning, adds the precedents of the locks that have a member. Otherwise, applies them to the others. */
static void use_precedents(struct inferrer *inferrer, bool is_learning)
{
	const struct recording *recording = inferrer->recording;
	struct catalog *catalog = inferrer->catalog;

	for (size_t i = 0; i < recording->locks.count + recording->caller_samples.count; i++) {
		const struct caller_sample *sample =
			i < recording->locks.count ? NULL : recording->caller_samples.items[i - recording->locks.count];
		const struct lock *lock = sample ? sample->lock : recording->locks.items[i];
		struct inference *inference = &inferrer->inferences[lock->index];
		const struct evidence *evidence;
		u64 key;

		if (!lock->named_by_callers || !inference->member == is_learning)
			continue;
		evidence = sample ? evidence_of(inferrer, sample) : NULL;
		key = evidence ? key_with_site(lock, evidence) :
				 key_without_site(catalog, lock, &inferrer->candidates[lock->index].place);
		if (is_learning)
			learn(catalog, key, inference->member);
		else
			recall(catalog, key, inference);
	}
}

struct inference *infer_locks(struct catalog *catalog, const struct recording *recording)
{
	const size_t count = recording->locks.count;
	struct inferrer inferrer = {
		catalog, recording, xzalloc((count + 1) * sizeof(struct inference)),
		xzalloc((count + 1) * sizeof(struct candidate)),
	};

	for (size_t i = 0; i < count; i++)
		if (((const struct lock *)recording->locks.items[i])->named_by_callers)
			inferrer.candidates[i].place =
				place_of(catalog, recording->locks.items[i], &inferrer.inferences[i].variable);
	for (size_t i = 0; i < recording->caller_samples.count; i++) {
		const struct caller_sample *sample = recording->caller_samples.items[i];
		const struct evidence *evidence = evidence_of(&inferrer, sample);

		if (evidence)
			add_evidence(catalog, &inferrer.inferences[sample->lock->index],
				     &inferrer.candidates[sample->lock->index], evidence);
	}
	infer_from_objects(&inferrer);
	use_precedents(&inferrer, true);
	use_precedents(&inferrer, false);
	for (size_t i = 0; i < count; i++)
		string_list_sort_unique(&inferrer.inferences[i].functions);
	set_deinit(&inferrer.evidence);
	free(inferrer.candidates);
	return inferrer.inferences;
}

void inferences_free(struct inference *inferences, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		string_list_deinit(&inferences[i].candidates);
		string_list_deinit(&inferences[i].functions);
	}
	free(inferences);
}
