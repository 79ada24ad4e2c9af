#include "vmm/kernel.h"

#include <elf.h>
#include <string.h>

#include "core/io.h"

#define BZIMAGE_MAGIC_AT 0x202
#define ARM64_MAGIC_AT 0x38

#define XEN_NOTE_GUEST_OS 6
#define XEN_NOTE_PVH_ENTRY 18

#define MAX_SEGMENTS 64
#define MAX_NOTES 256

static bool has_at(int fd, uint64_t offset, const char *magic, size_t size)
{
	char found[8];

	return fcvm_pread_all(fd, found, size, offset) == 0 && memcmp(found, magic, size) == 0;
}

static uint64_t padded(uint32_t size)
{
	return ((uint64_t)size + 3) & ~(uint64_t)3;
}

/* A note has the same header in both classes of file. */
static void read_notes(int fd, uint64_t offset, uint64_t size, bool *has_pvh, bool *is_linux)
{
	Elf64_Nhdr note;

	for (uint64_t at = offset, count = 0; at - offset < size && count < MAX_NOTES; count++) {
		if (fcvm_pread_all(fd, &note, sizeof(note), at) < 0)
			return;
		uint64_t name_at = at + sizeof(note), value_at = name_at + padded(note.n_namesz);
		bool is_xens = has_at(fd, name_at, "Xen", sizeof("Xen"));

		*has_pvh |= is_xens && note.n_type == XEN_NOTE_PVH_ENTRY;
		*is_linux |= is_xens ? note.n_type == XEN_NOTE_GUEST_OS &&
					       has_at(fd, value_at, "linux", strlen("linux"))
				     : has_at(fd, name_at, "Linux", sizeof("Linux"));
		at = value_at + padded(note.n_descsz);
	}
}

static struct fcvm_kernel_kind identify_elf(int fd)
{
	bool has_pvh = false, is_linux = false;
	Elf64_Phdr segment;
	Elf64_Ehdr file;

	if (fcvm_pread_all(fd, &file, sizeof(file), 0) < 0 ||
	    file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_machine != EM_X86_64)
		return (struct fcvm_kernel_kind){ FCVM_KERNEL_UNKNOWN };
	for (unsigned i = 0; i < MIN(file.e_phnum, MAX_SEGMENTS); i++)
		if (fcvm_pread_all(fd, &segment, sizeof(segment),
				   file.e_phoff + i * sizeof(segment)) == 0 &&
		    segment.p_type == PT_NOTE)
			read_notes(fd, segment.p_offset, segment.p_filesz, &has_pvh, &is_linux);
	if (has_pvh)
		return (struct fcvm_kernel_kind){ FCVM_KERNEL_PVH, is_linux };
	return (struct fcvm_kernel_kind){ is_linux ? FCVM_KERNEL_LINUX_ELF : FCVM_KERNEL_OTHER_ELF,
					  is_linux };
}

struct fcvm_kernel_kind fcvm_kernel_identify(int fd)
{
	if (has_at(fd, 0, ELFMAG, SELFMAG))
		return identify_elf(fd);
	if (has_at(fd, BZIMAGE_MAGIC_AT, "HdrS", 4))
		return (struct fcvm_kernel_kind){ FCVM_KERNEL_BZIMAGE, true };
	if (has_at(fd, ARM64_MAGIC_AT, "ARMd", 4))
		return (struct fcvm_kernel_kind){ FCVM_KERNEL_ARM64_IMAGE, true };
	return (struct fcvm_kernel_kind){ FCVM_KERNEL_UNKNOWN };
}

const char *fcvm_kernel_protocol(enum fcvm_kernel_format format)
{
	switch (format) {
	case FCVM_KERNEL_PVH:
		return "pvh";
	case FCVM_KERNEL_BZIMAGE:
		return "bzimage";
	default:
		return "linux";
	}
}
