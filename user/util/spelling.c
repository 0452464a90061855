// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "lockctl.h"
#include "util/locktype.h"
#include "util/parse.h"
#include "util/spelling.h"

#define IDENTIFIER	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define BLANKS		" \t"
#define MAX_CANDIDATES	8

/*
 * The names that do not follow from the types: those that the kernel gives to lockdep, macros, and
 * the locks that lockctl finds without types. A pattern has a dot in place of the last "->".
 */
static const struct known_spelling {
	const char *pattern;
	const char *name;
	bool is_part;		/* of the locks that have @name */
} known_spellings[] = {
	{ "mm.mmap_lock", "mmap_lock" },
	{ "mm.mmap_sem", "mmap_lock" },
	{ "sighand.siglock", "siglock" },
	{ "rq.__lock", "rq_lock" },
	{ "rq.lock", "rq_lock" },
	{ "zone.lock", "zone_lock" },
	{ "d_lock", "dentry.d_lockref.lock" },
	{ "dentry.d_lock", "dentry.d_lockref.lock" },
	{ "*type.i_mutex_key", "inode.i_rwsem", true },
	{ "*type.i_mutex_dir_key", "inode.i_rwsem", true },
	{ "*type.i_lock_key", "inode.i_lock", true },
	{ "*type.s_umount_key", "super_block.s_umount", true },
	{ "*type.s_vfs_rename_key", "super_block.s_vfs_rename_mutex", true },
	{ "sb_writers", "sb_writers.rw_sem", true },
	{ "sb_pagefaults", "sb_writers.rw_sem", true },
	{ "sb_internal", "sb_writers.rw_sem", true },
	{ "?(k-)sk_lock-AF_*", "sock.sk_lock", true },
	{ "?(k-)slock-AF_*", "sock.sk_lock.slock", true },
	{ "?(k-)clock-AF_*", "sock.sk_callback_lock", true },
	{ "rlock-AF_*", "sock.sk_receive_queue.lock", true },
	{ "wlock-AF_*", "sock.sk_write_queue.lock", true },
	{ "elock-AF_*", "sock.sk_error_queue.lock", true },
	{ "u.lock", "unix_sock.lock" },
	{ "ptlock_ptr(ptdesc)", "ptdesc.ptl" },
	{ "ptlock_ptr(page)", "page.ptl" },
	{ "n.list_lock", "kmem_cache_node.list_lock" },
	{ "@(futex_queues|hb|fhb).lock", "futex_hash_bucket.lock" },
	{ "sma.sems.lock", "sem.lock" },
	{ "base.lock", "timer_base.lock" },
	{ "@(hrtimer_bases|cpu_base).lock", "hrtimer_cpu_base.lock" },
	{ "rcu_node_[0-9]", "rcu_node.lock", true },
};

/* What the kernel calls its pointers to a structure, unless that is the name without "_struct". */
static const struct {
	const char *pointer;
	const char *structure;
} usual_pointers[] = {
	{ "current", "task_struct" }, { "ep", "eventpoll" }, { "filp", "file" }, { "journal", "journal_s" },
	{ "mapping", "address_space" }, { "memcg", "mem_cgroup" }, { "newf", "files_struct" },
	{ "p", "task_struct" }, { "pgdat", "pglist_data" }, { "pipe", "pipe_inode_info" },
	{ "sb", "super_block" }, { "sk", "sock" }, { "tsk", "task_struct" }, { "vma", "vm_area_struct" },
	{ "wq", "workqueue_struct" },
};

/* So many structures have such a member that it says nothing about which one is meant. */
#define COMMON_MEMBERS	"@(?(s|rw|spin|list_|wait_)lock|mutex|mtx|?(rw)sem|wait|wq|waitq)?(.*)"

/* The lock of a wait queue, seqlock, completion, XArray or maple tree goes by the name of that. */
#define WRAPPED_LOCKS	"@(.lock|.wait.lock|.xa_lock|.ma_lock)"

/* A name that is being looked up. */
struct search {
	const char *typed;
	const struct lock_namespace *space;
	struct spelling *spelling;
	struct error *err;
	bool has_mode;		/* it is one of lock_stat's two lines for a lock */
	bool is_part;		/* it stands for only some locks of the class */
	bool is_inferred;	/* it may mean another lock, which the namespace lacks */
};

