// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "query/views.h"
#include "recording/vocabulary.h"
#include "util/jsonout.h"
#include "util/locktype.h"
#include "util/names.h"

/*
 * Compares by label, because two addresses with the same label could not be told apart in the
 * output.
 */
static int compare_addrs(const struct named_addr *a, const struct named_addr *b)
{
	if (!a || !b)
		return compare_u64(!a, !b);
	if (a->label && b->label)
		return strcmp(a->label, b->label);
	return compare_u64(!a->label, !b->label) ?: compare_u64(a->address, b->address);
}

static const struct named_addr *innermost(const struct stack *stack)
{
	return stack ? stack->frames[0] : NULL;
}

static int compare_callers(const struct row_key *a, const struct row_key *b)
{
	return compare_addrs(stack_caller(a->stack), stack_caller(b->stack)) ?:
	       strcmp(locktype_name(a->type), locktype_name(b->type));
}

static int compare_stacks(const struct row_key *a, const struct row_key *b)
{
	return a->stack ? stack_compare(a->stack, b->stack) : 0;
}

static int compare_labels(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

/* Locks that had the same address and name at different times share a line. */
static int compare_locks(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->lock->identity.address, b->lock->identity.address) ?:
	       compare_u64(a->lock->identity.family, b->lock->identity.family) ?:
	       compare_labels(a->lock->names.label, b->lock->names.label);
}

static int compare_classes(const struct row_key *a, const struct row_key *b)
{
	return compare_labels(a->lock->names.class, b->lock->names.class) ?:
	       compare_u64(a->lock->identity.family, b->lock->identity.family);
}

/* A task that renames itself is still one task. */
static int compare_identities(const struct task *a, const struct task *b)
{
	return compare_u64(a->tid, b->tid) ?:
	       compare_u64(a->start_time, b->start_time) ?:
	       compare_u64(a->exec_id, b->exec_id);
}

static int compare_tasks(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->context, b->context) ?: compare_identities(&a->task, &b->task);
}

static int compare_cgroups(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->context, b->context) ?: compare_addrs(a->cgroup, b->cgroup);
}

static int compare_owners(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->owner, b->owner) ?: compare_identities(&a->owner_task, &b->owner_task);
}

/* A running owner is sampled at any instruction, so its innermost frame is compared by function. */
static int compare_functions(const struct named_addr *a, const struct named_addr *b)
{
	size_t length;

	if (!a || !b || !a->label || !b->label)
		return compare_addrs(a, b);
	length = label_function_length(a->label);
	return compare_u64(length, label_function_length(b->label)) ?:
	       strncmp(a->label, b->label, length);
}

static int compare_owner_stacks(const struct row_key *a, const struct row_key *b)
{
	const struct stack *left = a->owner_stack, *right = b->owner_stack;
	int order = compare_functions(innermost(left), innermost(right));

	if (order || !left || !right)
		return order;
	order = compare_u64(left->depth, right->depth);
	for (size_t i = 1; !order && i < left->depth; i++)
		order = compare_u64(left->frames[i]->address, right->frames[i]->address);
	return order;
}

const char *frame_name(const struct named_addr *frame, struct short_text *scratch)
{
	if (frame->label)
		return frame->label;
	snprintf(scratch->text, sizeof(scratch->text), "%#llx", frame->address);
	return scratch->text;
}

static void describe_caller(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	subject->name = key->stack ? frame_name(stack_caller(key->stack), &subject->scratch) :
				     "(no stack)";
	subject->stack = key->stack;
}

static void describe_lock(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	subject->type = locktype_family(key->type);
	subject->name = key->lock->names.label ?: "";
	subject->id = (long long)key->lock->identity.address;
	subject->object = key->lock->object;
	subject->object.several |= line->several_objects;
}

static void describe_class(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	subject->type = locktype_family(key->type);
	subject->name = key->lock->names.class ?: "(unnamed)";
	subject->id = (long long)line->instances;
}

static void describe_task(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	subject->name = context_terms[key->context].text ?: key->task.comm;
	if (key->context == LOCKCTL_CONTEXT_TASK)
		subject->id = (int)key->task.tid;
}

static void describe_cgroup(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	if (!key->cgroup) {
		subject->name = context_terms[key->context].text ?: "(none)";
		return;
	}
	snprintf(subject->scratch.text, sizeof(subject->scratch.text), "(cgroup %llu)",
		 key->cgroup->address);
	subject->name = key->cgroup->label ?: subject->scratch.text;
}

static void describe_owner(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	if (key->owner != LOCKCTL_OWNER_TASK) {
		subject->name = owner_terms[key->owner].text;
		return;
	}
	subject->name = key->owner_task.comm;
	subject->id = (int)key->owner_task.tid;
	subject->stack = key->owner_stack;
}

static void add_lock_json(struct json_object *object, const struct row_key *key,
			  const struct subject *subject)
{
	char *text __autofree = lock_object_text(&subject->object);
	const struct lock *lock = key->lock;

	if (key->catch_all)
		return;
	if (text)
		json_add_text(object, "object", text);
	if (lock->names.class)
		json_add_text(object, "class", lock->names.class);
	if (lock->names.cpu != NO_CPU)
		json_add_number(object, "cpu", lock->names.cpu);
	if (!lock->identity.cache[0])
		return;
	json_add_text(object, "cache", lock->identity.cache);
	json_add_number(object, "offset", lock->identity.offset);
}

