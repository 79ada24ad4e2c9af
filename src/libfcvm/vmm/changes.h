/*
 * What a VM has changed on its layers, up to its last save. A save takes only what is new since the
 * one before, so the changes are kept in the VM's directory, as a short stack of packs.
 *
 * New changes lie in a memory file until they are in a pack. So a save that fails loses none.
 */
#pragma once

#include "core/list.h"
#include "memory/layers.h"

struct fcvm_changes {
	int dirfd;			/* borrowed: the VM's directory */
	const struct fcvm_list *layers; /* borrowed: those that it started on, if any */
	uint64_t memory_size;
	struct fcvm_rings *rings; /* borrowed, or NULL */

	int new_fd; /* the memory file, with each page at its own offset */
	size_t count;
	uint64_t sizes[FCVM_MAX_CHANGE_LAYERS];
	bool has_upper_layers; /* the lowest pack holds all of `layers` but the first, too */
};

/* Which of its layers a table is to have. */
enum fcvm_changes_part {
	FCVM_CHANGES_BASE = 1 << 0,
	FCVM_CHANGES_KEPT = 1 << 1,
	FCVM_CHANGES_NEW = 1 << 2,
};

/* Makes the memory file, for one whose first four members are set. */
int fcvm_changes_open(struct fcvm_changes *changes, struct fcvm_error *err);

/* Removes the packs too. */
void fcvm_changes_close(struct fcvm_changes *changes);

/* Fills in a zeroed table, which the caller closes even on failure. */
int fcvm_changes_read(const struct fcvm_changes *changes, unsigned parts, struct fcvm_table *memory,
		      struct fcvm_error *err);

/* Comes before new changes are written. */
int fcvm_changes_prepare(const struct fcvm_changes *changes, struct fcvm_error *err);

/*
 * Moves the new changes into a pack. It merges as far as is needed to leave at most `most_packs`,
 * on top of at most `most_below` of the VM's layers.
 */
int fcvm_changes_keep(struct fcvm_changes *changes, size_t most_packs, size_t most_below,
		      struct fcvm_error *err);

/*
 * Links the whole stack into a snapshot's directory, and lists its names. Returns how many of
 * them are layers that the VM started on.
 */
int fcvm_changes_link(const struct fcvm_changes *changes, int dirfd, struct fcvm_list *names,
		      struct fcvm_error *err);
