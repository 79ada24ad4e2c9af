/* Telling whether the file at a path still has what a saved client had open. */
#pragma once

#include "core/frame.h"
#include "file.h"

struct fingerprint {
	uint64_t number, size;
	int64_t birth_ns, modified_ns;
	uint64_t sum; /* of a small file, or of both ends of a large one */
};

/* What may have become of the very same file. Any other must be a faithful copy. */
enum leeway {
	LEEWAY_NONE,
	LEEWAY_APPENDS,
	LEEWAY_EDITS,
};

/* For both, `file` must be open for reading. The second fails with -ESTALE if it is no match. */
int fingerprint_take(const struct file *file, struct fingerprint *ret);
int fingerprint_match(const struct fingerprint *print, const struct file *file, enum leeway leeway);

/* As fields of a state. The second is false if they have none. */
void fingerprint_put(const struct fingerprint *print, struct fcvm_buffer *fields);
bool fingerprint_get(struct fcvm_bytes fields, struct fingerprint *ret);
