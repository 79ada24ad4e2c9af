/* A layer, applied twice so that it meets its own files, and then written out as ext4. */
#include <stdio.h>

#include "fcvm-image/bounds.h"
#include "fcvm-image/filesystem.h"
#include "fuzz.h"

#define TAR_BLOCK 512
#define AT_CHECKSUM 148
#define CHECKSUM_SIZE 8
#define AT_MAGIC 257

/* A sparse file may claim gigabytes, which takes long and shows nothing new. */
#define MAX_BLOCKS 4096

/* Else hardly any change to a header would get past the tar reader. */
static void mend_checksum(uint8_t *header)
{
	unsigned sum = 0;

	memset(header + AT_CHECKSUM, ' ', CHECKSUM_SIZE);
	for (size_t i = 0; i < TAR_BLOCK; i++)
		sum += header[i];
	snprintf((char *)header + AT_CHECKSUM, CHECKSUM_SIZE - 1, "%06o", sum);
}

static int layer_of(const uint8_t *data, size_t size)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer tar = { 0 };

	fcvm_buffer_append(&tar, data, size);
	for (size_t at = 0; at + TAR_BLOCK <= tar.length; at += TAR_BLOCK)
		if (memcmp(tar.data + at + AT_MAGIC, "ustar", strlen("ustar")) == 0)
			mend_checksum(tar.data + at);
	return file_of(tar.data, tar.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BLOB struct blob blob = { layer_of(data, size), .size = size };
	struct layer_target target = {
		.disk = file_of(NULL, 0),
		.bytes_expanded = MAX_EXPANDED_SIZE - 16 * FCVM_MIB,
	};
	struct fcvm_error err;
	struct digest diff_id;

	require(tree_init(&target.tree, &err) == 0);
	int r = layer_apply(&target, &blob, &diff_id, &err);

	if (r == 0)
		r = layer_apply(&target, &blob, &diff_id, &err);
	if (r == 0 && target.blocks_taken < MAX_BLOCKS)
		filesystem_write(&target, &err);
	tree_free(&target.tree);
	fcvm_close(&target.disk);
	return 0;
}