void spelling_deinit(struct spelling *spelling)
{
	free(spelling->name);
	free(spelling->warning);
}

void spelling_apply(struct spelling *spelling, char **name, struct string_list *warnings)
{
	free(*name);
	*name = xstrdup(spelling->name);
	if (spelling->warning && !string_list_has(warnings, spelling->warning))
		*append(warnings) = xstrdup(spelling->warning);
}

static bool fits(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool is_identifier(const char *text)
{
	return *text && !isdigit((unsigned char)*text) && !text[strspn(text, IDENTIFIER)];
}

size_t pasted_type_length(const char *text)
{
	size_t length = strcspn(text, ")");
	char *type __autofree = NULL;
	struct error ignored;
	u64 types = 0;

	if (*text != '(' || !text[length])
		return 0;
	type = check_alloc(strndup(text + 1, length - 1));
	return !strcmp(type, "mixed") || !locktype_parse(type, &types, &ignored) ? length + 1 : 0;
}

static void cut(char *at, size_t length)
{
	memmove(at, at + length, strlen(at + length) + 1);
}

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	if (length <= suffix_length || strcmp(text + length - suffix_length, suffix) != 0)
		return false;
	text[length - suffix_length] = '\0';
	return true;
}

/* Cuts "#3" or "/1" off the end, if that is @mark and a number. */
static bool cut_number(char *text, char mark)
{
	char *at = strrchr(text, mark);

	if (!at || !at[1] || at[1 + strspn(at + 1, DIGITS)])
		return false;
	*at = '\0';
	return true;
}

/* Removes what surrounds a name in C, in lockctl's tables, in lock_stat and in lockdep's reports. */
static void undecorate(struct search *search, char *text)
{
	char *at = text + strspn(text, BLANKS "&");

	if (!strncmp(at, "struct ", strlen("struct ")))
		cut(text, at - text + strlen("struct "));
	while ((at = strpbrk(text, BLANKS)))
		cut(at, 1);
	at = strrchr(text, '(');
	if (at && at > text && pasted_type_length(at) == strlen(at))
		*at = '\0';
	at = *text == '(' ? strstr(text, "){") : NULL;
	if (at) {
		*at = '\0';
		cut(text, 1);
	}
	cut_suffix(text, ":");
	search->has_mode = cut_suffix(text, "-W") || cut_suffix(text, "-R");
}

/* "[i]" stands for every element, as the name does without it. "[3]" does not. */
static void cut_subscripts(char *text)
{
	for (char *at = text; (at = strchr(at, '['));) {
		size_t length = strspn(at + 1, IDENTIFIER);

		if (at[1 + length] == ']' && !isdigit((unsigned char)at[1]))
			cut(at, length + 2);
		else
			at++;
	}
}

/* Turns "a->b.c->d.e" into "c.d.e". Returns false if there is no "->". */
static bool keep_last_pointer(char *text)
{
	char *arrow = NULL, *start;

	for (char *at = text; (at = strstr(at, "->")); at++)
		arrow = at;
	if (!arrow)
		return false;
	for (start = arrow; start > text && strchr(IDENTIFIER, start[-1]);)
		start--;
	cut(arrow, 1);
	*arrow = '.';
	cut(text, start - text);
	return true;
}

static int settle(struct search *search, const char *name)
{
	struct spelling *spelling = search->spelling;

	spelling->name = xstrdup(name);
	if (search->is_part)
		spelling->warning = xasprintf("'%s' selects every %s, of which lockdep's class is only a part",
					      search->typed, name);
	else if (search->has_mode)
		spelling->warning = xasprintf("'%s' selects both the readers and the writers of %s",
					      search->typed, name);
	else if (search->is_inferred)
		spelling->warning = xasprintf("'%s' is taken to be %s, the only such lock that was recorded",
					      search->typed, name);
	return 0;
}

/* For a name that selects nothing, and so needs no warning. */
static int give_up(struct search *search, const char *name)
{
	search->spelling->name = xstrdup(name);
	return 0;
}

static bool has(const struct search *search, const char *name)
{
	return search->space->has(search->space->data, name);
}

/* Appends the names of @all that are @member, of @structure unless that is NULL. */
static void filter_members(const struct string_list *all, const char *structure, const char *member,
			   struct string_list *found)
{
	size_t length = strlen(member);

