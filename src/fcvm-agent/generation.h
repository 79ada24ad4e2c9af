/* A file by which a warm process can learn that it has been cloned. It changes in each new VM. */
#pragma once

#include "core/error.h"

#define GENERATION_FILE "/run/generation"
#define GENERATION_IN_CONTAINER "/dev/fcvm-generation"

int generation_create(struct fcvm_error *err);

/* Call after the kernel has been reseeded. */
int generation_advance(struct fcvm_error *err);
