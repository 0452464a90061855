/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up functions in kallsyms, which takes some thousands of instructions. Any context. */
#ifndef LOCKCTL_LIB_SYMBOL_H
#define LOCKCTL_LIB_SYMBOL_H

#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/string.h>

struct symbol {
	unsigned long start;
	unsigned long size;
	char text[KSYM_SYMBOL_LEN];	/* "name+offset/size [module]" */
};

/* Finds the symbol that contains @address, which is not trusted. */
static inline bool symbol_at(struct symbol *symbol, unsigned long address)
{
	unsigned long offset;

	sprint_symbol(symbol->text, address);
	if (sscanf(strchrnul(symbol->text, '+'), "+%lx/%lx", &offset, &symbol->size) != 2)
		return false;
	symbol->start = address - offset;
	return true;
}

/* Likewise, if @address is the start of one in the kernel's image. */
static inline bool symbol_starts_at(struct symbol *symbol, unsigned long address)
{
	return symbol_at(symbol, address) && symbol->start == address && !strchr(symbol->text, '[');
}

/* Any other suffix, such as ".isra.0", is that of a copy with other arguments. */
static inline bool symbol_is_named(const struct symbol *symbol, const char *name)
{
	size_t length = str_has_prefix(symbol->text, name);

	return length &&
	       (symbol->text[length] == '+' || str_has_prefix(symbol->text + length, ".llvm."));
}

#endif
