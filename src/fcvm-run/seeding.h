/* Giving a new named volume what the image has in its place. */
#pragma once

#include "plan.h"

/* For a named volume that is open. It does nothing to one that has files, or has had them. */
int seeding_perform(const struct fcvm_store *store, struct plan *plan, size_t index,
		    struct fcvm_error *err);
