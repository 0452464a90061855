// SPDX-License-Identifier: GPL-2.0-only
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "commands/origin.h"

void describe_origin(struct origin *origin, const char *name, int argc, char **argv)
{
	struct utsname system;

	uname(&system);
	origin->kernel = xstrdup(system.release);
	origin->time = time(NULL);
	origin->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	*append(&origin->command) = xstrdup("lockctl");
	*append(&origin->command) = xstrdup(name);
	for (int i = 1; i < argc; i++)
		*append(&origin->command) = xstrdup(argv[i]);
}
