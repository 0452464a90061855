// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <strings.h>

#include "lockctl.h"
#include "util/locktype.h"

#define SPIN	LOCKCTL_TYPE_SPIN
#define READ	LOCKCTL_TYPE_READ
#define WRITE	LOCKCTL_TYPE_WRITE
#define RT	LOCKCTL_TYPE_RT
#define PERCPU	LOCKCTL_TYPE_PERCPU
#define MUTEX	LOCKCTL_TYPE_MUTEX

enum spelling { NAME, FAMILY, ALIAS, OTHER_ALIAS, NR_SPELLINGS };

static const char *const spellings[LOCKCTL_NR_TYPES][NR_SPELLINGS] = {
	[0]		 = { "semaphore", "semaphore" },
	[SPIN]		 = { "spinlock", "spinlock" },
	[SPIN | READ]	 = { "rwlock:R", "rwlock" },
	[SPIN | WRITE]	 = { "rwlock:W", "rwlock" },
	[READ]		 = { "rwsem:R", "rwsem" },
	[WRITE]		 = { "rwsem:W", "rwsem" },
	[RT]		 = { "rt-mutex", "rt-mutex", "rtmutex" },
	[RT | READ]	 = { "rwlock-rt:R", "rwlock-rt" },
	[RT | WRITE]	 = { "rwlock-rt:W", "rwlock-rt" },
	[PERCPU | READ]	 = { "pcpu-sem:R", "percpu-rwsem", "pcpu-sem", "percpu-rwsem:R" },
	[PERCPU | WRITE] = { "pcpu-sem:W", "percpu-rwsem", "pcpu-sem", "percpu-rwsem:W" },
	[MUTEX]		 = { "mutex", "mutex" },
	[MUTEX | SPIN]	 = { "mutex", "mutex", "mutex:spin", "mutex-spin" },

	[LOCKCTL_TYPE_SOCKET]	= { "socket", "socket", "sock" },
	[LOCKCTL_TYPE_FOLIO]	= { "folio", "folio", "page" },
	[LOCKCTL_TYPE_BUFFER]	= { "buffer", "buffer" },
	[LOCKCTL_TYPE_BIT]	= { "bitlock", "bitlock", "bit" },
	[LOCKCTL_TYPE_VMA]	= { "vma", "vma" },
	[LOCKCTL_TYPE_LOCKREF]	= { "lockref", "lockref" },
	[LOCKCTL_TYPE_BIT_SPIN]	= { "bit-spin", "bit-spin", "bit-spinlock" },
	[LOCKCTL_TYPE_SEQCOUNT]	= { "seqcount", "seqcount", "seqlock" },
};

static const char *const only_classes[LOCKCTL_NR_TYPES] = {
	[LOCKCTL_TYPE_SOCKET]	= "sock.sk_lock",
	[LOCKCTL_TYPE_FOLIO]	= "folio.PG_locked",
	[LOCKCTL_TYPE_BUFFER]	= "buffer_head.BH_Lock",
	[LOCKCTL_TYPE_VMA]	= "vm_area_struct.vm_refcnt",
};

const char *locktype_only_class(u32 type)
{
	return type < LOCKCTL_NR_TYPES ? only_classes[type] : NULL;
}

u64 locktype_of_class(const char *class)
{
	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (only_classes[type] && !strcasecmp(class, only_classes[type]))
			return BIT_ULL(type);
	return 0;
}

static const char *type_name(u32 type, enum spelling spelling)
{
	return type < LOCKCTL_NR_TYPES && spellings[type][NAME] ? spellings[type][spelling] :
								  "unknown";
}

const char *locktype_name(u32 type)
{
	return type_name(type, NAME);
}

const char *locktype_family(u32 type)
{
	return type_name(type, FAMILY);
}

u64 locktype_all_of_family(u32 type)
{
	u64 types = 0;

	for (u32 other = 0; other < LOCKCTL_NR_TYPES; other++)
		if (!strcmp(locktype_family(other), locktype_family(type)))
			types |= BIT_ULL(other);
	return types;
}

u64 locktype_families(u64 types)
{
	u64 all = 0;

	for (; types; types &= types - 1)
		all |= locktype_all_of_family(__builtin_ctzll(types));
	return all;
}

u32 locktype_first_of_family(u32 type)
{
	u32 first = 0;

	while (strcmp(locktype_family(first), locktype_family(type)) != 0)
		first++;
	return first;
}

static const char *common_spelling(u64 types, enum spelling spelling)
{
	const char *common = NULL;

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++) {
		if (!(types & BIT_ULL(type)))
			continue;
		if (common && strcmp(common, type_name(type, spelling)) != 0)
			return NULL;
		common = type_name(type, spelling);
	}
	return common;
}

const char *locktype_describe(u64 types)
{
	return common_spelling(types, NAME) ?: common_spelling(types, FAMILY) ?: "mixed";
}

char *locktype_list_families(u64 types)
{
	char *names = NULL;

	for (; types; types &= ~locktype_all_of_family(__builtin_ctzll(types))) {
		char *before __autofree = names;

		names = xasprintf("%s%s%s", before ?: "", before ? ", " : "",
				  locktype_family(__builtin_ctzll(types)));
	}
	return names;
}

int locktype_parse(const char *name, u64 *types, struct error *err)
{
	u64 found = 0;

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		for (size_t i = 0; i < NR_SPELLINGS && spellings[type][i]; i++)
			if (!strcasecmp(name, spellings[type][i]))
				found |= BIT_ULL(type);
	if (!found)
		return fail_usage(err,
				  "no lock type '%s'; there are spinlock, mutex, semaphore, rt-mutex, socket, folio, buffer, bitlock, vma; with optional :R or :W rwlock, rwsem, rwlock-rt, pcpu-sem; and for --spin lockref, bit-spin, seqcount",
				  name);
	*types |= found;
	return 0;
}

void locktype_list(struct string_list *names)
{
	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++) {
		const char *name = spellings[type][NAME];

		if (!name)
			continue;
		*append(names) = xstrdup(name);
		*append(names) = check_alloc(strndup(name, strcspn(name, ":")));
	}
}
