/*
 * The one file of a FUSE mount that is in no directory, so that only a descriptor leads to it. It
 * is how a VMM gets memory or a disk that is made of layers.
 */
#pragma once

#define FUSE_USE_VERSION 312

#include <fuse_lowlevel.h>

#include "core/error.h"

#define FUSE_DEVICE "/dev/fuse"

struct served_file {
	int mount; /* a path descriptor of the file */
	struct fuse_session *session;
	bool may_stall; /* set once it is open: a read can wait for long, and must hold up no other
			 */
};

/* Call once, before there are other threads. It enters a user namespace if mounting takes one. */
void served_file_prepare(void);

int served_file_open(struct served_file *file, const struct fuse_lowlevel_ops *operations,
		     void *object, struct fcvm_error *err);

/* For a thread. It answers requests until nobody has the file any more. */
void *served_file_serve(void *object);

/* For one that is not being served. */
void served_file_close(struct served_file *file);

/* The answer to GETATTR. */
void served_file_reply_size(fuse_req_t request, uint64_t size);

/* A buffer of the calling thread's, which lasts until its next call; or NULL. */
uint8_t *served_file_buffer(size_t size);
