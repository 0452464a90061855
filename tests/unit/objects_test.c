// SPDX-License-Identifier: GPL-2.0-only
/* From the module's descriptions of objects to their names, and what a reused address shows. */
#include <sys/sysmacros.h>

#include "lock/object.h"
#include "unit.h"

#define ROOT	"1 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
#define BIND	"2 1 8:2 /sub /mnt/a\\040b rw - ext4 /dev/sda2 rw\n"
#define OTHER	"2 1 8:2 / /other rw - ext4 /dev/sda2 rw\n"

static char *name_of(const struct mount_history *mounts, unsigned int partition, const char *path)
{
	struct lockctl_object object = { 12, makedev(8, partition), LOCKCTL_OBJECT_INODE, "sda" };

	snprintf(object.path, sizeof(object.path), "%s", path);
	return object_name(&object, mounts);
}

UNIT(paths_are_under_a_mount_that_shows_them)
{
	struct mount_history mounts __cleanup(mount_history_deinit) = {};

	mount_history_add(&mounts, xstrdup(ROOT BIND));
	EXPECT_NEW_STRING("/", name_of(&mounts, 1, "/"));
	EXPECT_NEW_STRING("/etc/passwd", name_of(&mounts, 1, "/etc/passwd"));
	EXPECT_NEW_STRING("/mnt/a b", name_of(&mounts, 2, "/sub"));
	EXPECT_NEW_STRING("/mnt/a b/file", name_of(&mounts, 2, "/sub/file"));
	EXPECT_NEW_STRING("sda (8:2): /subway", name_of(&mounts, 2, "/subway"));
	EXPECT_NEW_STRING("sda (8:1): .../end", name_of(&mounts, 1, ".../end"));
	EXPECT_NEW_STRING("sda (8:1): inode 12", name_of(&mounts, 1, ""));
}

UNIT(a_new_mount_may_not_be_the_one_that_was_described)
{
	struct mount_history mounts __cleanup(mount_history_deinit) = {};

	mount_history_add(&mounts, xstrdup(ROOT BIND));
	mount_history_add(&mounts, xstrdup(ROOT OTHER));
	EXPECT_NEW_STRING("/file", name_of(&mounts, 1, "/file"));
	EXPECT_NEW_STRING("sda (8:2): /sub", name_of(&mounts, 2, "/sub"));
	mount_history_add(&mounts, NULL);
	EXPECT_NEW_STRING("sda (8:2): /sub", name_of(&mounts, 2, "/sub"));
	mount_history_add(&mounts, NULL);
	EXPECT_NEW_STRING("/other/sub", name_of(&mounts, 2, "/sub"));
}

static char *after_adding(struct lock_object *object, const char *name, u32 id, u64 ns)
{
	lock_object_add(object, &(struct lock_object){ (char *)name, id, ns, .partial = !name });
	return lock_object_text(object);
}

UNIT(one_object_can_change_its_name_and_two_are_several)
{
	struct lock_object object __cleanup(lock_object_reset) = {};

	EXPECT_NEW_STRING("/a", after_adding(&object, "/a", 1, 10));
	EXPECT_NEW_STRING("/b", after_adding(&object, "/b", 1, 10));
	EXPECT_NEW_STRING("/b", after_adding(&object, "sda (8:1): inode 12", 1, 10));
	EXPECT_NEW_STRING("in part /b", after_adding(&object, NULL, 0, 10));
	EXPECT_NEW_STRING("several, such as /b", after_adding(&object, "/c", 2, 20));
	EXPECT_NEW_STRING("several, such as /c", after_adding(&object, "/c", 2, 20));
}

static const char *confirmed(struct recording *recording, const char *class)
{
	struct lock *lock = recording_lock(recording, &(struct lock_identity){ recording->locks.count });

	lock->names.class = xstrdup(class);
	lock->object = (struct lock_object){ xstrdup("/a"), .kind = LOCKCTL_OBJECT_DENTRY };
	complete_objects(recording, &(struct u64_list){}, &(struct string_list){});
	return lock->object.name;
}

UNIT(a_dentry_in_merged_caches_needs_its_name)
{
	struct recording recording __cleanup(recording_deinit) = {};

	EXPECT_NE(NULL, confirmed(&recording, "dentry.d_lockref.lock"));
	EXPECT_NE(NULL, confirmed(&recording, "&dentry+0x58"));
	EXPECT_EQ(NULL, confirmed(&recording, "&dentry|other+0x58"));
	EXPECT_EQ(NULL, confirmed(&recording, "other.lock"));
}

TEST_HARNESS_MAIN
