/* Bounds on what an image may ask of the host. fcvm-image(1) states them. */
#pragma once

#include "core/base.h"

#define MAX_DOCUMENT_SIZE (16 * FCVM_MIB) /* a manifest, an index or a configuration */
#define MAX_INDEX_DEPTH 8
#define MAX_LAYERS 512
#define MAX_EXPANDED_SIZE (256 * FCVM_GIB) /* all layers together */
#define MAX_ENTRIES 8000000		   /* likewise */
#define MAX_XATTR_SIZE (256 * FCVM_MIB)	   /* likewise, with the targets of symbolic links */
#define MAX_DIRECTORY_DEPTH 2048

#define MAX_SETTINGS_SIZE FCVM_MIB /* a registries.conf, a drop-in or a daemon.json */
#define MAX_MIRRORS 16		   /* of one image */

/* One compressed blob. The allowance is for the images that really hold gigabytes of zeros. */
#define EXPANSION_ALLOWANCE (32 * FCVM_GIB)
#define MAX_EXPANSION_RATIO 100

/* A snapshot. fcvm-artifact(5) states these. */
#define MAX_SNAPSHOT_ENTRIES 64 /* of an index over VMMs and CPUs */
#define MAX_SNAPSHOT_BLOBS 2048
#define MAX_SNAPSHOT_FILE_SIZE (8200 * FCVM_GIB) /* the largest disk, with a layer's map */
#define MAX_CHUNKS ((size_t)4 << 20)		 /* all files together */
#define TOO_MANY_CHUNKS "it has more than the limit of 4,194,304 chunks, which hold up to 256 GiB"
#define MAX_WORKING_SET_CHUNKS 4096 /* of one file */

/* Archivers pad a tar to a whole record, of a few MiB at the very most. */
#define MAX_TAR_PADDING (64 * FCVM_MIB)
#define MAX_ARCHIVE_MEMBERS 100000