	for (size_t i = 0; i < all->count; i++) {
		const char *name = all->items[i], *dot = strchr(name, '.');
		char *outer __autofree = NULL;

		if (!dot || strncmp(dot + 1, member, length) != 0 ||
		    (structure && (strlen(structure) != (size_t)(dot - name) || strncmp(name, structure, dot - name) != 0)))
			continue;
		outer = check_alloc(strndup(name, dot + 1 + length - name));
		if (!dot[1 + length] || (fits(WRAPPED_LOCKS, dot + 1 + length) && !string_list_has(all, outer)))
			*append(found) = xstrdup(name);
	}
	string_list_sort_unique(found);
}

/* Returns whether @structure has any locks at all. */
static bool find_members(const struct search *search, const char *structure, const char *member,
			 struct string_list *found)
{
	char *field __autofree = check_alloc(strndup(member, strcspn(member, ".")));
	struct string_list all __cleanup(string_list_deinit) = {};
	bool has_locks;

	search->space->list(search->space->data, structure, field, &all);
	has_locks = all.count;
	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (locktype_only_class(type))
			*append(&all) = xstrdup(locktype_only_class(type));
	filter_members(&all, structure, member, found);
	return has_locks;
}

static const char *usual_structure(const char *pointer)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_pointers); i++)
		if (!strcmp(usual_pointers[i].pointer, pointer))
			return usual_pointers[i].structure;
	return pointer;
}

/* Looks only where @object says. Returns whether it is itself a structure with locks. */
static bool find_in_object(const struct search *search, const char *object, const char *member,
			   struct string_list *found)
{
	char *longer __autofree = xasprintf("%s_struct", object);
	bool is_structure = find_members(search, object, member, found);

	if (!found->count)
		find_members(search, longer, member, found);
	if (!found->count)
		find_members(search, usual_structure(object), member, found);
	return is_structure;
}

/* Are the letters of @object in the structure of @name, from the start of one of its words on? */
static bool abbreviates(const char *object, const char *name)
{
	const char *at = name;

	while (*at != '.' && (*at != *object || (at > name && at[-1] != '_')))
		at++;
	for (; *object && *at != '.'; at++)
		object += *at == *object;
	return !*object;
}

/* A structure with @object as one of its words comes first. */
static int compare_candidates(const void *left, const void *right, void *object)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	char *word __autofree = xasprintf("?(*_)%s[_.]*", (const char *)object);

	return compare_u64(fits(word, b), fits(word, a)) ?: compare_u64(strlen(a), strlen(b)) ?: strcmp(a, b);
}

static int fail_ambiguous(const struct search *search, const char *object, struct string_list *names)
{
	struct error *err = search->err;

	qsort_r(names->items, names->count, sizeof(char *), compare_candidates, (void *)object);
	error_set(err, STATUS_FAILED, "cannot tell which lock '%s' is; choose from", search->typed);
	for (size_t i = 0; i < names->count; i++) {
		if (i == MAX_CANDIDATES)
			return fail(err, "%s and %zu more", err->message, names->count - i);
		error_set(err, STATUS_FAILED, "%s%s %s", err->message, i ? "," : "", names->items[i]);
	}
	return -1;
}

/*
 * The structure is not given: @object is some pointer, or is empty. The functions from here on
 * return 1 if no lock fits.
 */
static int infer_structure(struct search *search, const char *object, const char *member, bool is_structure)
{
	struct string_list all __cleanup(string_list_deinit) = {};
	struct string_list related __cleanup(string_list_deinit) = {};
	bool complete = search->space->complete, common = fits(COMMON_MEMBERS, member);

	find_members(search, NULL, member, &all);
	for (size_t i = 0; i < all.count; i++)
		if (!*object || abbreviates(object, all.items[i]))
			*append(&related) = xstrdup(all.items[i]);
	if (!all.count || (!complete && common && !related.count))
		return 1;
	if (!is_structure && complete && all.count == 1)
		return settle(search, all.items[0]);
	if (is_structure || common || related.count != 1)
		return fail_ambiguous(search, object, related.count ? &related : &all);
	search->is_inferred = !complete;
	return settle(search, related.items[0]);
}

