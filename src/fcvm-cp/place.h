/* The two ends of a copy, and Docker's rules for what goes where. */
#pragma once

#include <limits.h>

#include "store/vmdir.h"

enum place_kind {
	PLACE_MISSING,
	PLACE_DIRECTORY,
	PLACE_OTHER,
};

struct place {
	const char *typed;
	const struct fcvm_vmdir *vm; /* NULL on the host */
	const char *path;	     /* as typed, without the VM */

	/* Filled in by place_examine(). */
	enum place_kind kind;
	char resolved[PATH_MAX];
};

/* A file, or with the name "." all that is in the directory. */
struct location {
	char directory[PATH_MAX];
	char name[PATH_MAX];
};

/* Finds what is there. A final symbolic link is followed if `follows`, or if a slash follows it. */
int place_examine(struct place *place, bool follows, struct fcvm_error *err);

/* Where to read the source, and where to put it. `target` may be NULL for a stream. */
int place_plan(const struct place *source, const struct place *target, struct location *ret_from,
	       struct location *ret_to, struct fcvm_error *err);
