// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/vmlinux.h"

static size_t note_padded(u32 size)
{
	return ((size_t)size + 3) & ~(size_t)3;
}

void build_id_from_notes(struct build_id *id, const void *notes, size_t size)
{
	const char *at = notes;
	Elf64_Nhdr header;

	id->size = 0;
	while (size >= sizeof(header)) {
		size_t payload, length;

		memcpy(&header, at, sizeof(header));
		payload = sizeof(header) + note_padded(header.n_namesz);
		length = payload + note_padded(header.n_descsz);
		if (length > size)
			return;
		if (header.n_type == NT_GNU_BUILD_ID && header.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(at + sizeof(header), ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		    header.n_descsz <= sizeof(id->bytes)) {
			id->size = header.n_descsz;
			memcpy(id->bytes, at + payload, id->size);
			return;
		}
		at += length;
		size -= length;
	}
}

static void build_id_from_file(struct build_id *id, const char *path)
{
	size_t size = 0;
	char *notes __autofree = read_file(path, &size);

	build_id_from_notes(id, notes, size);
}

void build_id_of_running_kernel(struct build_id *id)
{
	build_id_from_file(id, "/sys/kernel/notes");
}

void build_id_of_module(struct build_id *id, const char *module)
{
	char *path __autofree = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module);

	build_id_from_file(id, path);
}

enum build_match {
	BUILD_UNKNOWN,
	BUILD_SAME,
	BUILD_OTHER,
};

static enum build_match match_build(Elf *elf, const struct build_id *running)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size <= 0 || !running->size)
		return BUILD_UNKNOWN;
	return (size_t)size == running->size && !memcmp(bytes, running->bytes, size) ? BUILD_SAME :
										       BUILD_OTHER;
}

static bool is_build(const char *path, const struct build_id *running)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool same;
	Elf *elf;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	same = elf_kind(elf) == ELF_K_ELF && match_build(elf, running) == BUILD_SAME;
	elf_end(elf);
	close(fd);
	return same;
}

char *vmlinux_of_running_kernel(void)
{
	/* What stands before and after the kernel's release. */
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct build_id running;
	struct utsname system;

	build_id_of_running_kernel(&running);
	uname(&system);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *path = xasprintf("%s%s%s", places[i][0], system.release, places[i][1]);

		if (is_build(path, &running))
			return path;
		free(path);
	}
	return is_build("vmlinux", &running) ? xstrdup("vmlinux") : NULL;
}

static void add_symbol(struct symtab *symtab, Elf *elf, const GElf_Sym *entry, const char *name)
{
	unsigned int type = GELF_ST_TYPE(entry->st_info);
	GElf_Shdr section;
	bool text;

	if ((type != STT_FUNC && type != STT_OBJECT && type != STT_NOTYPE) ||
	    !name || !*name || *name == '$' || entry->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return;
	text = section.sh_flags & SHF_EXECINSTR;
	*append(&symtab->storage) = xstrdup(name);
	*append(symtab) = (struct symbol){
		.address = entry->st_value,
		.size = entry->st_size,
		.name = symtab->storage.items[symtab->storage.count - 1],
		.kind = text ? SYMBOL_TEXT : SYMBOL_DATA,
		.global = GELF_ST_BIND(entry->st_info) != STB_LOCAL,
		/* Assembly code often has no size, and runs up to the next symbol. */
		.sized = entry->st_size || !text,
	};
}

static void add_symbols(struct symtab *symtab, Elf *elf)
{
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section)) {
		GElf_Shdr header;
		GElf_Sym entry;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &entry); i++)
			add_symbol(symtab, elf, &entry,
				   elf_strptr(elf, header.sh_link, entry.st_name));
	}
}

static int read_elf(struct symtab *symtab, Elf *elf, const char *path,
		    const struct build_id *running, struct error *err)
{
	if (elf_kind(elf) != ELF_K_ELF)
		return fail(err, "%s is not an ELF file; give the uncompressed vmlinux", path);
	if (match_build(elf, running) == BUILD_OTHER)
		return fail(err, "%s is not the running kernel: the build IDs differ", path);
	add_symbols(symtab, elf);
	return symtab->count ? 0 : fail(err, "%s has no symbols: it is stripped or cut", path);
}

int vmlinux_read(struct symtab *symtab, const char *path, const struct build_id *running,
		 struct error *err)
{
	/* Opening a FIFO would otherwise block. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	int ret;

	if (fd < 0)
		return fail(err, "cannot read %s: %m", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		ret = fail(err, "%s is not a regular file", path);
	} else {
		Elf *elf;

		elf_version(EV_CURRENT);
		elf = elf_begin(fd, ELF_C_READ, NULL);
		ret = read_elf(symtab, elf, path, running, err);
		elf_end(elf);
	}
	close(fd);
	return ret;
}
