#include "new_layer.h"

#include <archive_entry.h>
#include <string.h>

#include "core/io.h"
#include "partial.h"
#include "root_tar.h"

struct packing {
	struct new_layer *layer;
	struct archive *gzip;
	struct sha256_ctx plain_hash, packed_hash;
};

static la_ssize_t write_packed(struct archive *gzip, void *object, const void *bytes, size_t size)
{
	struct packing *packing = object;

	int r = fcvm_write_all(packing->layer->fd, bytes, size);
	if (r < 0) {
		archive_set_error(gzip, -r, "%s", strerror(-r));
		return ARCHIVE_FATAL;
	}
	sha256_update(&packing->packed_hash, size, bytes);
	packing->layer->descriptor.size += size;
	return (la_ssize_t)size;
}

static int write_plain(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	struct packing *packing = object;

	(void)offset;
	sha256_update(&packing->plain_hash, size, bytes);
	if (archive_write_data(packing->gzip, bytes, size) == (la_ssize_t)size)
		return 0;
	return archive_errno(packing->gzip) > 0 ? -archive_errno(packing->gzip) : -EIO;
}

/* It is an archive of the raw format, whose one entry is the tar. */
static bool start_gzip(struct packing *packing)
{
	struct archive *gzip = packing->gzip;
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		return false;
	archive_entry_set_filetype(entry, AE_IFREG);
	bool is_started =
		archive_write_add_filter_gzip(gzip) == ARCHIVE_OK &&
		archive_write_set_options(gzip, "gzip:!timestamp") == ARCHIVE_OK &&
		archive_write_set_format_raw(gzip) == ARCHIVE_OK &&
		archive_write_set_bytes_per_block(gzip, 0) == ARCHIVE_OK &&
		archive_write_open(gzip, packing, NULL, write_packed, NULL) == ARCHIVE_OK &&
		archive_write_header(gzip, entry) == ARCHIVE_OK;

	archive_entry_free(entry);
	return is_started;
}

int new_layer_make(const struct fcvm_store *store, int base_disk, int disk, struct new_layer *layer,
		   struct fcvm_error *err)
{
	struct packing packing = { layer };
	AUTO_ARCHIVE struct archive *gzip = packing.gzip = archive_write_new();
	const struct tar_sink sink = { write_plain, &packing };

	if (!gzip)
		return fcvm_fail_memory(err);
	*layer = (struct new_layer){ partial_open_nameless(store, err) };
	if (layer->fd < 0)
		return layer->fd;
	sha256_init(&packing.plain_hash);
	sha256_init(&packing.packed_hash);
	if (!start_gzip(&packing))
		return tar_fail(gzip, err);

	int r = base_disk < 0 ? root_tar_write((struct overlay_disks){ disk }, true, &sink, err)
			      : root_tar_write_changes(base_disk, disk, &sink, err);
	if (r < 0) {
		archive_write_fail(gzip);
		return r;
	}
	if (archive_write_close(gzip) != ARCHIVE_OK)
		return tar_fail(gzip, err);
	layer->diff_id = digest_finish(&packing.plain_hash);
	layer->descriptor.digest = digest_finish(&packing.packed_hash);
	return 0;
}

void new_layer_close(struct new_layer *layer)
{
	fcvm_close(&layer->fd);
}
