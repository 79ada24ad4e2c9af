#include "kernel.h"

#include <elf.h>
#include <string.h>

#include "blob.h"
#include "core/frame.h"
#include "core/io.h"

/* Offsets in the header of the x86 boot protocol. */
enum {
	SETUP_SECTORS = 0x1f1,
	MAGIC = 0x202,
	PAYLOAD_OFFSET = 0x248,
	PAYLOAD_SIZE = 0x24c,
	HEADER_SIZE = 0x250
};

static bool starts_with(int fd, uint64_t offset, const char *magic)
{
	char found[8];

	return fcvm_pread_all(fd, found, strlen(magic), offset) == 0 &&
	       memcmp(found, magic, strlen(magic)) == 0;
}

static void narrow_to_payload(struct blob *blob)
{
	uint8_t header[HEADER_SIZE];

	if (!starts_with(blob->fd, MAGIC, "HdrS") ||
	    fcvm_pread_all(blob->fd, header, sizeof(header), 0) < 0)
		return;
	blob->offset = 512 * ((uint64_t)header[SETUP_SECTORS] + 1) +
		       fcvm_load_le(header + PAYLOAD_OFFSET, 4);
	blob->size = fcvm_load_le(header + PAYLOAD_SIZE, 4);
	/* The plain size follows the stream, except in gzip, where it is part of it. */
	if (!starts_with(blob->fd, blob->offset, "\x1f\x8b"))
		blob->size -= MIN(blob->size, 4);
}

int kernel_extract(const char *path, int out, struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;

	int r = blob_open(path, &blob, err);
	if (r < 0)
		return r;
	narrow_to_payload(&blob);
	r = blob_expand_to_file(&blob, out, err);
	if (r == 0 && !starts_with(out, 0, ELFMAG))
		r = fcvm_fail(err, -ENOEXEC,
			      "it is not a Linux kernel for x86-64, as a bzImage or ELF file");
	return r < 0 ? fcvm_fail_within(err, r, "%s", path) : 0;
}
