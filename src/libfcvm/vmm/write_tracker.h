/*
 * Learning which pages a VMM has written to, where it will not say. Its memory is write-protected
 * through a userfaultfd of the kind whose faults the kernel resolves itself. A page that is still
 * protected has then not been written to, by a vCPU, a device or a system call.
 *
 * The descriptor comes from src/write-tracker. Without one, nothing is protected.
 */
#pragma once

#include <stdint.h>

/* Names the socket that the preloaded library sends it to. */
#define FCVM_WRITE_TRACKER_VARIABLE "FCVM_WRITE_TRACKER_FD"

/* Each of these returns a negative errno on failure. The first two return a descriptor. */
int fcvm_write_tracker_open_library(void);

/* For when the VMM has answered, and its guest has not run yet. */
int fcvm_write_tracker_receive(int socket);

/* Must come before the protection of any part of the range, and may be repeated. */
int fcvm_write_tracker_watch(int tracker, uint64_t address, uint64_t size);
int fcvm_write_tracker_protect(int tracker, uint64_t address, uint64_t size);
