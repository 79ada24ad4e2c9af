/* The memory of a process that stands in for a VMM. Failures end the process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PAGE ((size_t)4096)

/* As Firecracker does, with a second region for what is above `low_size`. Returns the userfaultfd.
 */
int shake_hands(const char *path, size_t size, size_t low_size, size_t unit);
void map_file(int fd, size_t size);

uint8_t *at(size_t offset);
