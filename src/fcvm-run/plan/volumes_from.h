/* Docker's --volumes-from: another VM's mounts, as far as their files are on the host. */
#pragma once

#include "store/store.h"
#include "text/mount.h"

/* Each of `sources` is VM[:ro|:rw]. What `mounts` has goes first, and then a later VM's. */
int volumes_from_add(const struct fcvm_store *store, const struct fcvm_list *sources,
		     struct fcvm_mounts *mounts, struct fcvm_error *err);
