#include "store/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "text/parse.h"

/* Files are log.0, log.1 and so on. An entry is a frame whose type is the format's version. */
#define PREFIX "log."
#define LOG_FORMAT 1
#define TIME_SIZE 8

/* A gap is a header of zeros, since a hole is all that a full disk has room for. */
#define GAP_TYPE 0

struct file_name {
	char text[32];
};

static struct file_name file_name(uint32_t generation)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), PREFIX "%u", generation);
	return name;
}

/* Returns -1 for any other file. */
static int64_t generation_of(const char *name)
{
	const char *digits = fcvm_after_prefix(name, PREFIX);
	struct fcvm_error ignored;
	int64_t generation;

	if (!digits || fcvm_parse_number(digits, 0, UINT32_MAX - 1, &generation, &ignored) < 0)
		return -1;
	return generation;
}

static int start_next_file(struct fcvm_log_writer *writer)
{
	int fd = fcvm_create_file(writer->dirfd, file_name(writer->generation).text);

	if (fd < 0)
		return fd;
	if (writer->generation >= 2)
		unlinkat(writer->dirfd, file_name(writer->generation - 2).text, 0);
	fcvm_close(&writer->fd);
	writer->fd = fd;
	writer->length = 0;
	writer->generation++;
	return 0;
}

static int write_entry(struct fcvm_log_writer *writer, uint8_t stream, struct fcvm_bytes data)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer payload = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer entry = { 0 };
	uint8_t now[TIME_SIZE];

	fcvm_store_le(now, sizeof(now), (uint64_t)fcvm_clock_ns(CLOCK_REALTIME));
	fcvm_buffer_append(&payload, now, sizeof(now));
	fcvm_buffer_append(&payload, data.data, data.length);
	fcvm_frame_append(&entry,
			  &(struct fcvm_frame){ LOG_FORMAT, stream, 0, fcvm_bytes_of(&payload) });
	if (payload.failed || entry.failed)
		return -ENOMEM;

	int r = writer->fd < 0 || writer->length >= FCVM_LOG_FILE_LIMIT ? start_next_file(writer)
									: 0;
	if (r < 0)
		return r;
	r = fcvm_pwrite_all(writer->fd, entry.data, entry.length, writer->length);
	if (r == 0)
		writer->length += entry.length;
	else if (ftruncate(writer->fd, (off_t)writer->length) < 0)
		fcvm_close(&writer->fd);
	return r;
}

static void mark_gap(struct fcvm_log_writer *writer)
{
	size_t length = writer->length + FCVM_FRAME_HEADER_SIZE;

	if (writer->ends_in_gap || ftruncate(writer->fd, (off_t)length) < 0)
		return;
	writer->length = length;
	writer->ends_in_gap = true;
}

int fcvm_log_append(struct fcvm_log_writer *writer, uint8_t stream, struct fcvm_bytes data)
{
	int r = write_entry(writer, stream, data);

	if (r < 0)
		mark_gap(writer);
	else
		writer->ends_in_gap = false;
	return r;
}

int fcvm_log_copy(const struct fcvm_log_writer *writer, int dirfd, size_t limit)
{
	if (writer->generation > 1 || writer->length > limit)
		return -EFBIG;
	return writer->generation == 0
		       ? 0
		       : fcvm_copy_sparse_at(writer->dirfd, dirfd, file_name(0).text);
}

void fcvm_log_writer_close(struct fcvm_log_writer *writer)
{
	fcvm_close(&writer->fd);
}

/* Opens the oldest file not yet read, into `next_fd`. It stays closed if there is none. */
static int open_next_file(struct fcvm_log_reader *reader)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int64_t oldest = INT64_MAX;

	int r = fcvm_list_dir(reader->dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (generation_of(names.items[i]) >= reader->generation)
			oldest = MIN(oldest, generation_of(names.items[i]));
	if (r < 0 || oldest == INT64_MAX)
		return r == -ENOENT ? 0 : r;

	int fd = openat(reader->dirfd, file_name((uint32_t)oldest).text, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno != ENOENT)
		return fcvm_errno();
	reader->next_follows_gap |= fd < 0 || oldest > reader->generation;
	reader->generation = (uint32_t)oldest + 1;
	reader->next_fd = fd;
	return fd < 0 ? open_next_file(reader) : 0;
}

/* The file after it is opened at once, so that it can still be read if it is removed meanwhile. */
static int enter_next_file(struct fcvm_log_reader *reader)
{
	fcvm_close(&reader->fd);
	reader->fd = fcvm_take_fd(&reader->next_fd);
	reader->offset = reader->unread.length = 0;
	reader->gaps += reader->next_follows_gap;
	reader->next_follows_gap = false;
	return open_next_file(reader);
}

