// SPDX-License-Identifier: GPL-2.0-only
/* Lock names, from a fake slab directory and this program's own DWARF. */
#include <stdint.h>
#include <sys/stat.h>

#include "ksym/kallsyms.h"
#include "lock/contents.h"
#include "lock/names.h"
#include "lock/typed.h"
#include "query/filter.h"
#include "types_files.h"
#include "types_kernel.h"
#include "unit.h"

enum { SPINLOCK = 1, RWSEM = 2, MUTEX = 32 };

struct left {
	long padding;
	spinlock_t lock;
	struct mutex mutex;
};

struct right {
	long padding;
	spinlock_t lock;
	int rest[2];
};

struct pipe_inode_info {
	struct mutex mutex;
	char rest[150];
};

/* The inode in this one is ambiguous, since its cache is merged with an unknown one. */
struct rare_inode {
	char rest[300];
	struct inode inode;
};

/* No cache is named after this one. */
struct stray_inode {
	char rest[400];
	struct inode inode;
};

/* The symbols of these are in fake_kernel_init(), as if KASLR had moved them. */
#define KASLR	0x40000000UL

struct task_struct {
	long state;
	struct raw_spinlock pi_lock;
} init_task;

static struct fs_inode root_inodes[2] __attribute__((__used__));

static const struct {
	struct rare_inode *rare;
	struct stray_inode *stray;
	struct left *left;
	struct right *right;
	struct pipe_inode_info *pipe;
} also_described __attribute__((__used__));

struct fake_kernel {
	char *directory;
	struct symbols symbols;
	struct lock_offsets lock_offsets;
	struct catalog catalog;
};

static void add_cache(const struct fake_kernel *fake_kernel, const char *name, const char *pool, size_t size)
{
	char *path __autofree = xasprintf("%s/%s", fake_kernel->directory, pool ?: name);
	char *link __autofree = xasprintf("%s/%s", fake_kernel->directory, name);
	char *text __autofree = xasprintf("%zu\n", size);

	mkdir(path, 0700);
	put_file(path, "object_size", text, strlen(text));
	if (pool && symlink(pool, link))
		abort();
}

static void fake_kernel_init(struct fake_kernel *fake_kernel)
{
	char *kallsyms = xasprintf("1000 T schedule\n2000 T pipe_read\n3000 T other\n"
		"5000 d a_lock\n6000 d a_block\n7000 t a_function_lock\n8000 d __ksymtab_a_lock\n"
		"a000 d root_inodes\n%lx D init_task\n%lx d root_inodes\n%lx D _end\n",
		(uintptr_t)&init_task + KASLR, (uintptr_t)root_inodes + KASLR, 2 * KASLR);
	struct error err;

	fake_kernel->directory = check_alloc(mkdtemp(xstrdup("/tmp/slab.XXXXXX")));
	fake_kernel->lock_offsets = (struct lock_offsets){ true, NO_OFFSET, NO_OFFSET, NO_OFFSET };
	fake_kernel->catalog = (struct catalog){ &fake_kernel->symbols, &fake_kernel->lock_offsets, fake_kernel->directory,
						 .looked_for_types = true };
	if (types_from_elf(&fake_kernel->catalog.types, "/proc/self/exe", &err) ||
	    kallsyms_parse(&fake_kernel->symbols.table, kallsyms, strlen(kallsyms), "", &err))
		abort();
	symtab_finish(&fake_kernel->symbols.table);
	symtab_hash_names(&fake_kernel->symbols.table);
	add_cache(fake_kernel, "fs_inode_cache", NULL, sizeof(struct fs_inode));
	add_cache(fake_kernel, "every_lock", NULL, 4096);
	add_cache(fake_kernel, "left", ":1", sizeof(struct left));
	add_cache(fake_kernel, "right", ":1", sizeof(struct left));
	add_cache(fake_kernel, "overlay", ":2", sizeof(struct overlay));
	add_cache(fake_kernel, "mystery", ":2", sizeof(struct overlay));
	add_cache(fake_kernel, "kmalloc-192", NULL, 192);
	add_cache(fake_kernel, "kmalloc-part-01-192", NULL, 192);
	add_cache(fake_kernel, "kmalloc-256", NULL, 256);
}

