/* Making a process of the container trust the VM's own authority, besides those that it would. */
#pragma once

#include "core/process.h"

/* Call in the container, as root. It does nothing for a process that has no authority. */
int trust_authority(struct fcvm_process *process, struct fcvm_error *err);
