#include "store/transfer.h"

#include <fcntl.h>
#include <string.h>

#include "core/frame.h"
#include "core/io.h"
#include "store/contents.h"
#include "store/sharing.h"

#define MAGIC "fcvmsnap"
#define FORMAT 1

/* The stream is pieces, each a position and a length of 8 bytes and then that much data. */
#define PIECE_HEADER_SIZE 16
#define MAX_PIECE_SIZE (16 * FCVM_MIB)

static int send_piece(int out, uint64_t position, const void *bytes, size_t size)
{
	uint8_t header[PIECE_HEADER_SIZE];

	fcvm_store_le(header, 8, position);
	fcvm_store_le(header + 8, 8, size);
	return fcvm_write_all(out, header, sizeof(header)) ?: fcvm_write_all(out, bytes, size);
}

static int send_chunk(void *out, const uint8_t *bytes, size_t size, uint64_t offset)
{
	return send_piece(*(int *)out, offset, bytes, size);
}

static int send_file(int dirfd, const char *name, int out)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, name, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fcvm_errno()
		      : fcvm_for_each_chunk(fd, send_chunk, &out) ?: send_piece(out, 0, "", 0);
}

int fcvm_snapshot_export(struct fcvm_snapshot *snapshot, const char *tag, int out,
			 struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_json_set_text(snapshot->record, "tag", tag);
	FCVM_AUTO_FREE char *record = cJSON_PrintUnformatted(snapshot->record);

	fcvm_snapshot_files(snapshot, &names);
	if (!record || names.failed)
		return fcvm_fail_memory(err);
	int r = fcvm_write_all(out, MAGIC, strlen(MAGIC))
			?: send_piece(out, FORMAT, record, strlen(record));
	for (size_t i = 0; i < names.count && r == 0; i++)
		r = send_file(snapshot->fd, names.items[i], out);
	return r < 0 ? fcvm_fail_code(err, r, "export snapshot %s", tag) : 0;
}

static int receive(int in, size_t size, struct fcvm_buffer *bytes, struct fcvm_error *err)
{
	for (bytes->length = 0; bytes->length < size;) {
		ssize_t count = fcvm_buffer_read(bytes, in, size - bytes->length);

		if (count == 0)
			return fcvm_fail(err, -EBADMSG, "the stream ends too soon");
		if (count < 0)
			return fcvm_fail_code(err, (int)count, "read the stream");
	}
	return 0;
}

static int receive_piece(int in, uint64_t *ret_position, struct fcvm_buffer *bytes,
			 struct fcvm_error *err)
{
	int r = receive(in, PIECE_HEADER_SIZE, bytes, err);
	if (r != 0)
		return r;
	uint64_t size = fcvm_load_le(bytes->data + 8, 8);

	*ret_position = fcvm_load_le(bytes->data, 8);
	return size > MAX_PIECE_SIZE ? fcvm_fail(err, -EBADMSG, "the stream is damaged")
				     : receive(in, size, bytes, err);
}

static int receive_file(int in, const struct fcvm_snapshot *snapshot, const char *name,
			struct fcvm_error *err)
{
	int64_t length = fcvm_json_number(fcvm_json_get(snapshot->record, "files"), name);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(snapshot->fd, name);
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	uint64_t offset = 0, end = 0;

	if (!*fcvm_json_text(fcvm_json_get(snapshot->record, "checksums"), name))
		return fcvm_fail(err, -EBADMSG, "the stream has no checksum for %s", name);
	if (fd < 0 || ftruncate(fd, length) < 0)
		return fcvm_fail_errno(err, "write %s", name);
	for (;;) {
		int r = receive_piece(in, &offset, &bytes, err);
		if (r != 0 || bytes.length == 0)
			return r;
		if (offset < end || offset > (uint64_t)length ||
		    bytes.length > (uint64_t)length - offset)
			return fcvm_fail(err, -EBADMSG, "the stream is damaged");
		end = offset + bytes.length;
		r = fcvm_write_sparse(fd, bytes.data, bytes.length, offset);
		if (r < 0)
			return fcvm_fail_code(err, r, "write %s", name);
	}
}

static int receive_record(int in, cJSON **ret_record, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	uint64_t format = 0;

	int r = receive(in, strlen(MAGIC), &bytes, err);
	if (r == -EBADMSG || (r == 0 && memcmp(bytes.data, MAGIC, strlen(MAGIC)) != 0))
		return fcvm_fail(err, -EINVAL, "this is not the output of `fcvm snapshot export`");
	if (r == 0)
		r = receive_piece(in, &format, &bytes, err);
	if (r != 0)
		return r;
	if (format != FORMAT)
		return fcvm_fail(err, -ENOTSUP, "the stream is of a later format; upgrade fcvm");
	*ret_record = cJSON_ParseWithLength((const char *)bytes.data, bytes.length);
	return cJSON_IsObject(*ret_record) ? 0 : fcvm_fail(err, -EBADMSG, "the stream is damaged");
}

static int fill(const struct fcvm_stage *stage, const cJSON *record, int in, struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = { fcvm_open_dir(stage->fd, ".") };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	/* Reading it back checks it, and so the names of the files. */
	int r = fcvm_record_save(stage->fd, FCVM_SNAPSHOT_RECORD, record, false, err)
			?: fcvm_snapshot_read_record(&snapshot, err);
	if (r < 0)
		return r;
	fcvm_snapshot_files(&snapshot, &names);
	for (size_t i = 0; i < names.count && r == 0; i++)
		r = receive_file(in, &snapshot, names.items[i], err);
	if (r == 0)
		r = fcvm_snapshot_verify(&snapshot, err);
	if (r < 0)
		return r;
	fcvm_sharing_link_equals(stage->store, &snapshot, NULL, NULL);
	return fcvm_record_save(stage->fd, FCVM_SNAPSHOT_RECORD, snapshot.record, false, err);
}

int fcvm_snapshot_import(const struct fcvm_store *store, int in, const char *tag, char **ret_tag,
			 struct fcvm_error *err)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_JSON cJSON *record = NULL;

	int r = receive_record(in, &record, err);
	if (r < 0)
		return r;
	FCVM_AUTO_FREE char *chosen = strdup(tag ?: fcvm_json_text(record, "tag"));

	cJSON_DeleteItemFromObjectCaseSensitive(record, "tag");
	cJSON_DeleteItemFromObjectCaseSensitive(record, "inherited");
	fcvm_json_set_flag(record, "imported", true);
	r = chosen ? fcvm_snapshot_begin(store, chosen, &stage, err) : fcvm_fail_memory(err);
	if (r < 0)
		return r;
	r = fill(&stage, record, in, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "import snapshot %s", chosen);
	r = fcvm_snapshot_publish(&stage, chosen, err);
	if (r == 0)
		*ret_tag = FCVM_TAKE(chosen);
	return r;
}
