/* The host's end of a copy: files to a tar stream, and a stream that is not trusted to files. */
#pragma once

#include "drafts.h"

/*
 * Writes the tree at `path` to `out`, with `name` in place of `path`. Root owns it, unless
 * `keeps_owners`. Unless `drafts` is NULL, all but directories go as drafts.
 */
int tar_pack(const char *path, const char *name, bool keeps_owners, struct drafts *drafts, int out,
	     struct fcvm_error *err);

/* Copies a tar, which may be compressed, with all but its directories as drafts. */
int tar_repack(int in, struct drafts *drafts, int out, struct fcvm_error *err);

/*
 * Unpacks a stream of one tree called `from` as `to` in the current directory. Whatever the stream
 * holds, nothing outside `to` is written, and no device or set-uid file is made.
 */
int tar_unpack(int in, const char *from, const char *to, bool keeps_owners, struct fcvm_error *err);
