/* Firecracker's API: HTTP/1.1 and JSON on a Unix socket, one call at a time. */
#pragma once

#include "vmm/driver.h"

/* Waits for the new process to listen on `socket_name`, connects, and notes its version. */
int fcvm_firecracker_connect(struct fcvm_vmm *vmm, const char *socket_name, struct fcvm_error *err);

/* `target` is the method and path. The body is printed from `format`; nothing in it is escaped. */
int fcvm_firecracker_call(struct fcvm_vmm *vmm, struct fcvm_error *err, const char *target,
			  const char *format, ...) FCVM_PRINTF(4, 5);
