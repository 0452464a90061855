/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SPACES_NAMES_H
#define SPACES_NAMES_H

#include "recording/profile.h"

/*
 * Give the sites in files and in the vDSO their functions, reading each DSO once. Append a
 * sentence for each of the few with the most samples that stay unnamed.
 */
void name_user_sites(struct profile *profile, struct string_list *warnings);

#endif
