#include "packing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/bits.h"
#include "fcvm-image/bounds.h"

static int pack(struct packing *packing, struct chunk *chunk, struct fcvm_error *err)
{
	int r = chunk_read(packing->fd, packing->index.file_size, chunk, &packing->pages);
	if (r < 0)
		return fcvm_fail_code(err, r, "read it");
	size_t length = chunk->stored
				? ZSTD_compressCCtx(packing->compressor, packing->packed,
						    sizeof(packing->packed), packing->pages.bytes,
						    chunk_size(chunk), COMPRESSION_LEVEL)
				: 0;

	chunk->length = (uint32_t)length;
	return ZSTD_isError(length) ? fcvm_fail_memory(err) : 0;
}

/* Adds each window of the list that is still `pending`. */
static int add_windows(struct packing *packing, const struct fcvm_buffer *windows,
		       uint64_t *pending, struct sha256_ctx *hash, struct fcvm_error *err)
{
	struct chunk_index *index = &packing->index;

	for (size_t i = 0; i < windows->length / sizeof(uint32_t); i++) {
		struct chunk chunk = { ((const uint32_t *)windows->data)[i] };

		if (chunk.window >= howmany(index->file_size, WINDOW_SIZE) ||
		    !fcvm_bit(pending, chunk.window))
			continue;
		fcvm_bits_set(pending, chunk.window, 1, false);
		int r = pack(packing, &chunk, err);
		if (r < 0)
			return r;
		sha256_update(hash, chunk.length, packing->packed);
		if (chunk.stored)
			index->chunks[index->count++] = chunk;
	}
	return 0;
}

static int cut_up(struct packing *packing, const struct fcvm_buffer *leading,
		  struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer all = { 0 };
	struct chunk_index *index = &packing->index;
	struct sha256_ctx hash;

	int r = chunk_list_windows(packing->fd, &all);
	if (r < 0)
		return fcvm_fail_code(err, r, "read it");
	size_t count = all.length / sizeof(uint32_t);
	FCVM_AUTO_FREE uint64_t *pending = fcvm_bits_new(index->file_size / WINDOW_SIZE + 1);

	index->chunks = calloc(count + 1, sizeof(*index->chunks));
	if (!pending || !index->chunks)
		return fcvm_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		fcvm_bits_set(pending, ((const uint32_t *)all.data)[i], 1, true);
	sha256_init(&hash);
	r = add_windows(packing, leading, pending, &hash, err)
		    ?: add_windows(packing, &all, pending, &hash, err);
	if (r == 0 && chunk_index_complete(index) < 0)
		return fcvm_fail_memory(err);
	packing->blob = (struct descriptor){ digest_finish(&hash), index->blob_size };
	return r;
}

int packing_open(struct packing *packing, int dirfd, const char *name,
		 const struct fcvm_buffer *leading, struct fcvm_error *err)
{
	struct stat status;

	*packing =
		(struct packing){ openat(dirfd, name, O_RDONLY | O_CLOEXEC), .position = SIZE_MAX };
	if (packing->fd < 0 || fstat(packing->fd, &status) < 0)
		return fcvm_fail_errno(err, "open it");
	packing->index.file_size = (uint64_t)status.st_size;
	packing->compressor = ZSTD_createCCtx();
	return packing->compressor ? cut_up(packing, leading, err) : fcvm_fail_memory(err);
}

void packing_close(struct packing *packing)
{
	fcvm_close(&packing->fd);
	chunk_index_free(&packing->index);
	ZSTD_freeCCtx(FCVM_TAKE(packing->compressor));
}

static int compare_offset(const void *key, const void *element)
{
	const struct chunk *chunk = element;
	uint64_t offset = *(const uint64_t *)key;

	return offset < chunk->offset ? -1 : offset >= chunk->offset + chunk->length;
}

static int pack_again(struct packing *packing, const struct chunk *chunk, struct fcvm_error *err)
{
	size_t position = (size_t)(chunk - packing->index.chunks);
	struct chunk again = { chunk->window };

	if (position == packing->position)
		return 0;
	int r = pack(packing, &again, err);
	if (r == 0 && again.length != chunk->length)
		r = fcvm_fail(err, -EIO, "it has changed while it was being sent");
	packing->position = r < 0 ? SIZE_MAX : position;
	return r;
}

int packing_read(void *object, uint64_t offset, void *out, size_t size, struct fcvm_error *err)
{
	struct packing *packing = object;
	const struct chunk *chunk = bsearch(&offset, packing->index.chunks, packing->index.count,
					    sizeof(*chunk), compare_offset);

	for (uint64_t end = offset + size; offset < end; chunk++) {
		size_t step = MIN(end, chunk->offset + chunk->length) - offset;

		int r = pack_again(packing, chunk, err);
		if (r < 0)
			return r;
		out = mempcpy(out, packing->packed + (offset - chunk->offset), step);
		offset += step;
	}
	return 0;
}
