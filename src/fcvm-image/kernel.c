#include "kernel.h"

#include <string.h>
#include <sys/mman.h>

#include "blob.h"
#include "commands.h"
#include "core/frame.h"
#include "core/io.h"
#include "vmm/kernel.h"

/* Offsets in the header of the x86 boot protocol, and in that of a compressed EFI image. */
enum {
	SETUP_SECTORS = 0x1f1,
	PAYLOAD_OFFSET = 0x248,
	PAYLOAD_SIZE = 0x24c,
	HEADER_SIZE = 0x250,
	ZBOOT_PAYLOAD_OFFSET = 8,
	ZBOOT_PAYLOAD_SIZE = 12,
};

/* Offsets in a PE file, in its header, and in an entry of its table of sections. */
enum {
	PE_HEADER_OFFSET = 0x3c,
	PE_SECTION_COUNT = 6,
	PE_OPTIONAL_SIZE = 20,
	PE_HEADER_SIZE = 24,
	SECTION_SIZE = 8,
	SECTION_OFFSET = 20,
	SECTION_ENTRY_SIZE = 40,
};

#define ZBOOT_MAGIC "MZ\0\0zimg"

/* Ubuntu's arm64 kernels are a section of an EFI program, which also holds device trees. */
static void narrow_to_linux_section(struct blob *blob)
{
	uint8_t start[PE_HEADER_OFFSET + 4], header[PE_HEADER_SIZE], entry[SECTION_ENTRY_SIZE];

	if (fcvm_pread_all(blob->fd, start, sizeof(start), 0) < 0 || memcmp(start, "MZ", 2) != 0)
		return;
	uint64_t at = fcvm_load_le(start + PE_HEADER_OFFSET, 4);

	if (fcvm_pread_all(blob->fd, header, sizeof(header), at) < 0 ||
	    memcmp(header, "PE\0", 4) != 0)
		return;
	at += sizeof(header) + fcvm_load_le(header + PE_OPTIONAL_SIZE, 2);
	for (uint64_t i = 0; i < fcvm_load_le(header + PE_SECTION_COUNT, 2); i++) {
		if (fcvm_pread_all(blob->fd, entry, sizeof(entry), at + i * sizeof(entry)) < 0)
			return;
		if (memcmp(entry, ".linux", sizeof(".linux")) == 0) {
			blob->offset = fcvm_load_le(entry + SECTION_OFFSET, 4);
			blob->size = fcvm_load_le(entry + SECTION_SIZE, 4);
			return;
		}
	}
}

static void narrow_to_payload(struct blob *blob)
{
	uint8_t header[HEADER_SIZE], first[2] = { 0 };

	if (fcvm_pread_all(blob->fd, header, sizeof(header), blob->offset) < 0)
		return;
	if (memcmp(header, ZBOOT_MAGIC, sizeof(ZBOOT_MAGIC) - 1) == 0) {
		blob->offset += fcvm_load_le(header + ZBOOT_PAYLOAD_OFFSET, 4);
		blob->size = fcvm_load_le(header + ZBOOT_PAYLOAD_SIZE, 4);
	}
	if (fcvm_kernel_identify(blob->fd).format != FCVM_KERNEL_BZIMAGE)
		return;
	blob->offset = 512 * ((uint64_t)header[SETUP_SECTORS] + 1) +
		       fcvm_load_le(header + PAYLOAD_OFFSET, 4);
	blob->size = fcvm_load_le(header + PAYLOAD_SIZE, 4);
	/* The plain size follows the stream, except in gzip, where it is part of it. */
	fcvm_pread_all(blob->fd, first, sizeof(first), blob->offset);
	if (memcmp(first, "\x1f\x8b", sizeof(first)) != 0)
		blob->size -= MIN(blob->size, 4);
}

int kernel_extract(const char *path, int out, struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;

	int r = blob_open(path, &blob, err);
	if (r < 0)
		return r;
	narrow_to_linux_section(&blob);
	narrow_to_payload(&blob);
	r = blob_expand_to_file(&blob, out, err);
	if (r == 0 &&
	    !(fcvm_kernel_identify(out).format & (FCVM_KERNELS_HERE | FCVM_KERNEL_OTHER_ELF)))
		r = fcvm_fail(err, -ENOEXEC,
			      "it is not a Linux kernel: expected " FCVM_KERNELS_HERE_TEXT);
	return r < 0 ? fcvm_fail_within(err, r, "%s", blob_title(path)) : 0;
}

/* By way of memory, since standard output may not be open for reading. */
static int run(char **operands, struct fcvm_error *err)
{
	AUTO_BLOB struct blob plain = { memfd_create("kernel", MFD_CLOEXEC) };

	int r = plain.fd < 0 ? fcvm_fail_errno(err, "make a memory file")
			     : kernel_extract(operands[0], plain.fd, err);

	plain.size = (uint64_t)lseek(plain.fd, 0, SEEK_END);
	return r ?: blob_expand_to_file(&plain, STDOUT_FILENO, err);
}

const struct cli_command kernel_command = {
	"kernel", "FILE", "Write a kernel to standard output, unpacked.", NULL, 1, 1, run,
};
