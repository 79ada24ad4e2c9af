/* Starting runners, and reading what each writes to its --ready-fd. */
#pragma once

#include "store/vmdir.h"

/* How many to have under way. More would only make each slower, and near its time limit. */
#define FCVM_MAX_STARTS_AT_ONCE 64
size_t fcvm_starts_at_once(void);

/* Returns 0 and the VM's id, the status with which it failed, or -EPIPE if it said neither. */
int fcvm_ready_read(int fd, char ret_id[FCVM_VM_ID_LENGTH + 1]);
