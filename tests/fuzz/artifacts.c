/*
 * What a registry sends of a snapshot, as pieces after their lengths of 2 bytes: an index or a
 * manifest, the manifest, the configuration, each file's index, and then the blob of each. No
 * digest is checked, as a forger would get those right. The indexes are compressed here.
 */
#include "disk/tree.h"
#include "fcvm-image/artifact/documents.h"
#include "fcvm-image/artifact/download.h"
#include "fcvm-image/artifact/layout.h"
#include "fuzz.h"

static struct fcvm_store store = FCVM_STORE_INIT;
static struct fcvm_error err;

static struct fcvm_bytes next_piece(struct fcvm_bytes *rest)
{
	if (rest->length < 2)
		return (struct fcvm_bytes){ (const uint8_t *)"", 0 };
	struct fcvm_bytes piece = { rest->data + 2,
				    MIN(fcvm_load_le(rest->data, 2), rest->length - 2) };

	*rest = (struct fcvm_bytes){ piece.data + piece.length, rest->length - 2 - piece.length };
	return piece;
}

static int fetch(void *rest, const char *kind, struct digest digest, size_t limit,
		 struct fcvm_buffer *bytes, struct fcvm_error *ret_err)
{
	const struct fcvm_bytes piece = next_piece(rest);
	size_t room = ZSTD_compressBound(piece.length);

	(void)kind, (void)digest, (void)limit, (void)ret_err;
	if (piece.length > 0 && piece.data[0] == 'f')
		bytes->length = ZSTD_compress(fcvm_buffer_reserve(bytes, room), room, piece.data,
					      piece.length, 1);
	else
		fcvm_buffer_append(bytes, piece.data, piece.length);
	return 0;
}

static int has_ranges(void *rest, const struct descriptor *blob, struct fcvm_error *ret_err)
{
	(void)rest, (void)blob, (void)ret_err;
	return 1;
}

static void try_as_top(struct fcvm_bytes piece)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	FCVM_AUTO_JSON cJSON *entries = NULL;
	struct descriptor chosen;

	fcvm_buffer_append(&text, piece.data, piece.length);
	if (artifact_list_entries(&text, &entries, &err) < 0)
		return;
	artifact_replace_entry(entries, cJSON_Duplicate(entries->child, true));
	artifact_choose(&store, entries, &(struct machine_wish){ .is_cold = true }, &chosen, &err);
}

static int deliver(void *context, struct part *part, size_t position,
		   const struct chunk_pages *pages, struct fcvm_error *ret_err)
{
	(void)context, (void)ret_err;
	if (pages)
		chunk_write(part->fd, part->index.file_size, &part->index.chunks[position], pages);
	require((uint64_t)lseek(part->fd, 0, SEEK_END) == part->index.file_size);
	return 0;
}

static void fill(const struct fcvm_stage *stage, struct fcvm_bytes *rest)
{
	static struct run_download download = { .deliver = deliver };
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = { fcvm_open_dir(stage->fd, ".") };
	FCVM_CLEANUP(transfer_close) struct transfer transfer = { 0 };

	download.decompressor = download.decompressor ?: ZSTD_createDCtx();
	if (fcvm_snapshot_load(&snapshot, &err) < 0 ||
	    transfer_open(&transfer, &snapshot, &err) < 0 || transfer_survey(&transfer, &err) < 0)
		return;
	for (struct part *part = transfer.parts; part < transfer.parts + transfer.count; part++) {
		const struct fcvm_bytes blob = next_piece(rest);
		const struct fcvm_extent range = { blob.length, blob.length * blob.length };

		for (size_t rank = SIZE_MAX; part_next_in(part, range, &rank) >= 0;)
			continue;
		download.run = (struct chunk_run){ part };
		run_download_receive(&download, 0, blob.data, blob.length, &err);
		transfer_seal_part(&transfer, part, &err);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_FREE char *line = text_of(data, size);
	struct fcvm_bytes rest = { data, size };
	const struct fcvm_reference reference = { "host", "name", "tag", .name = "host/name:tag" };
	const struct layout_source source = { &reference, { "0" }, fetch, has_ranges, &rest };

	if (store.fd < 0)
		require(fuzz_place() && fcvm_store_open(&store, &err) == 0);
	fcvm_need_parse(line, &(struct fcvm_need){ 0 });
	try_as_top(next_piece(&rest));
	require(fcvm_stage_begin(&store, &stage, &err) == 0);
	if (layout_make(&stage, &source, &err) == 0)
		fill(&stage, &rest);
	fcvm_remove_tree(store.fd, "chunked");
	return 0;
}
