/* A container's or an image's files as one tar. The same files always give the same bytes. */
#pragma once

#include "cli/archives.h"
#include "overlay.h"

/* Sets the locale and the signals of a process that is to write one. */
void root_tar_prepare(void);

/* The same, for a process that is to do only this from now on. */
int root_tar_confine(struct fcvm_error *err);

/* Opens a tar that goes to `handle`. If that fails, the archive has its errno. */
struct tar_sink {
	fcvm_chunk_handler *handle;
	void *object;
};
struct archive *tar_open(const struct tar_sink *sink);

/* Fails with what `tar` has to say. It will then never get the zeros that end a whole one. */
int tar_fail(struct archive *tar, struct fcvm_error *err);

/* A handler whose object is a descriptor. */
fcvm_chunk_handler tar_write_to_fd;

/* If it `is_layer`, a file that a reader of layers would take for a removal is refused. */
int root_tar_write(struct overlay_disks disks, bool is_layer, const struct tar_sink *sink,
		   struct fcvm_error *err);

/* Writes a layer that turns the files of one image into those of another. */
int root_tar_write_changes(int old_disk, int new_disk, const struct tar_sink *sink,
			   struct fcvm_error *err);
