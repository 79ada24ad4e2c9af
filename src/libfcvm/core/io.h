/* Whole reads and writes on descriptors and files. Each returns a negative errno on failure. */
#pragma once

#include <poll.h>

#include "core/buffer.h"
#include "core/list.h"

/* Waits when a descriptor that someone made non-blocking is full. */
int fcvm_write_all(int fd, const void *bytes, size_t size);
int fcvm_pwrite_all(int fd, const void *bytes, size_t size, uint64_t offset);

/* Fails with -ENODATA if the file ends first. */
int fcvm_pread_all(int fd, void *bytes, size_t size, uint64_t offset);

/* Append all that there is to `out`, or fail with -EFBIG past `limit` bytes. */
int fcvm_read_to_end(int fd, size_t limit, struct fcvm_buffer *out);
int fcvm_read_file(int dirfd, const char *path, size_t limit, struct fcvm_buffer *out);

/* For the files of /proc and /sys, which exist and take their value in one write. */
int fcvm_write_setting(int dirfd, const char *path, const char *value);

/* These two return the descriptor. A created file is private to the user. */
int fcvm_open_dir(int dirfd, const char *path);
int fcvm_create_file(int dirfd, const char *path);

/* Like `mkdir -p`. */
int fcvm_make_directories(const char *path, mode_t mode);

/* A path to an open file, for what takes no descriptor. */
struct fcvm_fd_path {
	char text[32];
};
struct fcvm_fd_path fcvm_fd_path(int fd);

/* The target of a symbolic link to such a path, or an empty one for any other file. */
struct fcvm_fd_path fcvm_read_link_to_fd(int dirfd, const char *path);

/* Appends a directory's entries but . and .., and sorts the list. */
int fcvm_list_dir(int dirfd, const char *path, struct fcvm_list *names);

/* Have one file reach the disk, or a directory with all the files in it. */
int fcvm_sync_file(int dirfd, const char *path);
int fcvm_sync_contents(int dirfd);

/* Fails with -ETIMEDOUT at the deadline. */
int fcvm_wait_fd(int fd, short events, int64_t deadline_ms);
int fcvm_set_nonblocking(int fd);

/* A pair of Unix sockets of `type`, such as SOCK_STREAM. Returns the end that is for the peer. */
int fcvm_open_socket_pair(int type, int *ret_own_fd);

/*
 * Closes all but the standard streams and `kept`, of which any may be negative. A descriptor that
 * leaked in would be held, and perhaps waited for, as long as the program runs.
 */
void fcvm_close_strays(const int *kept, size_t count);