/* "init_mm.page_table_lock" is one lock, and not the class mm_struct.page_table_lock. */
static int find_in_variable(struct search *search, const char *variable, const char *member)
{
	struct string_list members __cleanup(string_list_deinit) = {};
	struct string_list names __cleanup(string_list_deinit) = {};
	struct string_list fitting __cleanup(string_list_deinit) = {};
	struct string_list found __cleanup(string_list_deinit) = {};

	search->space->list_variable(search->space->data, variable, &members, &names);
	filter_members(&members, NULL, member, &fitting);
	for (size_t i = 0; i < members.count; i++)
		if (string_list_has(&fitting, members.items[i]))
			*append(&found) = xstrdup(names.items[i]);
	string_list_sort_unique(&found);
	if (!found.count)
		return 1;
	/* In a recording, the only "lock" may be that of a structure inside the variable's. */
	if (found.count > 1 || (!search->space->complete && fits(COMMON_MEMBERS, member)))
		return fail_ambiguous(search, variable, &found);
	return settle(search, found.items[0]);
}

/* @path is OBJECT.MEMBER. Without @is_pointer, OBJECT is a structure or a variable. */
static int find_member(struct search *search, const char *path, bool is_pointer)
{
	char *object __autofree = check_alloc(strndup(path, strcspn(path, ".")));
	struct string_list found __cleanup(string_list_deinit) = {};
	const char *member = path + strlen(object) + 1;
	bool is_structure;

	if (!is_identifier(object) || !*member)
		return 1;
	is_structure = find_in_object(search, object, member, &found);
	if (found.count)
		return found.count == 1 ? settle(search, found.items[0]) : fail_ambiguous(search, object, &found);
	return is_pointer ? infer_structure(search, object, member, is_structure) : find_in_variable(search, object, member);
}

/* In "inode.i_data.i_mmap_rwsem", the lock is named after the innermost structure. */
static int find_path(struct search *search, const char *path, bool is_pointer)
{
	int ret = find_member(search, path, is_pointer);

	for (const char *rest = strchr(path, '.') + 1; ret > 0 && is_pointer && strchr(rest, '.');
	     rest = strchr(rest, '.') + 1)
		ret = find_member(search, rest, true);
	return ret;
}

static const struct known_spelling *find_known(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_spellings); i++)
		if (fits(known_spellings[i].pattern, path))
			return &known_spellings[i];
	return NULL;
}

/* @text is not a name as it stands, with or without its '&'. */
static int respell_expression(struct search *search, const char *text)
{
	char *path __autofree = xstrdup(text + (*text == '&'));
	bool is_subclass = cut_number(path, '/'), is_numbered = cut_number(path, '#') || is_subclass;
	const struct known_spelling *known;
	char *guess __autofree = NULL;
	const char *dot;
	bool is_pointer;
	int ret = 1;

	cut_subscripts(path);
	is_pointer = keep_last_pointer(path);
	known = find_known(path);
	search->is_part = is_numbered || (known && known->is_part);
	if (known)
		return settle(search, known->name);

	/* After a variable, "#2" and "/1" have meanings of their own. */
	dot = strchr(path, '.');
	if (dot)
		ret = find_path(search, path, is_pointer);
	else if (!is_numbered && strchr(text, '[') && has(search, path))
		ret = settle(search, path);
	else if (is_identifier(text))
		ret = infer_structure(search, "", text, false);
	if (ret <= 0)
		return ret;
	if (!dot)
		return give_up(search, text);
	if (!is_pointer)
		return give_up(search, text + (*text == '&'));
	guess = check_alloc(strndup(path, dot - path));
	search->spelling->name = xasprintf("%s%s", usual_structure(guess), dot);
	return 0;
}

int respell_lock(const char *typed, const struct lock_namespace *space, struct spelling *spelling,
		 struct error *err)
{
	struct search search = { typed, space, spelling, err };
	char *text __autofree = xstrdup(typed);

	if (has(&search, typed))
		return settle(&search, typed);
	undecorate(&search, text);
	if (strcmp(text, typed) != 0 && has(&search, text))
		return settle(&search, text);
	if (*text == '&' && text[1] && text[1] != '&' && has(&search, text + 1))
		return settle(&search, text + 1);
	return *text ? respell_expression(&search, text) : give_up(&search, typed);
}
