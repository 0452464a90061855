/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that recordings, CSV and JSON share. People's files have them: never change one. */
#ifndef RECORDING_VOCABULARY_H
#define RECORDING_VOCABULARY_H

#include "recording/recording.h"

extern const char *const owner_names[LOCKCTL_NR_OWNERS];
extern const char *const untimed_names[__LOCKCTL_UNTIMED_COUNT];
extern const char *const skip_names[__LOCKCTL_SKIP_COUNT];
extern const char *const method_names[METHOD_TIMER + 1];
extern const char *const ending_names[ENDING_FAILURE + 1];

#endif
