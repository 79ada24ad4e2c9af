/*
 * All of a volume's files in one, as the client sees them, for a snapshot. fcvm-store(5) has the
 * format. It is not tar, because contents have to start at a page to be shared by reflink.
 */
#pragma once

#include "core/error.h"

#define COPY_FORMAT 1

/* Larger contents follow their frame. */
#define COPY_MAX_INLINE_SIZE (16 * FCVM_KIB)

enum copy_frame {
	COPY_FILE = 1, /* of any kind; a directory's entries follow it. The first is the root */
	COPY_END = 2,  /* of a directory */
};

enum copy_field {
	COPY_VERSION = 1,
	COPY_NAME = 2,
	COPY_MODE = 3,
	COPY_UID = 4,
	COPY_GID = 5,
	COPY_DEVICE = 6,
	COPY_NUMBER = 7,
	COPY_LINKS = 8,
	COPY_ACCESSED_S = 9,
	COPY_ACCESSED_NS = 10,
	COPY_MODIFIED_S = 11,
	COPY_MODIFIED_NS = 12,
	COPY_BYTES = 13, /* a small file's contents, or a link's target */
	COPY_SIZE = 14,	 /* of contents that follow */
	COPY_XATTR = 15, /* a name, a zero byte and a value */
};

/* No request may be under way. Fails with -EBUSY if someone else writes meanwhile. */
int copy_pack(int fd, struct fcvm_error *err);
