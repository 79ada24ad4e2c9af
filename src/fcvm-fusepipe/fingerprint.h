/* Telling whether the file at a path is the one that a saved client had open. */
#pragma once

#include "file.h"

struct fingerprint {
	uint64_t number;
	int64_t birth_ns;
	uint64_t sum; /* of a small file; or of a large one's start, size and time */
};

/* For both, `file` must be open for reading. */
int fingerprint_take(const struct file *file, struct fingerprint *ret);

/*
 * Returns 0 if `file` is the same or a faithful copy, and -ESTALE if not. The same file may have
 * been edited, as it could have been under the source's eyes, unless it `must_be_unchanged`.
 */
int fingerprint_match(const struct fingerprint *print, const struct file *file,
		      bool must_be_unchanged);
