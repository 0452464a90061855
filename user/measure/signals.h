/* SPDX-License-Identifier: GPL-2.0-only */
/* Signals stay blocked and are fetched, so none can slip in between a check and a sleep. */
#ifndef MEASURE_SIGNALS_H
#define MEASURE_SIGNALS_H

#include <signal.h>

#include "base/types.h"

void awaited_signals(sigset_t *signals);

/* Returns true, with the details in @stop, if one came before @until that asks us to stop. */
bool await_signal(u64 until, siginfo_t *stop);

#endif
