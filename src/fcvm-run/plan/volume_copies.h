/*
 * A clone's own copies of named volumes. Each is laid out as a volume is, in the VM's directory,
 * and so is removed with the VM.
 */
#pragma once

#include "mount_set.h"

/* In a copy's directory: what its servers need to show the originals' inode numbers. */
#define COPY_NUMBERS "numbers"

/* Returns the directory of that mount's copy, which it makes from the snapshot's if need be. */
int volume_copies_open(struct mount_set *set, const struct mount_context *context, size_t index,
		       struct fcvm_error *err);

/* Moves them into the directory of the VM, and has its record's `config` say where they are. */
int volume_copies_move(const struct mount_set *set, const struct fcvm_stage *dir,
		       const char *vm_name, cJSON *config, struct fcvm_error *err);

/*
 * True if clones need a copy of this mount's volume, unless they point all its mounts elsewhere, as
 * they will those that are `redirected`.
 */
bool volume_copy_is_needed(const struct fcvm_mounts *mounts, size_t index,
			   const struct fcvm_list *redirected);
