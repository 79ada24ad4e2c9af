/* QEMU's machine protocol: JSON, a line at a time. */
#pragma once

#include "vmm/driver.h"

/* Reads QEMU's greeting, notes its version, and leaves the protocol ready for commands. */
int fcvm_qmp_open(struct fcvm_vmm *vmm, struct fcvm_error *err);

/* `arguments` is the members of a JSON object, or "". Returns when the command has finished. */
int fcvm_qmp_call(struct fcvm_vmm *vmm, const char *command, const char *arguments,
		  struct fcvm_error *err);
