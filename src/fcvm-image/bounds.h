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

/* Archivers pad a tar to a whole record, of a few MiB at the very most. */
#define MAX_TAR_PADDING (64 * FCVM_MIB)
#define MAX_ARCHIVE_MEMBERS 100000
