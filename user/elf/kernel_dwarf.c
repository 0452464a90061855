// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording does not say where the kernel or a module's sections were loaded. So a function is
 * found in the file by name. Among several with that name, the best is the one whose load offset
 * matches the most other functions.
 */
#include <ctype.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "elf/build_id.h"
#include "elf/demangle.h"
#include "elf/kernel_dwarf.h"
#include "util/file.h"

/* KASLR moves the image by a multiple of this, at the least. */
#define KASLR_ALIGN	4096
/* The padding that kallsyms may add to a function's size in the file. */
#define MAX_PADDING	64
/* Only a corrupt file has longer names, and would make them slow to sort. */
#define KSYM_NAME_LEN	512

static int compare_names(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return strncmp(a->name, b->name, KSYM_NAME_LEN);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return compare_names(a, b) ?: compare_u64(a->address, b->address);
}

static void read_symbols(struct kernel_function_list *symbols, Dwfl_Module *module, u64 bias)
{
	int count = dwfl_module_getsymtab(module);

	for (int i = 0; i < count; i++) {
		GElf_Addr address;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);

		if (name && entry.st_shndx != SHN_UNDEF && GELF_ST_TYPE(entry.st_info) != STT_OBJECT)
			*append(symbols) = (struct kernel_function){ demangle(name), address - bias, entry.st_size };
	}
	if (symbols->count)
		qsort(symbols->items, symbols->count, sizeof(*symbols->items), compare_symbols);
}

/* How well @symbol matches @loaded; above 0. Each neighbour that matches outweighs the size. */
static size_t score(const struct kernel_function_list *symbols, const struct kernel_function *symbol,
		    const struct kernel_function *loaded, const struct kernel_function_list *neighbours)
{
	u64 slide = loaded->address - symbol->address;
	size_t matches = 0;

	for (size_t i = 0; i < neighbours->count; i++) {
		const struct kernel_function key = { neighbours->items[i].name, neighbours->items[i].address - slide };

		matches += !!bsearch(&key, symbols->items, symbols->count, sizeof(key), compare_symbols);
	}
	return 1 + 2 * matches + (loaded->size && loaded->size - symbol->size < MAX_PADDING);
}

/* A tie gives NULL: no source lines are better than wrong ones. */
const struct kernel_function *kernel_dwarf_find(const struct kernel_dwarf *dwarf,
						const struct kernel_function *loaded,
						const struct kernel_function_list *neighbours)
{
	const struct kernel_function_list *symbols = &dwarf->symbols;
	const struct kernel_function *first, *end, *best = NULL;
	size_t best_score = 0;

	first = symbols->count ? bsearch(loaded, symbols->items, symbols->count, sizeof(*loaded), compare_names) : NULL;
	if (!first)
		return NULL;
	for (end = first; end < symbols->items + symbols->count && !compare_names(end, loaded);)
		end++;
	while (first > symbols->items && !compare_names(first - 1, loaded))
		first--;
	for (const struct kernel_function *symbol = first; symbol < end; symbol++) {
		size_t points;

		if (!dwarf->is_module && (loaded->address - symbol->address) % KASLR_ALIGN)
			continue;
		points = end - first > 1 ? score(symbols, symbol, loaded, neighbours) : 1;
		if (points >= best_score) {
			best = points > best_score ? symbol : NULL;
			best_score = points;
		}
	}
	return best;
}

/* In place of libdwfl's own search, which would ask debuginfod servers. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/* Through libdwfl, because the DWARF of a module has to be relocated. */
static int use_file(struct kernel_dwarf *dwarf, const struct elf_file *file, const char *path,
		    struct error *err)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_nothing,
		.section_address = dwfl_offline_section_address,
	};
	int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	Dwfl_Module *module;
	Dwarf_Addr bias;
	Dwarf *handle;

	if (fd < 0)
		return fail_to_read(path, err);
	dwarf->session = check_alloc(dwfl_begin(&callbacks));
	module = dwfl_report_offline(dwarf->session, "", "", fd);
	dwfl_report_end(dwarf->session, NULL, NULL);
	if (!module) {
		close(fd);
		return fail(err, "cannot read %s: %s", path, dwfl_errmsg(-1));
	}
	handle = dwfl_module_getdwarf(module, &bias);
	if (!handle || !line_reader_open(&dwarf->lines, file, handle))
		return fail(err, "%s has no DWARF that can be read; build with CONFIG_DEBUG_INFO, and do not strip it",
			    path);
	read_symbols(&dwarf->symbols, module, bias);
	return 0;
}

void kernel_dwarf_close(struct kernel_dwarf *dwarf)
{
	for (size_t i = 0; i < dwarf->symbols.count; i++)
		free(dwarf->symbols.items[i].name);
	free(dwarf->symbols.items);
	line_reader_close(&dwarf->lines);
	dwfl_end(dwarf->session);
	elf_file_close(&dwarf->found);
	*dwarf = (struct kernel_dwarf){};
}

