/* The devices that a container can have: the host admits them, and the agent makes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FCVM_MISC_MAJOR 10

struct fcvm_device {
	const char *path; /* or NULL, if another file system has it */
	unsigned major, minor;
	uint64_t flag; /* that the container needs for it */
};

extern const struct fcvm_device fcvm_devices[];
extern const size_t fcvm_device_count;
