/*
 * Files that go into a container beside their places, and take those once all are whole. The
 * guest's tar removes a file before it writes the new one, so a copy that failed would cost both.
 *
 * Each directory's drafts are in a hidden directory within it. They are thus on its file system,
 * and one command moves them all.
 */
#pragma once

#include "core/list.h"
#include "store/vmdir.h"

#define DRAFT_PREFIX ".fcvm-cp-"
#define DRAFT_DIGITS 16

struct drafts {
	char name[sizeof(DRAFT_PREFIX) + DRAFT_DIGITS]; /* of the hidden directories */
	struct fcvm_list paths;				/* from where the archive is unpacked */
	struct fcvm_list with_contents; /* those of them that are files with bytes */
	void *index;			/* a tsearch(3) tree of `paths` */
};

/* `drafts` starts as all zeros. */
int drafts_init(struct drafts *drafts, struct fcvm_error *err);
void drafts_free(struct drafts *drafts);

/* Returns the path of the draft of `path`, which lasts as long as `drafts`, or NULL. */
const char *drafts_add(struct drafts *drafts, const char *path, bool has_contents);

/* The same, but NULL if it has none. */
const char *drafts_find(const struct drafts *drafts, const char *path);

/* For drafts that another process has added. */
int drafts_save(const struct drafts *drafts, int fd);
int drafts_load(struct drafts *drafts, int fd);

/*
 * Takes the `result` of unpacking them in `directory`. If that is no failure, moves them to their
 * places. Either way it removes what is left of them, and returns the result of the whole.
 */
int drafts_conclude(const struct drafts *drafts, const struct fcvm_vmdir *vm, const char *directory,
		    int result, struct fcvm_error *err);

#define AUTO_DRAFTS FCVM_CLEANUP(drafts_free)
