/* What the runner keeps once it has no more programs to start. */
#pragma once

#include "plan/plan.h"

/* `dirfd` is the VM's directory. */
int confinement_enter(const struct plan *plan, int dirfd, bool adds_to_cache,
		      struct fcvm_error *err);
