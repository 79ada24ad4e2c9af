/* The answers to the helper that replays one change. None of them alters a file. */
#pragma once

#include "core/fusepipe.h"

/* Each node has a lookup held for it. */
struct pretended_entry {
	uint64_t directory;
	char *name;
	uint64_t node; /* that is said to have the name, or to be made under it; or 0 */
	bool was_asked_for;
};

struct pretence {
	uint32_t events;
	/* Its subject, a move's target, and a made-up directory. */
	struct pretended_entry entries[3];
	bool is_over; /* the helper hears the truth again */
};

struct pretended_answer {
	int result;
	size_t size;
	union {
		struct fuse_entry_out entry;
		struct fuse_attr_out attributes;
		struct fuse_open_out open;
	} body;
};

/* Has the client ask about the entries again, and not go by what is true now. */
void pretence_expire(const struct pretence *pretence);

/* False if the request only reads, and is to have its true answer. `pretence` may be NULL. */
bool pretence_answer(struct pretence *pretence, const struct fcvm_fuse_request *request,
		     struct pretended_answer *ret);
