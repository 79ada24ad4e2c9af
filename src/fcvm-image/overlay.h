/*
 * A container's files as overlayfs would show them, read straight from its two disks. Either may be
 * hostile, so this is for a confined process.
 */
#pragma once

#include "core/buffer.h"
#include "core/list.h"
#include "disk/ext4_reader.h"

struct overlay_disks {
	int image;
	struct fcvm_stack *scratch; /* NULL if there are no changes */
	bool shows_whiteouts; /* the devices 0:0, which an image may have and no container sees */
};

struct overlay_file {
	const char *path; /* from the root, which is "." */
	ext2_filsys fs;
	struct stat status;
	const char *first_path; /* if it has been met already, under another name */
};

/* With the overlay's own left out. `values` has a field for each of the sorted `names`. */
int overlay_read_xattrs(const struct overlay_file *file, struct fcvm_list *names,
			struct fcvm_buffer *values);

/* Visits each file, a directory before what is in it, and in the order of their names. */
typedef int overlay_visitor(void *object, const struct overlay_file *file, struct fcvm_error *err);
int overlay_walk(struct overlay_disks disks, overlay_visitor *visit, void *object,
		 struct fcvm_error *err);
