#include "download.h"

#include <stdio.h>
#include <string.h>

/* A guest may be waiting, so a connection that hangs is soon given up for another. */
#define SILENCE_LIMIT_S 10

int run_download_receive(void *context, uint64_t offset, const void *bytes, size_t size,
			 struct fcvm_error *err)
{
	struct run_download *download = context;
	struct part *part = download->run.part;
	int r = 0;

	if (offset == 0)
		download->position = download->received = 0;
	if (offset != download->received || size > part->index.blob_size - offset)
		return fcvm_fail(err, -EIO, "the registry sent bytes that were not asked for");
	for (const uint8_t *next = bytes; size > 0 && r == 0;) {
		const struct chunk *chunk = &part->index.chunks[download->position];
		size_t done = download->received - chunk->offset;
		size_t step = MIN(size, chunk->length - done);

		memcpy(download->packed + done, next, step);
		download->received += step;
		next += step;
		size -= step;
		if (done + step < chunk->length)
			break;
		bool is_sound = chunk_unpack(download->decompressor, chunk, download->packed,
					     &download->pages) == 0;

		r = download->deliver(download->context, part, download->position++,
				      is_sound ? &download->pages : NULL, err);
	}
	return r;
}

int run_download_perform(struct run_download *download, struct registry *registry,
			 struct fcvm_error *err)
{
	const struct chunk_run *run = &download->run;
	const struct chunk *chunks = run->part->index.chunks, *last = &chunks[run->end - 1];
	char path[128];
	struct registry_get get = {
		.path = path,
		.request = { .end_byte = last->offset + last->length,
			     .silence_limit_s = SILENCE_LIMIT_S,
			     .receive = run_download_receive,
			     .context = download },
		.received = &download->received,
	};

	snprintf(path, sizeof(path), "blobs/" FCVM_DIGEST_PREFIX "%s",
		 run->part->blob.digest.digits);
	download->position = run->first;
	download->received = chunks[run->first].offset;
	int r = registry_get(registry, download->curl, &get, err);

	if (r == 0 && download->position < run->end)
		return fcvm_fail(err, -EIO, "the registry sent less than was asked for");
	return r;
}
