// SPDX-License-Identifier: GPL-2.0-only
/* usage: TWIN MS [PROGRAM ARGUMENT...]: be busy, and then exec. As a library, it has work(). */
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

static __own_frame void BUSY(long ms);

/* Lies before the busy function, and keeps its name when a library is stripped. */
void work(long ms)
{
	BUSY(ms);
}

static __own_frame void BUSY(long ms)
{
	burn(ms);
}

int main(int argc, char **argv)
{
	work(atol(argv[1]));
	return argc > 2 ? execv(argv[2], argv + 2) : 0;
}
