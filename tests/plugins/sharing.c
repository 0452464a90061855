// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that finds the cache lines to which more than one CPU stores, between the
 * marks of fixture/marks.h. It takes one argument, output=FILE. A report there is a line
 * "shared ADDRESS" for each, and then "stores COUNT CPUS".
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "fixture/marks.h"
#include "plugins/qemu.h"

const int qemu_plugin_version = 2;

#define MAX_CPUS	64
#define MAX_LINES	4096
#define LINE_BYTES	64
#define PAGE_BYTES	4096

/* The kernel's image is at most 1 GiB, and modules follow it. */
#define X86_MODULES	0xffffffffc0000000UL

static struct line {
	uint64_t address;
	uint64_t cpus;
} lines[MAX_LINES];

static pthread_mutex_t lines_mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t nr_lines;
static unsigned long nr_stores;
static bool watching[MAX_CPUS];
static FILE *output;

static void note(unsigned int cpu, uint64_t address)
{
	size_t i = 0;

	address -= address % LINE_BYTES;
	while (i < nr_lines && lines[i].address != address)
		i++;
	if (i == MAX_LINES) {
		fputs("too many lines\n", output);
		return;
	}
	if (i == nr_lines)
		lines[nr_lines++] = (struct line){ address };
	lines[i].cpus |= 1UL << cpu;
}

static void report(void)
{
	uint64_t cpus = 0;

	for (size_t i = 0; i < nr_lines; i++) {
		cpus |= lines[i].cpus;
		if (__builtin_popcountl(lines[i].cpus) > 1)
			fprintf(output, "shared 0x%lx\n", lines[i].address);
	}
	fprintf(output, "stores %lu %d\n", nr_stores, __builtin_popcountl(cpus));
	fflush(output);
	nr_lines = 0;
	nr_stores = 0;
}

static void on_access(unsigned int cpu, uint32_t access, uint64_t address, void *in_module)
{
	unsigned int size, mark;

	if (cpu >= MAX_CPUS || !(in_module || watching[cpu]) || !qemu_plugin_mem_is_store(access))
		return;
	size = 1U << qemu_plugin_mem_size_shift(access);
	mark = in_module && size == 2 ? address % PAGE_BYTES : 0;
	pthread_mutex_lock(&lines_mutex);
	if (mark == MARK_WATCH || mark == MARK_REST) {
		watching[cpu] = mark == MARK_WATCH;
	} else if (mark == MARK_REPORT) {
		report();
	} else if (watching[cpu]) {
		nr_stores++;
		note(cpu, address);
		note(cpu, address + size - 1);
	}
	pthread_mutex_unlock(&lines_mutex);
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
		uint64_t address = qemu_plugin_insn_vaddr(instruction);

		if ((int64_t)address < 0)
			qemu_plugin_register_vcpu_mem_cb(instruction, on_access, NO_REGISTERS, ALL_ACCESSES,
							 address >= X86_MODULES ? lines : NULL);
	}
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "output=", strlen("output=")))
		return -1;
	output = fopen(argv[0] + strlen("output="), "w");
	if (!output)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
