// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "spaces/region.h"

static bool take_number(char **line, const char *end, int base, u64 *value)
{
	const char *word = strsep(line, end);

	return word && parse_u64(word, base, value);
}

/* start-end r-xp offset major:minor inode name */
static bool parse_line(char *line, struct region *region)
{
	const char *access;
	u64 high, low;

	*region = (struct region){};
	if (!take_number(&line, "-", 16, &region->start) ||
	    !take_number(&line, " ", 16, &region->end))
		return false;
	access = strsep(&line, " ");
	if (!take_number(&line, " ", 16, &region->offset) || !take_number(&line, ":", 16, &high) ||
	    !take_number(&line, " ", 16, &low) || !take_number(&line, " ", 10, &region->inode) ||
	    !line)
		return false;
	region->executable = strchr(access, 'x');
	region->device = makedev(high, low);
	region->name = line + strspn(line, " ");
	return region->start < region->end;
}

bool region_parse_next(char **text, struct region *region)
{
	while (*text)
		if (parse_line(strsep(text, "\n"), region))
			return true;
	return false;
}

bool region_of_own(const void *address, struct region *region)
{
	char *maps __autofree = read_file("/proc/self/maps", NULL);

	for (char *rest = maps; region_parse_next(&rest, region);) {
		region->name = NULL;
		if ((unsigned long)address - region->start < region->end - region->start)
			return true;
	}
	return false;
}

static char *read_about(u32 tid, const char *file)
{
	char *path __autofree = xasprintf("/proc/%u/%s", tid, file);
	char *text = read_file(path, NULL);

	if (text && *text)
		return text;
	free(text);
	return NULL;
}

static char *read_through_others(u32 pid, u32 *thread)
{
	char *path __autofree = xasprintf("/proc/%u/task", pid);
	DIR *threads = opendir(path);
	char *maps = NULL;
	u64 tid;

	if (!threads)
		return NULL;
	for (struct dirent *entry = readdir(threads); entry && !maps; entry = readdir(threads)) {
		if (!parse_u64(entry->d_name, 10, &tid) || tid == pid)
			continue;
		*thread = tid;
		maps = read_about(tid, "maps");
	}
	closedir(threads);
	return maps;
}

char *regions_read(u32 pid, u32 *thread)
{
	*thread = pid;
	return read_about(pid, "maps") ?: read_through_others(pid, thread);
}

u32 process_of_thread(u32 tid)
{
	static const char label[] = "\nTgid:";
	char *status __autofree = read_about(tid, "status");
	const char *line = status ? strstr(status, label) : NULL;

	return line ? strtoul(line + strlen(label), NULL, 10) : 0;
}
