// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/checks.h"
#include "ksym/kallsyms.h"
#include "util/file.h"

/* The kernel gives the initial user namespace this fixed inode number. */
#define INITIAL_USER_NAMESPACE	0xEFFFFFFDU

int check_privileges(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat namespace;

	if (syscall(SYS_capget, &header, sets) ||
	    !(sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)))
		return fail(err, "CAP_SYS_ADMIN is needed; run lockctl as root");
	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != INITIAL_USER_NAMESPACE)
		return fail(err,
			    "CAP_SYS_ADMIN is needed in the initial user namespace; run lockctl as root outside the container");
	return 0;
}

int check_lockdown(struct error *err)
{
	char *modes __autofree = read_file("/sys/kernel/security/lockdown", NULL);

	if (modes && strstr(modes, "[confidentiality]"))
		return fail(err, LOCKDOWN_MESSAGE);
	return 0;
}

bool kernel_is_realtime(void)
{
	struct utsname system;

	return !uname(&system) && strstr(system.version, " PREEMPT_RT ");
}

int check_realtime(struct error *err)
{
	if (!kernel_is_realtime())
		return 0;
	return fail(err,
		    "under PREEMPT_RT a mutex or spinlock_t has the type rt-mutex, and an rwsem or rwlock the type rwlock-rt");
}

int check_events(bool module_has_them, struct error *err)
{
	if (module_has_them)
		return 0;
	return fail(err,
		    "the module cannot sample or count; set CONFIG_PERF_EVENTS, and load the lockctl.ko that was built with this tool");
}

int check_pmu(struct error *err)
{
	struct perf_event_attr cycles = {
		.size = sizeof(cycles),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1000000,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return fail(err,
			    "cycles cannot be sampled (%m), so lockctl samples cpu-clock, which cannot see code that runs with interrupts off; for a PMU set CONFIG_PERF_EVENTS, and run a guest under KVM with '-cpu host'");
	close((int)fd);
	return 0;
}

int check_abi(u32 module_version, struct error *err)
{
	if (module_version < LOCKCTL_GENL_VERSION)
		return fail(err,
			    "the loaded module has ABI version %u and this tool needs %u; run 'rmmod lockctl' and load the lockctl.ko that came with the tool",
			    module_version, LOCKCTL_GENL_VERSION);
	return 0;
}

int check_config(const struct symtab *kallsyms, struct error *err)
{
	static const struct {
		const char *symbol;
		const char *fix;
	} required[] = {
		{ "__symbol_get", "set CONFIG_MODULES" },
		{ "genl_register_family", "set CONFIG_NET" },
		{ "stack_trace_save", "set CONFIG_STACKTRACE" },
		{ "tracepoint_probe_register", "set CONFIG_FTRACE and CONFIG_FUNCTION_TRACER" },
		{ "__traceiter_contention_begin", "use Linux 6.1 or later" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(required); i++)
		if (!symtab_in_image(kallsyms, required[i].symbol))
			return fail(err, "this kernel has no %s(); %s", required[i].symbol,
				    required[i].fix);
	return 0;
}

static pid_t spawn_modprobe(int output)
{
	char *const argv[] = { (char *)"modprobe", (char *)LOCKCTL_GENL_NAME, NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	if (posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ) &&
	    posix_spawn(&pid, "/sbin/modprobe", &actions, NULL, argv, environ))
		pid = -1;
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

/* Returns the first line that modprobe printed, or NULL if it could not be run. */
static char *run_modprobe(void)
{
	char *output = NULL;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	pid = spawn_modprobe(ends[1]);
	close(ends[1]);
	if (pid > 0) {
		output = read_descriptor(ends[0], NULL);
		waitpid(pid, NULL, 0);
	}
	close(ends[0]);
	if (output)
		output[strcspn(output, "\n")] = '\0';
	return output;
}

static int explain_missing_module(const char *modprobe_output, struct error *err)
{
	struct symtab kallsyms __cleanup(symtab_deinit) = {};
	char *lockdown __autofree = read_file("/sys/kernel/security/lockdown", NULL);
	struct utsname system;

	if (!kallsyms_read(&kallsyms, PROC_KALLSYMS, err) && check_config(&kallsyms, err))
		return -1;
	uname(&system);
	return fail(err, "the module is not loaded (%s); build it for %s%s and run 'insmod lockctl.ko'",
		    modprobe_output && *modprobe_output ? modprobe_output : "modprobe did not load it",
		    system.release,
		    lockdown && !strstr(lockdown, "[none]") ? ", sign it as lockdown requires," : "");
}

static int open_socket(struct client *client, struct error *err)
{
	char *modprobe_output __autofree = NULL;
	int ret = client_open(client);

	if (ret == -ENOENT) {
		modprobe_output = run_modprobe();
		ret = client_open(client);
	}
	if (ret == -ENOENT)
		return explain_missing_module(modprobe_output, err);
	if (ret)
		return fail(err, "cannot use generic netlink (%s); the kernel needs CONFIG_NET",
			    client->error_text);
	return 0;
}

int connect_to_module(struct client *client, struct module_info *info, struct error *err)
{
	if (check_privileges(err) || check_lockdown(err) || open_socket(client, err) ||
	    check_abi(client->version, err))
		return -1;
	if (!module_get_info(client, info))
		return 0;
	/* check_lockdown() cannot detect lockdown unless securityfs is mounted. */
	if (strstr(client->error_text, "lockdown"))
		return fail(err, LOCKDOWN_MESSAGE);
	return fail(err, "cannot query the module: %s", client->error_text);
}
