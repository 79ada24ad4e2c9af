/* Getting a VM that is kept onto the host's disk, so that it is there after a power cut. */
#pragma once

#include "store/store.h"

/* It may take long. Fails with -ECANCELED soon after `interrupt_fd`, if open, becomes readable. */
int writeback_vm(const struct fcvm_store *store, int dirfd, int interrupt_fd);