static int copy_descriptor(int fd, int *ret_copy)
{
	*ret_copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd >= 0 && *ret_copy < 0 ? fcvm_errno() : 0;
}

int fcvm_log_reader_pair(struct fcvm_log_reader *reader, struct fcvm_log_reader *other)
{
	int r = open_next_file(other);

	if (r == 0 && other->next_fd >= 0)
		r = enter_next_file(other);
	if (r < 0)
		return r;
	*reader = *other;
	reader->next_fd = -1;
	return copy_descriptor(other->fd, &reader->fd)
		       ?: copy_descriptor(other->next_fd, &reader->next_fd);
}

void fcvm_log_expect(struct fcvm_log_reader *reader, const char *name)
{
	reader->expected = (uint32_t)MAX(reader->expected, generation_of(name) + 1);
}

/* For when no file is left to read, as after the VM's removal. */
static void count_vanished_files(struct fcvm_log_reader *reader)
{
	reader->gaps += reader->next_follows_gap || reader->expected > reader->generation;
	reader->next_follows_gap = false;
	reader->generation = MAX(reader->generation, reader->expected);
}

/* Reads whole entries by offset, so that half of one that the writer took back does no harm. */
static int refill(struct fcvm_log_reader *reader, size_t size)
{
	uint8_t *room = fcvm_buffer_reserve(&reader->unread, size);

	if (!room)
		return -ENOMEM;
	ssize_t count = pread(reader->fd, room, size, (off_t)reader->offset);
	if (count < 0)
		return fcvm_errno();
	reader->unread.length = (size_t)count;
	return 0;
}

/* Returns 1 with a frame, or 0 at the end of the file. */
static int read_frame(struct fcvm_log_reader *reader, struct fcvm_frame *ret_frame)
{
	ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&reader->unread), ret_frame);

	if (size == 0 && reader->fd >= 0) {
		reader->unread.length = 0;
		int r = refill(reader, FCVM_MIB);
		if (r < 0)
			return r;
		size = fcvm_frame_parse(fcvm_bytes_of(&reader->unread), ret_frame);
	}
	if (size <= 0)
		return size < 0 ? -EBADMSG : 0;
	fcvm_buffer_consume(&reader->unread, (size_t)size);
	reader->offset += (uint64_t)size;
	return 1;
}

int fcvm_log_resume(struct fcvm_log_writer *writer)
{
	FCVM_CLEANUP(fcvm_log_reader_close) struct fcvm_log_reader last = FCVM_LOG_READER_INIT(-1);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_frame frame;

	int r = fcvm_list_dir(writer->dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		writer->generation =
			(uint32_t)MAX(writer->generation, generation_of(names.items[i]) + 1);
	if (r < 0 || writer->generation == 0)
		return r;
	last.fd = openat(writer->dirfd, file_name(writer->generation - 1).text, O_RDWR | O_CLOEXEC);
	if (last.fd < 0)
		return fcvm_errno();
	while ((r = read_frame(&last, &frame)) > 0)
		continue;
	if (r < 0 && r != -EBADMSG)
		return r;
	/* A crash may have left a part of an entry. */
	if (ftruncate(last.fd, (off_t)last.offset) < 0)
		return fcvm_errno();
	writer->length = last.offset;
	writer->fd = fcvm_take_fd(&last.fd);
	return 0;
}

static int read_entry(struct fcvm_log_reader *reader, struct fcvm_log_entry *ret_entry)
{
	struct fcvm_frame frame;
	int r;

	while ((r = read_frame(reader, &frame)) > 0 && frame.type == GAP_TYPE)
		reader->gaps++;
	if (r <= 0)
		return r;
	if (frame.type != LOG_FORMAT || frame.payload.length < TIME_SIZE)
		return -EBADMSG;
	*ret_entry = (struct fcvm_log_entry){
		.stream = frame.stream,
		.time_ns = (int64_t)fcvm_load_le(frame.payload.data, TIME_SIZE),
		.data = { frame.payload.data + TIME_SIZE, frame.payload.length - TIME_SIZE },
	};
	return 1;
}

int fcvm_log_read(struct fcvm_log_reader *reader, struct fcvm_log_entry *ret_entry)
{
	int r;

	while ((r = read_entry(reader, ret_entry)) == 0) {
		/* A file is complete only once the next exists, so it is read again after that. */
		bool is_complete = reader->next_fd >= 0;

		r = is_complete ? enter_next_file(reader) : open_next_file(reader);
		if (r < 0)
			return r;
		if (!is_complete && reader->next_fd < 0) {
			count_vanished_files(reader);
			return 0;
		}
	}
	return r;
}

void fcvm_log_reader_close(struct fcvm_log_reader *reader)
{
	fcvm_close(&reader->fd);
	fcvm_close(&reader->next_fd);
	fcvm_buffer_free(&reader->unread);
}
