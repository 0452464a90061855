// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "types/btf.h"
#include "types/dwarf.h"
#include "types/layout.h"

/* For all files together; a distribution's kernel has some 6 MB, without its modules. */
#define MAX_BTF_SIZE	(256UL << 20)

/* In members looked at, for one name and for all. Only corrupt types get near either. */
#define NAME_ALLOWANCE	(1ULL << 20)
#define TOTAL_ALLOWANCE	(1ULL << 24)

struct types {
	struct source *source;
	struct type_index index;
	Elf *elf;
	u64 spent;	/* of TOTAL_ALLOWANCE */
	u64 btf_size;	/* read so far */
};

static int open_regular(const char *path, u64 *size, struct error *err)
{
	/* Opening a FIFO would otherwise block. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return fail(err, "cannot read %s: %m", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return fail(err, "%s is not a regular file", path);
	}
	*size = status.st_size;
	return fd;
}

static char *read_btf(struct types *types, const char *path, size_t *size, struct error *err)
{
	char *data = NULL;
	u64 claimed;
	int fd = open_regular(path, &claimed, err);

	if (fd < 0)
		return NULL;
	if (types->btf_size + claimed > MAX_BTF_SIZE) {
		error_set(err, STATUS_FAILED, "%s is too large to be BTF", path);
	} else {
		types->btf_size += claimed;
		data = read_descriptor(fd, size);
		if (!data)
			error_set(err, STATUS_FAILED, "cannot read %s: %m", path);
	}
	close(fd);
	return data;
}

static void add_module(struct types *types, const char *directory, const char *name)
{
	char *path __autofree = xasprintf("%s/%s", directory, name);
	struct error ignored;
	size_t size;
	char *data = read_btf(types, path, &size, &ignored);

	if (data)
		btf_add_module(types->source, &types->index, data, size);
}

/* Modules come and go meanwhile, so none of this is an error. */
static void add_modules(struct types *types, const char *directory)
{
	DIR *listing = opendir(directory);

	if (!listing)
		return;
	for (struct dirent *file = readdir(listing); file; file = readdir(listing))
		if (strcmp(file->d_name, "vmlinux") != 0)
			add_module(types, directory, file->d_name);
	closedir(listing);
}

static int load_directory(struct types *types, const char *directory, struct error *err)
{
	char *path __autofree = xasprintf("%s/vmlinux", directory);
	size_t size;
	char *data = read_btf(types, path, &size, err);

	if (!data || btf_open(&types->source, &types->index, data, size, path, err))
		return -1;
	add_modules(types, directory);
	return 0;
}

static Elf_Data *find_section(Elf *elf, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section)) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static int load_btf_section(struct types *types, const char *path, struct error *err)
{
	Elf_Data *section = find_section(types->elf, ".BTF");
	void *copy;

	if (!section || !section->d_buf)
		return fail(err,
			    "%s has neither usable DWARF nor BTF; give a whole vmlinux, built with CONFIG_DEBUG_INFO",
			    path);
	if (section->d_size > MAX_BTF_SIZE)
		return fail(err, "the BTF in %s is too large", path);
	/* The section need not be aligned in the file. */
	copy = memcpy(xzalloc(section->d_size), section->d_buf, section->d_size);
	return btf_open(&types->source, &types->index, copy, section->d_size, path, err);
}

static int load_elf(struct types *types, const char *path, struct error *err)
{
	GElf_Ehdr header;
	u64 size;
	int fd = open_regular(path, &size, err);

	if (fd < 0)
		return -1;
	elf_version(EV_CURRENT);
	/* Mapped, since most of a kernel's DWARF is never looked at. */
	types->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_cntl(types->elf, ELF_C_FDREAD);
	close(fd);
	if (!gelf_getehdr(types->elf, &header))
		return fail(err, "%s is not an ELF file; give the uncompressed vmlinux", path);
	/* Until it is linked, an object's DWARF has the wrong names. */
	if (header.e_type != ET_REL)
		types->source = dwarf_source_open(types->elf, &types->index);
	return types->source ? 0 : load_btf_section(types, path, err);
}

static int create(struct types **types, const char *path, struct error *err,
		  int (*load)(struct types *types, const char *path, struct error *err))
{
	*types = xzalloc(sizeof(**types));
	if (!load(*types, path, err))
		return 0;
	types_free(*types);
	*types = NULL;
	return -1;
}

int types_from_btf(struct types **types, const char *directory, struct error *err)
{
	return create(types, directory, err, load_directory);
}

int types_from_elf(struct types **types, const char *path, struct error *err)
{
	return create(types, path, err, load_elf);
}

void types_free(struct types *types)
{
	if (!types)
		return;
	type_index_deinit(&types->index);
	if (types->source)
		types->source->destroy(types->source);
	elf_end(types->elf);
	free(types);
}

/* The layout that all the definitions of @entry have, or NULL. */
static struct layout *agreed_layout(struct source *source, const struct index_entry *entry,
				    u64 *allowance)
{
	struct layout *layout = layout_build(source, entry->items[0].type, allowance);

	for (size_t i = 1; layout && i < entry->count; i++) {
		struct layout *other = layout_build(source, entry->items[i].type, allowance);

		if (!other || !layout_equal(layout, other)) {
			layout_free(layout);
			layout = NULL;
		}
		layout_free(other);
	}
	return layout;
}

const struct layout *types_layout(struct types *types, const char *name)
{
	struct index_entry *entry;

	if (!types)
		return NULL;
	entry = type_index_get(&types->index, name);
	if (!entry->settled && entry->count) {
		u64 granted = min_u64(NAME_ALLOWANCE, TOTAL_ALLOWANCE - types->spent);
		u64 left = granted;

		entry->layout = agreed_layout(types->source, entry, &left);
		types->spent += granted - left;
	}
	entry->settled = true;
	return entry->layout;
}
