/*
 * The shared delivery: the memory as the one file of a FUSE mount that is in no directory. VMMs map
 * it privately, so the kernel asks for each page once and all of them share it.
 */
#pragma once

#include "source.h"

/* Call before there are other threads. Returns a path descriptor of the file. */
int shared_start(struct source *source, struct fcvm_error *err);
