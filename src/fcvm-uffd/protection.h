/*
 * Protecting a VM's pages from writing through its userfaultfd, so that its forks can share them
 * copy-on-write. Firecracker registers its memory only for missing pages, but whoever has the
 * descriptor may register it again.
 */
#pragma once

#include "handshake.h"
#include "hot_pages.h"
#include "memory/live.h"

struct protection {
	struct fcvm_page_owner owner; /* first, as its functions are given only this */
	struct fcvm_live live;

	/* Under the lock of `live`, and unchanged once a page has been shared. */
	struct layout layout;
	int uffd;

	int memory; /* the VMM's /proc/PID/mem; set before the first point, and then unchanged */

	/* The rest is under that lock too. */
	struct hot_pages writes;
	bool was_just_forked;
	size_t block_pages;	    /* the next write fault unprotects up to so many */
	struct fcvm_error obstacle; /* why it cannot be forked, if it cannot */
};

/* `table` is the one that its faults are served from. */
int protection_open(struct protection *protection, struct fcvm_table *table,
		    struct fcvm_table *origin, struct fcvm_error *err);
void protection_close(struct protection *protection);

/* For the thread that makes fork points. Takes `*memory`, unless it has one already. */
int protection_begin_point(struct protection *protection, int *memory, struct fcvm_table *point,
			   struct fcvm_error *err);
int protection_fix_point(struct protection *protection, struct fcvm_table *point,
			 struct fcvm_error *err);

/* For the thread that serves the faults, which must hold the lock for the last two. */
void protection_attach(struct protection *protection, const struct layout *layout, int uffd);
int protection_allow_write(struct protection *protection, uint64_t page);
void protection_note_removal(struct protection *protection, uint64_t page, size_t count);
