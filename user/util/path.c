// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/sysmacros.h>

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#define FIELDS_BEFORE_DEVICE	2

char *path_normalize(const char *path)
{
	char *copy __autofree = xstrdup(path);
	char *normal = xzalloc(strlen(path) + sizeof("/")), *end = normal, *state;

	*normal = '/';
	for (char *part = strtok_r(copy, "/", &state); part; part = strtok_r(NULL, "/", &state))
		if (strcmp(part, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), part);
	return normal;
}

const char *path_below(const char *directory, const char *path)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	if (strncmp(directory, path, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

#define UP	"/.."

static size_t leading_ups(const char *path)
{
	size_t count = 0;

	while ((path = path_below(UP, path)))
		count++;
	return count;
}

size_t path_levels_up(const char *path)
{
	return path[leading_ups(path) * strlen(UP)] ? 0 : leading_ups(path);
}

bool path_contains(const char *directory, const char *path)
{
	if (path_levels_up(directory) || !strcmp(directory, "/"))
		return leading_ups(path) <= path_levels_up(directory);
	return path_below(directory, path);
}

char *path_from(const char *root, const char *path)
{
	char *common __autofree = xstrdup(root);
	char *way __autofree = xzalloc(strlen(root) * strlen(UP) + strlen(path) + 1);
	char *end = way;

	while (*common && !path_below(common, path)) {
		*strrchr(common, '/') = '\0';
		end = stpcpy(end, UP);
	}
	stpcpy(end, path_below(common, path));
	return path_normalize(way);
}

/* The kernel writes spaces, line ends and backslashes as three octal digits. */
static const char *unescape(char *path)
{
	char *out = path;

	for (const char *at = path; *at; at++) {
		if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
			*out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
			at += 3;
		} else {
			*out++ = *at;
		}
	}
	*out = '\0';
	return path;
}

static u64 parse_device(const char *text)
{
	char *end;
	unsigned long first = strtoul(text, &end, 10);

	return *end == ':' ? makedev(first, strtoul(end + 1, NULL, 10)) : 0;
}

static void parse_line(struct mounts *mounts, char *line)
{
	char *device, *root, *point, *type;

	for (int i = 0; i < FIELDS_BEFORE_DEVICE; i++)
		strsep(&line, " ");
	device = strsep(&line, " ");
	root = strsep(&line, " ");
	point = strsep(&line, " ");
	type = line ? strstr(line, " - ") : NULL;
	if (!type)
		return;
	type += strlen(" - ");
	type[strcspn(type, " ")] = '\0';
	*append(mounts) = (struct mount){ type, unescape(root), unescape(point), parse_device(device) };
}

void mounts_parse(struct mounts *mounts, char *text)
{
	mounts->text = text;
	while (text)
		parse_line(mounts, strsep(&text, "\n"));
}

/* In a cgroup namespace, a mount that was made outside it can have a root such as "/..". */
static bool shows_more(const struct mount *mount, const struct mount *other)
{
	if (path_levels_up(mount->root) != path_levels_up(other->root))
		return path_levels_up(mount->root) > path_levels_up(other->root);
	return strlen(mount->root) < strlen(other->root);
}

const struct mount *mounts_find(struct mounts *mounts, const char *type)
{
	const struct mount *best = NULL;

	if (!mounts->text)
		mounts_parse(mounts, read_file("/proc/self/mountinfo", NULL) ?: xstrdup(""));
	for (size_t i = 0; i < mounts->count; i++) {
		const struct mount *mount = &mounts->items[i];

		if (!strcmp(mount->type, type) && (!best || shows_more(mount, best)))
			best = mount;
	}
	return best;
}

void mounts_deinit(struct mounts *mounts)
{
	free(mounts->text);
	free(mounts->items);
}