static void add_owner_json(struct json_object *object, const struct row_key *key,
			   const struct subject *subject)
{
	struct short_text scratch;

	json_add_text(object, "owner", owner_terms[key->owner].name);
	if (subject->stack)
		json_add_text(object, "caller", frame_name(stack_caller(subject->stack), &scratch));
}

static const struct named_addr *owner_site(const struct row_key *key)
{
	return stack_caller(key->owner_site);
}

int compare_owner_sites(const struct row_key *a, const struct row_key *b)
{
	return compare_addrs(owner_site(a), owner_site(b));
}

static int compare_owner_functions(const struct row_key *a, const struct row_key *b)
{
	return compare_functions(owner_site(a), owner_site(b));
}

static void describe_owner_function(const struct line *line, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	subject->name = owner_terms[LOCKCTL_OWNER_UNKNOWN].text;
	subject->stack = key->owner_stack;
	if (!key->owner_site)
		return;
	snprintf(subject->function, sizeof(subject->function), "%s",
		 frame_name(owner_site(key), &subject->scratch));
	subject->function[label_function_length(subject->function)] = '\0';
	subject->name = subject->function;
}

const struct view owner_function_view = {
	.name = "owner function", .heading = "function", .json_key = "function",
	.key = LOCKCTL_KEY_OWNER,
	.compare = compare_owner_functions, .describe = describe_owner_function,
	.compare_stacks = compare_owner_stacks, .stack_key = LOCKCTL_KEY_OWNER_STACK,
};

/* Scripts rely on the headings and JSON keys: add to them, but never change one. */
const struct view views[NR_VIEWS] = {
	[VIEW_CALLER] = {
		.name = "caller", .heading = "caller", .json_key = "caller",
		.key = LOCKCTL_KEY_STACK,
		.compare = compare_callers, .describe = describe_caller,
		.id = { ID_TYPE, "type" },
		.has_type = true, .has_one_caller = true,
		.compare_stacks = compare_stacks, .stack_key = LOCKCTL_KEY_STACK,
		.top_key = 'c', .report_rank = 2,
	},
	[VIEW_LOCK] = {
		.name = "lock", .heading = "symbol", .json_key = "symbol",
		.key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS, .optional_key = LOCKCTL_KEY_CLASS,
		.compare = compare_locks, .describe = describe_lock,
		.id = { ID_ADDRESS, "address" },
		.has_type = true, .has_object = true,
		.add_json = add_lock_json,
		.top_key = 'l', .report_rank = 3,
	},
	[VIEW_CLASS] = {
		.name = "class", .heading = "class", .json_key = "class",
		.key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS | LOCKCTL_KEY_STACK,
		.optional_key = LOCKCTL_KEY_CLASS | LOCKCTL_KEY_STACK,
		.compare = compare_classes, .describe = describe_class,
		.id = { ID_COUNT, "instances", "locks" },
		.has_type = true, .lists_callers = true,
		/* A script that reads lock names from -l can then read them here too. */
		.json_alias = "symbol",
		.top_key = 'L', .top_help = "lock class", .report_rank = 1,
	},
	[VIEW_TASK] = {
		.name = "task", .heading = "comm", .json_key = "comm",
		.key = LOCKCTL_KEY_TASK,
		.compare = compare_tasks, .describe = describe_task,
		.id = { ID_NUMBER, "pid" },
		.top_key = 't', .report_rank = 4,
	},
	[VIEW_CGROUP] = {
		.name = "cgroup", .heading = "cgroup", .json_key = "cgroup",
		.key = LOCKCTL_KEY_CGROUP,
		.compare = compare_cgroups, .describe = describe_cgroup,
		.top_key = 'g', .report_rank = 6,
	},
	[VIEW_OWNER] = {
		.name = "owner", .heading = "owner", .json_key = "comm",
		.key = LOCKCTL_KEY_OWNER,
		.compare = compare_owners, .describe = describe_owner,
		.id = { ID_NUMBER, "pid" },
		.compare_stacks = compare_owner_stacks, .stack_key = LOCKCTL_KEY_OWNER_STACK,
		.add_json = add_owner_json,
		.top_key = 'o', .top_help = "the task that owned the lock", .report_rank = 5,
	},
};

bool recording_has_view(const struct recording *recording, const struct view *view)
{
	/* An experiment's recording has no key, and no waits. */
	return recording->key && !(view->key & ~view->optional_key & ~recording->key);
}

int view_compare(const struct view *view, const struct row_key *a, const struct row_key *b)
{
	if (a->catch_all || b->catch_all)
		return compare_u64(a->catch_all, b->catch_all);
	return view->compare(a, b);
}

void subject_of(const struct line *line, const struct view *view, struct subject *subject)
{
	*subject = (struct subject){
		locktype_describe(line->types), "(other)", .id = view->id.kind == ID_NUMBER ? -1 : 0,
	};
	if (!line->example->key.catch_all)
		view->describe(line, subject);
}
