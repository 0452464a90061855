// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cmd/comparison.h"
#include "cmd/warnings.h"

int comparison_take_paths(const char *paths[NR_SIDES], char *const *rest, const char *command, struct error *err)
{
	for (size_t i = 0; i < NR_SIDES; i++) {
		if (!paths[i] && rest && *rest)
			paths[i] = *rest++;
		if (!paths[i])
			return fail_usage(err, "%s needs two recordings, BEFORE and AFTER", command);
	}
	if (rest && *rest)
		return fail_usage(err, "%s takes two recordings, and '%s' is a third", command, *rest);
	if (!strcmp(paths[BEFORE], "-") && !strcmp(paths[AFTER], "-"))
		return fail_usage(err, "only one of the recordings can come from stdin");
	return 0;
}

int comparison_load(struct comparison *comparison, const char *const paths[NR_SIDES], struct error *err)
{
	return side_file_load(&comparison->files[BEFORE], paths[BEFORE], err) ?:
	       side_file_load(&comparison->files[AFTER], paths[AFTER], err);
}

int comparison_run(struct comparison *comparison, enum per per, struct error *err)
{
	const struct side_file *files = comparison->files;
	struct diff *diff = &comparison->diff;
	struct error problem;

	if (diff_init(diff, &files[BEFORE].side, &files[AFTER].side, &fields[FIELD_WAIT_TOTAL], per, err))
		return -1;
	for (size_t i = 0; i < NR_SIDES; i++)
		if (side_file_check_complete(&files[i], &problem))
			*append(&diff->warnings) = xstrdup(problem.message);
	list_side_warnings(&files[BEFORE], &files[AFTER], (struct side_use){
		diff->sections[SECTION_DSOS].present, diff->sections[SECTION_HOLD_CLASSES].present,
	}, &diff->warnings);
	return 0;
}

void comparison_warn_if_truncated(const struct comparison *comparison)
{
	for (size_t i = 0; i < NR_SIDES; i++)
		warn_if_truncated(&comparison->files[i].recording);
}

void comparison_deinit(struct comparison *comparison)
{
	diff_deinit(&comparison->diff);
	for (size_t i = 0; i < NR_SIDES; i++)
		side_file_deinit(&comparison->files[i]);
}
