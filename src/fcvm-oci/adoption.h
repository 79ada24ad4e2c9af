/*
 * A VM that is a clone has its snapshot's workload, frozen. One container adopts that in place of
 * making a process. If it ends, the next of its name starts from its image, as in any pod.
 */
#pragma once

#include "config/config.h"
#include "container.h"

/* The point in the record's hooks that has the snapshot's own command for that. */
#define ADOPTION_HOOK "--on-restore"

/*
 * For a container whose VM runs, and whose seccomp profile is compiled. Refuses one that has no
 * place there, and changes the `config` of the one that is to adopt. `owner` may be the same.
 */
int adoption_prepare(struct container *container, const struct container *owner,
		     struct config *config, struct fcvm_error *err);

/* Takes the `result` of making it in the guest. */
int adoption_conclude(const struct container *container, const struct container *owner,
		      const struct config *config, int result, struct fcvm_error *err);
