/*
 * A disk that is open: sealed layers under one that takes the writes, behind one table.
 *
 * Any number of threads may read, write, discard and flush. Sealing and trimming are for one at a
 * time. Functions with no `err` return a negative errno.
 */
#pragma once

#include "layer/mapped.h"
#include "layer/stack_files.h"

#define FCVM_MAX_DISK_SIZE (8192 * FCVM_GIB)

enum fcvm_stack_mode {
	FCVM_STACK_READ_ONLY,

	/* In these two the files are up to date after each write, as a plain file is. */
	FCVM_STACK_TEMPORARY, /* it need not outlive the host, so a flush does nothing */
	FCVM_STACK_UNORDERED, /* for a guest that may never flush */

	/* A crash leaves each page as it was at the last flush, or as it was written since. */
	FCVM_STACK_DURABLE,
};

struct fcvm_region {
	bool is_laid, is_used; /* the second if any layer covers a part of it */
	bool is_dirty;	       /* the top's map is newer than its file's */
};

/* All zeros is fit to close. */
struct fcvm_stack {
	enum fcvm_stack_mode mode;
	struct fcvm_stack_files files;
	struct fcvm_table table;
	uint64_t size;
	struct fcvm_region *regions;
	struct fcvm_map *maps; /* the top's, for each region that is laid */

	uint64_t *written; /* if set, a bit for each page that was written since the mark */
	bool top_is_empty, has_unsynced_data, has_unsynced_files;
	_Atomic int failure; /* of a sync. Linux says so once, and drops what it could not write. */

	/* In the order in which they are taken. */
	pthread_mutex_t naming; /* for the files' names */
	pthread_rwlock_t lock;	/* for all else. Those who only read it take turns with the next. */
	pthread_mutex_t flushing, laying;
};

/* Fills in a zeroed `stack`, which the caller closes even on failure. */
int fcvm_stack_open(struct fcvm_stack *stack, const struct fcvm_stack_files *files,
		    enum fcvm_stack_mode mode, struct fcvm_error *err);

/* The same for reading some of the layers of a disk of `size` bytes. */
int fcvm_stack_open_part(struct fcvm_stack *stack, const struct fcvm_stack_files *files,
			 uint64_t size, struct fcvm_error *err);

/* It does not flush. */
void fcvm_stack_close(struct fcvm_stack *stack);

/* These fail with -EINVAL past the disk's end. */
int fcvm_stack_read(struct fcvm_stack *stack, uint8_t *out, size_t size, uint64_t offset);
int fcvm_stack_write(struct fcvm_stack *stack, const uint8_t *bytes, size_t size, uint64_t offset);

/* A read with no copy. If one file has all of the range, it lends that to `use` and returns 1. */
int fcvm_stack_lend(struct fcvm_stack *stack, size_t size, uint64_t offset,
		    void (*use)(void *object, int fd, size_t size, uint64_t offset), void *object);

int fcvm_stack_flush(struct fcvm_stack *stack);

/* Does most of a flush's work, without holding up the writes. */
int fcvm_stack_write_back(struct fcvm_stack *stack);

/* Links the disk as it is now into another directory, and goes on in a new top. */
int fcvm_stack_seal(struct fcvm_stack *stack, int to_dirfd, const char *name,
		    struct fcvm_error *err);

/* The rest is for trim.c and merge.c, with the lock held. */

/* Makes the table right for a range of pages. */
int fcvm_stack_lay(struct fcvm_stack *stack, uint64_t page, uint64_t count);

/* Frees the table's memory until it is needed again. */
void fcvm_stack_forget(struct fcvm_stack *stack);

/* Says that the top has these pages now, as `kind`. */
int fcvm_stack_cover(struct fcvm_stack *stack, uint64_t page, uint64_t count,
		     enum fcvm_source_kind kind);
int fcvm_stack_flush_locked(struct fcvm_stack *stack);

static inline size_t fcvm_stack_top(const struct fcvm_stack *stack)
{
	return stack->table.layer_count - 1;
}

#define FCVM_AUTO_STACK FCVM_CLEANUP(fcvm_stack_close)
