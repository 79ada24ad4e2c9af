#include "disk/cpio.h"

#include <string.h>
#include <sys/sysmacros.h>

static void append_aligned(struct fcvm_buffer *archive, const void *bytes, size_t size)
{
	fcvm_buffer_append(archive, bytes, size);
	fcvm_buffer_append(archive, "\0\0\0", -archive->length % 4);
}

static void add_header(struct fcvm_buffer *archive, const char *path, mode_t mode, size_t size,
		       dev_t device)
{
	enum {
		MODE = 1,
		LINKS = 4,
		SIZE = 6,
		MAJOR = 9,
		MINOR,
		NAME_SIZE,
		CHECKSUM,
		FIELD_COUNT
	};
	const size_t fields[FIELD_COUNT] = {
		[MODE] = mode,		 [LINKS] = 1,
		[SIZE] = size,		 [MAJOR] = major(device),
		[MINOR] = minor(device), [NAME_SIZE] = strlen(path) + 1,
	};

	fcvm_buffer_append_text(archive, "070701");
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fcvm_buffer_printf(archive, "%08zx", fields[i]);
	append_aligned(archive, path, fields[NAME_SIZE]);
}

void fcvm_cpio_add(struct fcvm_buffer *archive, const char *path, mode_t mode, const void *contents,
		   size_t size)
{
	add_header(archive, path, mode, size, 0);
	append_aligned(archive, contents, size);
}

void fcvm_cpio_add_device(struct fcvm_buffer *archive, const char *path, mode_t mode, dev_t device)
{
	add_header(archive, path, mode, 0, device);
}

void fcvm_cpio_end(struct fcvm_buffer *archive)
{
	add_header(archive, "TRAILER!!!", 0, 0, 0);
}