/* If @file_name is @module's, as "dm-mod.ko" is dm_mod's, returns what follows the name. Else "". */
static const char *after_module(const char *file_name, const char *module)
{
	for (; *module; module++, file_name++)
		if (*module != (*file_name == '-' ? '_' : *file_name))
			return "";
	return file_name;
}

static void list_installed(struct string_list *paths, const char *release, const char *module)
{
	char *debug __autofree = xasprintf(DEBUG_DIRECTORY "/lib/modules/%s", release);
	char *installed __autofree = xasprintf("/lib/modules/%s", release);
	FTS *walk = fts_open((char *const []){ debug, installed, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		const char *suffix = after_module(entry->fts_name, module);

		if (!strcmp(suffix, ".ko") || !strcmp(suffix, ".ko.debug"))
			*append(paths) = xstrdup(entry->fts_path);
	}
	fts_close(walk);
}

/* A build tree lists its modules, each as "fs/xfs/xfs.o" or, before Linux 6.2, with ".ko". */
static void list_built(struct string_list *paths, const char *tree, const char *module)
{
	char *order __autofree = xasprintf("%s/modules.order", tree);
	int fd = open_regular(order);
	char *text __autofree = fd < 0 ? NULL : read_descriptor(fd, NULL);

	descriptor_release(&fd);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *slash = strrchr(line, '/'), *suffix = after_module(slash ? slash + 1 : line, module);

		if (!strcmp(suffix, ".o") || !strcmp(suffix, ".ko"))
			*append(paths) = xasprintf("%s/%.*s.ko", tree, (int)(suffix - line), line);
	}
}

/* The names come from a recording, which cannot be trusted. */
static void list_module_paths(struct string_list *paths, const struct kernel_build *build, const char *vmlinux)
{
	char *image __autofree = xstrdup(vmlinux ?: "vmlinux");
	const char *release = build->release;

	list_built(paths, dirname(image), build->module);
	if (!strchr(build->module, '/'))
		*append(paths) = xasprintf("%s.ko", build->module);
	if (release && isdigit((unsigned char)*release) && !strchr(release, '/'))
		list_installed(paths, release, build->module);
}

static void list_vmlinux_paths(struct string_list *paths, const char *release)
{
	char *running = vmlinux_of_running_kernel();

	if (running)
		*append(paths) = running;
	*append(paths) = xasprintf(DEBUG_DIRECTORY "/boot/vmlinux-%s", release);
	*append(paths) = xasprintf(DEBUG_DIRECTORY "/lib/modules/%s/vmlinux", release);
	/* In the tree that a guest's kernel was built in. */
	*append(paths) = xstrdup("vmlinux");
}

static void list_paths(struct string_list *paths, const struct kernel_build *build, const char *vmlinux)
{
	if (strlen(build->build_id) > 2)
		*append(paths) = xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build->build_id,
					   build->build_id + 2);
	if (build->module)
		list_module_paths(paths, build, vmlinux);
	else
		list_vmlinux_paths(paths, build->release ?: "");
}

/* @err is set only by a file of the right build. @dwarf is closed on failure. */
static bool try_file(struct kernel_dwarf *dwarf, const struct kernel_build *build, const struct elf_file *file,
		     const char *path, struct error *err)
{
	if (has_build_id(file, build->build_id) && !use_file(dwarf, file, path, err)) {
		dwarf->is_module = build->module;
		return true;
	}
	kernel_dwarf_close(dwarf);
	return false;
}

int kernel_dwarf_open(struct kernel_dwarf *dwarf, const struct kernel_build *build,
		      const struct given_files *given, struct error *err)
{
	struct string_list paths __cleanup(string_list_deinit) = {};
	struct error ignored;

	if (!build->build_id)
		return fail(err, "the build ID of %s is not known, so no file can be checked against it",
			    build->module ?: "the kernel");
	if (build->module)
		error_set(err, STATUS_FAILED, "found no %s.ko with DWARF and the build ID %s; give it with --debug-file",
			  build->module, build->build_id);
	else
		error_set(err, STATUS_FAILED, "found no vmlinux with DWARF and the build ID %s; give it with --vmlinux, or install the kernel's debug package",
			  build->build_id);
	for (size_t i = 0; i < given->count; i++)
		if (try_file(dwarf, build, &given->items[i].file, given->items[i].path, err))
			return 0;
	list_paths(&paths, build, given->vmlinux);
	for (size_t i = 0; i < paths.count; i++)
		if (!elf_file_open(&dwarf->found, paths.items[i], &ignored) &&
		    try_file(dwarf, build, &dwarf->found, paths.items[i], err))
			return 0;
	return -1;
}
