// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"
#include "symbols/kallsyms.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Cuts the next word out of *@line. It is empty at the end. */
static char *next_word(char **line)
{
	char *word = *line, *end;

	while (is_blank(*word))
		word++;
	for (end = word; *end && !is_blank(*end);)
		end++;
	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool parse_module(char *word, const char **module)
{
	size_t length = strlen(word);

	if (!length)
		return true;
	if (length < 3 || word[0] != '[' || word[length - 1] != ']')
		return false;
	word[length - 1] = '\0';
	*module = word + 1;
	return true;
}

static bool parse_line(struct symtab *symtab, char *line)
{
	const char *address = next_word(&line);
	const char *type = next_word(&line);
	struct symbol symbol = { .name = next_word(&line) };

	if (!*address || *address == '#')
		return true;
	if (!parse_u64(address, 16, &symbol.address) || !*symbol.name || type[1] ||
	    !parse_module(next_word(&line), &symbol.module))
		return false;
	symbol.kind = strchr("tTwW", *type) ? SYMBOL_TEXT : SYMBOL_DATA;
	symbol.global = isupper((unsigned char)*type);
	/* Those are the assembler's marks, not names. */
	if (symbol.name[0] != '$' && strncmp(symbol.name, ".L", 2) != 0)
		*append(symtab) = symbol;
	return true;
}

int kallsyms_parse(struct symtab *symtab, char *text, size_t size, const char *path,
		   struct error *err)
{
	*append(&symtab->storage) = text;
	if (strlen(text) != size)
		return fail(err, "%s holds NUL bytes: it is binary or UTF-16, not a symbol list",
			    path);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (size_t number = 1; text; number++)
		if (!parse_line(symtab, strsep(&text, "\n")))
			return fail(err, "%s: line %zu is not 'ADDRESS TYPE NAME [MODULE]'",
				    path, number);
	return symtab->count ? 0 : fail(err, "%s has no symbols", path);
}

int kallsyms_read(struct symtab *symtab, const char *path, struct error *err)
{
	size_t size;
	char *text = read_file(path, &size);

	if (text)
		return kallsyms_parse(symtab, text, size, path, err);
	if (errno == ENOENT && !strcmp(path, PROC_KALLSYMS))
		return fail(err,
			    "there is no %s; mount /proc, build the kernel with CONFIG_KALLSYMS_ALL, or pass --vmlinux",
			    path);
	return fail(err, "cannot read %s: %m", path);
}

int kallsyms_check_addresses(const struct symtab *symtab, const char *path, struct error *err)
{
	for (size_t i = 0; i < symtab->count; i++)
		if (symtab->items[i].address)
			return 0;
	return fail(err,
		    "%s hides its addresses; be root and run 'sysctl kernel.kptr_restrict=1', or pass --vmlinux",
		    path);
}
