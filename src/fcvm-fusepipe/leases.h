/*
 * How long the client may believe what it is told. That is for good where a watch will report the
 * next change, and otherwise so briefly that an edit on the host still shows within a second.
 */
#pragma once

#include "file.h"

#define SHORT_LEASE_S 0.8
#define LONG_LEASE_S 86400.0

/* For the names of a directory, and those that it lacks. Ask before looking at it. */
double lease_of_names(uint64_t directory);

/* Watches the node if it can, and gives its attributes as they are after that. */
double lease_attributes(uint64_t id, const struct file *file, struct stat *ret_shown);
