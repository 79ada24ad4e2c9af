/* Numbers that the kernel shows and takes in text files. */
#pragma once

#include <stdint.h>

/* The number after `key` in a file of "key number" lines, or 0. */
uint64_t read_counter(int dirfd, const char *path, const char *key);

/* What programs could allocate now. */
uint64_t available_memory_kib(void);

/* Writes the VALUE of FILE=VALUE to that file, as a line. */
int write_assignment(int dirfd, const char *assignment);