static void fake_kernel_deinit(struct fake_kernel *fake_kernel)
{
	catalog_deinit(&fake_kernel->catalog);
	symbols_deinit(&fake_kernel->symbols);
	remove_directory(&fake_kernel->directory);
}

/* @callers ends with NULL. */
static char *name_of(struct lock_identity identity, const char *const *callers)
{
	struct recording recording __cleanup(recording_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct lock *lock = recording_lock(&recording, &identity);

	fake_kernel_init(&fake_kernel);
	for (u64 i = 0; callers && callers[i]; i++) {
		recording_frame(&recording, i, 0)->label = xstrdup(callers[i]);
		recording_add_caller_sample(&recording,
					    &(struct caller_sample){ lock, stack_at(&recording, &i, 1) });
	}
	describe_locks(&fake_kernel.catalog, &recording);
	return xstrdup(lock->names.label);
}

#define LOCK(cache, offset, family)	((struct lock_identity){ 0x9000, cache, 192, offset, family })
#define FROM(...)			((const char *const[]){ __VA_ARGS__, NULL })

UNIT(cache_size_offset_and_type_must_all_fit)
{
	const u32 at = offsetof(struct fs_inode, vfs_inode.i_rwsem);
	char *lesser __autofree = xasprintf("&fs_inode_cache+0x%x", at);

	EXPECT_NEW_STRING("inode.i_rwsem", name_of(LOCK("fs_inode_cache", at, RWSEM), NULL));
	EXPECT_NEW_STRING(lesser, name_of(LOCK("fs_inode_cache", at, MUTEX), NULL));
	EXPECT_NEW_STRING("&fs_inode_cache+0x0", name_of(LOCK("fs_inode_cache", 0, SPINLOCK), NULL));
	EXPECT_NEW_STRING("&every_lock+0x0", name_of(LOCK("every_lock", 0, SPINLOCK), NULL));
	EXPECT_NEW_STRING("&destroyed+0x8", name_of(LOCK("destroyed", 8, SPINLOCK), NULL));
}

UNIT(merged_caches_name_only_what_one_of_them_can_be)
{
	EXPECT_NEW_STRING("left.mutex", name_of(LOCK("right", 12, MUTEX), NULL));
	EXPECT_NEW_STRING("&left|right+0x8", name_of(LOCK("left", 8, SPINLOCK), NULL));
	EXPECT_NEW_STRING("&mystery|overlay+0x4", name_of(LOCK("overlay", 4, RWSEM), NULL));
}

UNIT(lock_of_unknown_type_is_named_by_its_function)
{
	const struct lock_identity lock = LOCK("kmalloc-192", 0, MUTEX);

	EXPECT_NEW_STRING("lock@other", name_of(lock, FROM("pipe_read+0x1", "other.isra.0+0x2")));
	EXPECT_NEW_STRING("lock@other", name_of(LOCK("left", 8, SPINLOCK), FROM("other+0x2")));
	EXPECT_NEW_STRING("lock@other", name_of((struct lock_identity){ 4 * KASLR }, FROM("other+0x2")));
	EXPECT_NEW_STRING("&every_lock+0x0", name_of(LOCK("every_lock", 0, SPINLOCK), FROM("other+0x2")));
	EXPECT_NEW_STRING("&kmalloc-192+0x0", name_of(lock, NULL));
}

UNIT(partitions_of_a_kmalloc_cache_have_one_name)
{
	EXPECT_NEW_STRING("&kmalloc-192+0x0", name_of(LOCK("kmalloc-rnd-07-192", 0, MUTEX), NULL));
	EXPECT_NEW_STRING("&kmalloc-192+0x0", name_of(LOCK("kmalloc-part-15-192", 0, MUTEX), NULL));
	EXPECT_NEW_STRING("&kmalloc-cg-192+0x0", name_of(LOCK("kmalloc-cg-192", 0, MUTEX), NULL));
	EXPECT_NEW_STRING("&kmalloc-rnd-", drop_kmalloc_partition(xstrdup("&kmalloc-rnd-")));
}

/* How a wait for this lock matches -L @name when the recording is read later. */
static enum match fit_of(struct fake_kernel *fake_kernel, struct lock_identity identity, const char *name)
{
	struct recording recording __cleanup(recording_deinit) = {};
	struct string_list unknown_names __cleanup(string_list_deinit) = {};
	const struct row row = { .key.lock = recording_lock(&recording, &identity) };
	const struct filter filter = { .locks = { (char **)&name, 1 } };
	struct row_filter row_filter __cleanup(row_filter_deinit) = {};

	describe_locks(&fake_kernel->catalog, &recording);
	row_filter_init(&row_filter, &filter, &recording, &unknown_names);
	return row_filter_match(&row_filter, &row);
}

UNIT(member_covers_variables_but_not_others_of_their_name)
{
	const u64 second = (uintptr_t)&root_inodes[1].vfs_inode.i_rwsem + KASLR;
	const u64 namesake = 0xa000 + offsetof(struct fs_inode, vfs_inode.i_rwsem);
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct error err;

	fake_kernel_init(&fake_kernel);
	ASSERT_EQ(0, select_locks(&fake_kernel.catalog, "inode.i_rwsem", &set, &err));
	ASSERT_EQ(2, set.addresses.count);
	EXPECT_EQ(second - sizeof(struct fs_inode), set.addresses.items[0]);
	EXPECT_EQ(second, set.addresses.items[1]);
	EXPECT_EQ(MATCH_ALL, fit_of(&fake_kernel, (struct lock_identity){ second, .family = RWSEM }, "inode.i_rwsem"));
	EXPECT_EQ(MATCH_NONE, fit_of(&fake_kernel, (struct lock_identity){ namesake, .family = RWSEM }, "inode.i_rwsem"));
}

UNIT(member_says_what_it_leaves_out)
{
	const u32 at = offsetof(struct rare_inode, inode.i_rwsem);
	char *place __autofree = xasprintf("leaves out '&rare_inode|secret+0x%x'", at);
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	const struct string_list *warnings = &fake_kernel.catalog.warnings;
	struct error err;

	fake_kernel_init(&fake_kernel);
	add_cache(&fake_kernel, "rare_inode", ":3", sizeof(struct rare_inode));
	add_cache(&fake_kernel, "secret", ":3", sizeof(struct rare_inode));
	ASSERT_EQ(0, select_locks(&fake_kernel.catalog, "left.mutex", &set, &err));
	ASSERT_EQ(1, warnings->count);
	EXPECT_HAS(warnings->items[0], "any variable with a struct left in a module");
	ASSERT_EQ(0, select_locks(&fake_kernel.catalog, "inode.i_rwsem", &set, &err));
	ASSERT_EQ(4, warnings->count);
	EXPECT_HAS(warnings->items[1], "leaves out '&mystery|overlay+0x4'");
	EXPECT_HAS(warnings->items[2], place);
	EXPECT_HAS(warnings->items[3], "leaves out any allocated struct stray_inode, for which");
	EXPECT_EQ(MATCH_UNKNOWN, fit_of(&fake_kernel, LOCK("secret", at, RWSEM), "inode.i_rwsem"));
	EXPECT_EQ(MATCH_NONE, fit_of(&fake_kernel, LOCK("secret", 0, RWSEM), "inode.i_rwsem"));
}

UNIT(names_are_cached_until_the_caches_change)
{
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct lock_identity lock = LOCK("left", 12, MUTEX);

	fake_kernel_init(&fake_kernel);
	for (int i = 0; i < 3; i++, lock.address += 64)
		EXPECT_EQ(MATCH_ALL, fit_of(&fake_kernel, lock, "left.mutex"));
	EXPECT_EQ(1, fake_kernel.catalog.object_names.count);
	add_cache(&fake_kernel, "newcomer", ":1", sizeof(struct left));
	EXPECT_EQ(MATCH_UNKNOWN, fit_of(&fake_kernel, lock, "left.mutex"));
}

UNIT(caches_are_read_again_only_when_the_list_has_changed)
{
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct slab_caches *caches = &fake_kernel.catalog.caches;

	fake_kernel_init(&fake_kernel);
	cache_object_size(caches, caches_find(catalog_caches(&fake_kernel.catalog), "every_lock"));
	catalog_invalidate_caches(&fake_kernel.catalog);
	EXPECT_EQ(4096, caches_find(catalog_caches(&fake_kernel.catalog), "every_lock")->object_size);
	add_cache(&fake_kernel, "newcomer", ":1", sizeof(struct left));
	catalog_invalidate_caches(&fake_kernel.catalog);
	EXPECT_NE(NULL, caches_find(catalog_caches(&fake_kernel.catalog), "newcomer"));
}

/* The classes, or the error message. */
static char *select_as_text(const char *name)
{
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct error err;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fake_kernel_init(&fake_kernel);
	if (select_locks(&fake_kernel.catalog, name, &set, &err)) {
		fputs(err.message, out);
	} else {
		for (size_t i = 0; i < set.classes.count; i++) {
			const struct slab_matcher *class = &set.classes.items[i];

			fprintf(out, "[%s %u +%d, %zu callers]", class->cache, class->shared_size,
				(int)class->offset, class->callers.count);
		}
	}
	fclose(out);
	return text;
}

UNIT(selections_and_errors)
{
	static const char *const cases[][2] = {
		{ "&fs_inode_cache", "[fs_inode_cache 0 +-1, 0 callers]" },
		{ "inode.i_rwsem", "[fs_inode_cache 0 +" },
		{ "left.mutex", "[left 0 +12, 0 callers][right 0 +12, 0 callers]" },
		{ "&left|right+0x8", "[left 0 +8, 0 callers][right 0 +8, 0 callers]" },
		{ "pipe_inode_info.mutex", "no code is seen to take it" },
		{ "lock@pipe_read", "[ 0 +-1, 1 callers]" },
		{ "lock@a_lock", "the kernel has no function 'a_lock'" },
		{ "ptdesc.ptl", "[page->ptl 0 +0, 0 callers]" },
		{ "&kmalloc-part-01-192+8", "[kmalloc-192 0 +8, 0 callers]" },
		{ "&kmalloc-rnd-15-192", "[kmalloc-192 0 +-1, 0 callers]" },
		{ "left.lock", "cannot be distinguished from other locks at '&left|right+0x8'" },
		{ "&left", "'left' is '&left|right'; use that name, or boot with slab_nomerge" },
		{ "left.lokc", "struct left has left.lock, left.mutex" },
		{ "every_lock.spin", "in no slab cache that lockctl knows" },
		{ "nothing.lock", "struct nothing is not defined" },
		{ "&", "no slab cache named ''" },
		{ "&kmalloc-192+x", "offset" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text __autofree = select_as_text(cases[i][0]);

		EXPECT_HAS(text, cases[i][1]);
	}
}

/* The name that was selected, or the error message. */
static char *select_typed(const char *typed)
{
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	char *name __autofree = xstrdup(typed);
	struct error err;

	fake_kernel_init(&fake_kernel);
	return xstrdup(select_typed_locks(&fake_kernel.catalog, &name, &set, &err) ? err.message : name);
}

UNIT(typed_names_are_looked_up_in_the_kernel)
{
	static const char *const cases[][2] = {
		{ "i_rwsem", "inode.i_rwsem" },
		{ "&dir->i_rwsem", "inode.i_rwsem" },
		{ "&left->mutex/1", "left.mutex" },
		{ "&init_task.pi_lock", "init_task+0x8" },
		{ "&a_lock (spinlock)", "a_lock" },
		{ "&fs_inode_cache", "&fs_inode_cache" },
		{ "left->i_rwsem", "cannot tell which lock 'left->i_rwsem' is; choose from inode.i_rwsem" },
		{ "&x->mutex", "cannot tell which lock '&x->mutex' is; choose from left.mutex, every_lock.mutex, pipe_inode_info.mutex" },
		{ "left->lokc", "no lock named 'left.lokc'; struct left has left.lock, left.mutex" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEW_STRING(cases[i][1], select_typed(cases[i][0]));
}

int a_counter;

UNIT(variables_are_covered_whole_unless_they_are_no_lock)
{
	char *kallsyms = xstrdup("1000 T schedule\n2000 D __start_rodata\n2010 R a_table\n3000 D __end_rodata\n"
				 "3000 D __init_begin\n3010 d boot_lock\n4000 D __init_end\n4000 D jiffies\n"
				 "4040 d a_flag\n4041 d a_byte\n4080 d a_mutex\n40a0 d mount_lock\n40e0 d queues\n"
				 "9000 d a_counter\n9004 D init_task\na000 D _end\n");
	static const char *const refused[][2] = {
		{ "jiffies", "'jiffies' is not a lock" }, { "&a_table", "read-only" }, { "boot_lock", "freed" },
		{ "a_flag", "smaller than any lock" }, { "&a_mutxe", "nor is there such a variable" },
	};
	static const char *const names[] = { "a_mutex", "queues+0", "queues", "mount_lock", "a_counter" };
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct catalog *catalog = &fake_kernel.catalog;
	struct symbols *symbols = &fake_kernel.symbols;
	struct error err;

	fake_kernel_init(&fake_kernel);
	symtab_deinit(&symbols->table);
	ASSERT_EQ(0, kallsyms_parse(&symbols->table, kallsyms, strlen(kallsyms), "", &err));
	symtab_finish(&symbols->table);
	append(&symbols->percpu_offsets);
	append(&symbols->percpu_offsets);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		char *name __autofree = xstrdup(refused[i][0]);

		EXPECT_EQ(-1, select_typed_locks(catalog, &name, &set, &err));
		EXPECT_HAS(err.message, refused[i][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_EQ(0, select_locks(catalog, names[i], &set, &err));
		select_inside_variable(catalog, names[i], &set, &set.addresses);
	}
	ASSERT_EQ(2, set.classes.count);
	EXPECT_EQ(0x40e0, set.classes.items[0].addresses.items[0].start);
	EXPECT_EQ(0x9000, set.classes.items[0].addresses.items[0].end);
	EXPECT_EQ(0x40a0, set.classes.items[1].addresses.items[0].start);
	ASSERT_EQ(1, catalog->warnings.count);
	EXPECT_HAS(catalog->warnings.items[0], "'a_counter' is no lock");
	EXPECT_TRUE(variable_may_have_no_lock(catalog, "queues"));
	EXPECT_FALSE(variable_may_have_no_lock(catalog, "a_mutex"));
}

static char *lock_list(const char *prefix)
{
	struct string_list names __cleanup(string_list_deinit) = {};
	struct fake_kernel fake_kernel __cleanup(fake_kernel_deinit) = {};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fake_kernel_init(&fake_kernel);
	list_lock_names(&fake_kernel.catalog, prefix, &names);
	string_list_sort_unique(&names);
	for (size_t i = 0; i < names.count; i++)
		fprintf(out, "%s%s", i ? " " : "", names.items[i]);
	fclose(out);
	return text;
}

UNIT(lock_list_has_variables_members_and_caches)
{
	EXPECT_NEW_STRING("a_lock", lock_list("a_"));
	EXPECT_NEW_STRING("", lock_list("__"));
	EXPECT_NEW_STRING("left.lock left.mutex", lock_list("left"));
	EXPECT_NEW_STRING("", lock_list("wait_queue_head."));
	EXPECT_NEW_STRING("pipe_inode_info.mutex", lock_list("pipe"));
	EXPECT_NEW_STRING("mmap_lock", lock_list("mm"));
	EXPECT_NEW_STRING("&every_lock &fs_inode_cache &kmalloc-192 &kmalloc-256 &left|right &mystery|overlay", lock_list("&"));
}

TEST_HARNESS_MAIN
