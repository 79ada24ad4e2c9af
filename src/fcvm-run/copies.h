/*
 * A clone's own copies of named volumes. Each is laid out as a volume is, in the VM's directory,
 * and so is removed with the VM.
 */
#pragma once

#include "home.h"

/* In a copy's directory: what its servers need to show the originals' inode numbers. */
#define COPY_NUMBERS "numbers"

/* Returns the directory of that mount's copy, which it makes from the snapshot's if need be. */
int copies_open(const struct fcvm_store *store, struct plan *plan, size_t index,
		struct fcvm_error *err);

/* Moves them into the VM's directory, and has its record say where they are. */
int copies_move(const struct mount_plan *mounts, const struct home *home, struct fcvm_error *err);

/*
 * True if clones need a copy of this mount's volume, unless they point all its mounts elsewhere, as
 * they will those that are `redirected`.
 */
bool copies_is_needed(const struct fcvm_mounts *mounts, size_t index,
		      const struct fcvm_list *redirected);
