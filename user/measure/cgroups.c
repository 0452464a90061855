// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's ID is the inode number of its directory. */
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "measure/cgroups.h"

#define ROOT_CGROUP_ID	1

static const struct mount *find_mount(struct cgroups *cgroups)
{
	return mounts_find(cgroups->mounts, "cgroup2");
}

bool kernel_has_cgroups(void)
{
	return !access("/proc/self/cgroup", F_OK);
}

const char *why_no_cgroups(void)
{
	if (!kernel_has_cgroups())
		return "this kernel lacks CONFIG_CGROUPS";
	return "no cgroup2 file system is mounted, and version 1 cgroups are not measured";
}

bool cgroups_are_mounted(struct cgroups *cgroups)
{
	return find_mount(cgroups);
}

static bool find_directory(const struct mount *mount, const char *below, u64 *id)
{
	char *path __autofree = xasprintf("%s%s", mount->point, below ?: "");
	struct stat status, top;

	if (!below || stat(path, &status) || stat(mount->point, &top))
		return false;
	*id = status.st_ino;
	return S_ISDIR(status.st_mode) && status.st_dev == top.st_dev;
}

int cgroups_resolve(struct cgroups *cgroups, const char *name, u64 *id, struct error *err)
{
	const struct mount *mount = find_mount(cgroups);
	char *path __autofree = path_normalize(name);

	if (!mount)
		return fail(err, "cannot find the cgroup '%s': %s", name, why_no_cgroups());
	if (find_directory(mount, path_below(mount->root, path), id) ||
	    find_directory(mount, path_below(mount->point, path), id))
		return 0;
	return fail(err, "no cgroup '%s' under %s", name, mount->point);
}

static void learn(struct cgroups *cgroups, const struct mount *mount, const FTSENT *entry)
{
	struct place *known = places_add(&cgroups->paths, entry->fts_statp->st_ino);
	char *path __autofree = NULL;

	if (known->label)
		return;
	path = xasprintf("%s/%s", mount->root, entry->fts_path + strlen(mount->point));
	known->label = path_normalize(path);
}

static void walk(struct cgroups *cgroups, const struct mount *mount)
{
	char *const roots[] = { (char *)mount->point, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const FTSENT *entry;
	dev_t device = 0;

	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D)
			continue;
		device = entry->fts_level ? device : entry->fts_statp->st_dev;
		if (entry->fts_statp->st_dev == device)
			learn(cgroups, mount, entry);
	}
	if (tree)
		fts_close(tree);
}

void cgroups_survey(struct cgroups *cgroups)
{
	const struct mount *mount = find_mount(cgroups);
	struct place *root;

	if (mount) {
		walk(cgroups, mount);
		return;
	}
	root = places_add(&cgroups->paths, ROOT_CGROUP_ID);
	root->label = root->label ?: xstrdup("/");
}

void cgroups_name(struct cgroups *cgroups, struct recording *recording)
{
	size_t before = cgroups->paths.count;

	for (size_t i = 0; i < recording->cgroups.count; i++)
		places_add(&cgroups->paths, ((const struct place *)recording->cgroups.items[i])->address);
	if (cgroups->paths.count > before)
		cgroups_survey(cgroups);
	for (size_t i = 0; i < recording->cgroups.count; i++) {
		struct place *cgroup = recording->cgroups.items[i];
		const char *path = places_add(&cgroups->paths, cgroup->address)->label;

		if (path && !cgroup->label)
			cgroup->label = xstrdup(path);
	}
}

void cgroups_deinit(struct cgroups *cgroups)
{
	places_deinit(&cgroups->paths);
}
