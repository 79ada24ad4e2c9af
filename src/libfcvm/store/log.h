/*
 * A workload's output, kept in its VM's directory. When the current file is full it replaces the
 * older one, so a log holds the last 16 to 32 MiB. A reader can tell wherever output is missing.
 */
#pragma once

#include "core/frame.h"

#define FCVM_LOG_FILE_LIMIT (16 * FCVM_MIB)

struct fcvm_log_writer {
	int dirfd; /* borrowed */
	int fd;
	uint32_t generation; /* of the next file */
	size_t length;
	bool ends_in_gap;
};

struct fcvm_log_reader {
	int dirfd; /* borrowed */
	int fd, next_fd;
	uint32_t generation; /* files before this one have been opened */
	uint32_t expected;   /* files before this one are known to have existed */
	bool next_follows_gap;
	uint64_t offset;
	struct fcvm_buffer unread; /* from `offset` on */
	uint64_t gaps;		   /* how often it has passed a place where output is missing */
};

struct fcvm_log_entry {
	uint8_t stream;
	int64_t time_ns;
	struct fcvm_bytes data; /* valid until the next read */
};

#define FCVM_LOG_WRITER_INIT(directory)                                                            \
	{                                                                                          \
		.dirfd = (directory), .fd = -1                                                     \
	}
#define FCVM_LOG_READER_INIT(directory)                                                            \
	{                                                                                          \
		.dirfd = (directory), .fd = -1, .next_fd = -1                                      \
	}

/* Has a new writer carry on after the last whole entry that is there. */
int fcvm_log_resume(struct fcvm_log_writer *writer);
/* An entry that cannot be written whole leaves a gap. */
int fcvm_log_append(struct fcvm_log_writer *writer, uint8_t stream, struct fcvm_bytes data);
/* Copies all of the log so far to another directory. Fails with -EFBIG past `limit` bytes. */
int fcvm_log_copy(const struct fcvm_log_writer *writer, int dirfd, size_t limit);
void fcvm_log_writer_close(struct fcvm_log_writer *writer);

/* Gives a new reader the files that a new `other` has, so that both start at the same entry. */
int fcvm_log_reader_pair(struct fcvm_log_reader *reader, struct fcvm_log_reader *other);
/* Tells of a file that was made in the directory. If that goes before it is read, it is a gap. */
void fcvm_log_expect(struct fcvm_log_reader *reader, const char *name);
/* Returns 1 with an entry, or 0 at the present end, from which a later call carries on. */
int fcvm_log_read(struct fcvm_log_reader *reader, struct fcvm_log_entry *ret_entry);
void fcvm_log_reader_close(struct fcvm_log_reader *reader);
