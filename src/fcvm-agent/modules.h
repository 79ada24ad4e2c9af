/* Loading the kernel modules that the initramfs has. */
#pragma once

#include "core/error.h"

/* Loads all of /modules/GROUP. */
int modules_load(const char *group, struct fcvm_error *err);

/* From now on the kernel may ask for the spare ones, by running this program as it would modprobe.
 */
void modules_offer_spare(void);
int modules_load_spare(const char *name, struct fcvm_error *err);

/* Deletes those that were not loaded. Returns how many KiB of memory that frees. */
uint64_t modules_discard(void);
