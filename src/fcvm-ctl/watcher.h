/*
 * The process that keeps one VM's restart policy. It outlives the VM's runner, however that ends,
 * and goes when no further start is due.
 */
#pragma once

#include "store/vmdir.h"

/* For a VM that is about to be started. It does nothing if that has no policy. */
int watcher_start(const struct fcvm_store *store, const struct fcvm_vmdir *claimed,
		  struct fcvm_error *err);
