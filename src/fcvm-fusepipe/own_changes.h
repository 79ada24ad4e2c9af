/* The requests that are changing files now. The caller keeps threads apart. */
#pragma once

#include "core/fusepipe.h"

struct own_change {
	struct own_change *next;
	uint32_t events; /* that it may raise */
	uint64_t node;	 /* whose contents or attributes it changes */
	struct {
		uint64_t directory;
		const char *name; /* within the request */
	} entries[2];
};

/* False if it changes nothing. */
bool own_change_describe(const struct fcvm_fuse_request *request, struct own_change *ret);

void own_changes_add(struct own_change *change);
void own_changes_remove(const struct own_change *change);

/* The event is of `node`, which may be 0, or of the entry `name`, which may be NULL. */
bool own_changes_explain(uint32_t event, uint64_t node, uint64_t directory, const char *name);
