/* SPDX-License-Identifier: GPL-2.0-only */
/* Debian does not package QEMU's header for plugins. These have been the same since its version 9.0. */
#ifndef PLUGINS_QEMU_H
#define PLUGINS_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*fn)(uint64_t, struct qemu_plugin_tb *));
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *instruction,
				      void (*fn)(unsigned int, uint32_t, uint64_t, void *),
				      int registers, int accesses, void *data);
unsigned int qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

#define NO_REGISTERS	0
#define ALL_ACCESSES	3

#endif
