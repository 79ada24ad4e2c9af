/* What a confined program needs in order to go on using parts of the store. */
#pragma once

#include "confine/confine.h"
#include "store/store.h"

/* Lets it work in an object that it has made, and remove that. */
void fcvm_store_allow_own_object(const struct fcvm_store *store, const char *area, int object_fd,
				 struct fcvm_view *view);

/* Lets it make stages, and work in those that others pass to it. */
void fcvm_store_allow_stages(const struct fcvm_store *store, struct fcvm_view *view);

/* None, unless root is using another user's store. */
uint64_t fcvm_store_capabilities(const struct fcvm_store *store);
