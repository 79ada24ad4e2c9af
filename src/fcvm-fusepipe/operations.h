/* The answers to requests, by the files that hold them, and what those share. */
#pragma once

#define FUSE_USE_VERSION 312

#include <fuse_lowlevel.h>

#include "core/fusepipe.h"
#include "file.h"

void add_entry_operations(struct fuse_lowlevel_ops *operations);
void add_attribute_operations(struct fuse_lowlevel_ops *operations);
void add_file_operations(struct fuse_lowlevel_ops *operations);
void add_directory_operations(struct fuse_lowlevel_ops *operations);
void add_xattr_operations(struct fuse_lowlevel_ops *operations);
void add_lock_operations(struct fuse_lowlevel_ops *operations);

/* The request that this thread is serving, for what libfuse leaves out. */
extern _Thread_local const struct fcvm_fuse_request *current_request;

static inline const void *current_body(void)
{
	return current_request + 1;
}

/* `result` is 0 or a negative errno. */
static inline void reply_result(fuse_req_t request, int result)
{
	/* The client's process is not the one that has too many files. */
	fuse_reply_err(request, result == -EMFILE ? ENFILE : -result);
}

/* session.c: for the requests that libfuse does not see. */
void reply_directly(const struct fcvm_fuse_request *request, int result, const void *body,
		    size_t size);

/* entries.c */

/* Adds a lookup of an entry of the directory `dirfd`, which is the node `parent`. */
int entry_look_up(fuse_ino_t parent, int dirfd, const char *name, struct fuse_entry_param *ret);

/* The same for a file that is open. Its name may be NULL. */
int entry_describe(fuse_ino_t parent, const char *name, const struct file *file,
		   struct fuse_entry_param *ret);

/* Gives a file that was just made the requester as its owner. If that fails, it is removed. */
int entry_claim(fuse_req_t request, const struct file *directory, const char *name, mode_t mode,
		dev_t device, struct file *file);

/* attributes.c */
void attributes_serve_statx(const struct fcvm_fuse_request *request);

/* Enough for the client to pass through it to what is mounted there. */
struct stat attributes_of_missing(fuse_ino_t id);

/* Tells the client that it has a file's attributes wrong. */
void attributes_expire(fuse_ino_t node);

/* xattrs.c */
void xattrs_serve_set(const struct fcvm_fuse_request *request);
void xattrs_drop_capabilities(int fd);

/* These take and give the names that the client sees. `names` has XATTR_LIST_MAX bytes. */
ssize_t xattrs_list(const struct file *file, char *names);
ssize_t xattrs_get(const struct file *file, const char *name, void *value, size_t room);
int xattrs_set(const struct file *file, const char *name, const void *value, size_t size,
	       int flags);
int xattrs_remove(const struct file *file, const char *name);

/* locks.c */
void locks_drop_handle(uint64_t id, bool had_flock);
