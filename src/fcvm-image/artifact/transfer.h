/* The files of a snapshot that is arriving, and which of their chunks are there. */
#pragma once

#include "chunks.h"
#include "fcvm-image/manifest.h"
#include "store/snapshot.h"

/* In the snapshot's FCVM_SNAPSHOT_TRANSFER, beside an index with the name of each partial file. */
#define TRANSFER_RECORD "transfer.json"
#define TRANSFER_FORMAT 1

/* In order: a download takes over a chunk that one of less haste has. */
enum chunk_state {
	CHUNK_MISSING,
	CHUNK_FILLING, /* on its way, behind much that nobody waits for */
	CHUNK_WANTED,  /* on its way */
	CHUNK_DAMAGED, /* the registry has given other bytes, more than once */
	CHUNK_PRESENT,
};

struct chunk_status {
	uint8_t state;
	uint8_t damage_count;
	bool is_early; /* a clone will want it as it starts */
};

struct part {
	struct fcvm_file_name name;
	int fd;
	struct descriptor blob;
	struct chunk_index index;

	/* These change, under their user's lock. */
	struct chunk_status *statuses; /* in the blob's order */
	size_t absent_count, damaged_count;
	bool is_whole;
};

/* All zeros but the snapshot is fit to close. */
struct transfer {
	const struct fcvm_snapshot *snapshot;
	struct part *parts; /* for its partial files, the smallest first */
	size_t count;
	bool has_ranges;
};

/* Opens the files. The second reads the indexes, and finds what an earlier fetcher has left. */
int transfer_open(struct transfer *transfer, const struct fcvm_snapshot *snapshot,
		  struct fcvm_error *err);
int transfer_survey(struct transfer *transfer, struct fcvm_error *err);
void transfer_close(struct transfer *transfer);

struct part *transfer_find(const struct transfer *transfer, const char *name);

/*
 * Steps through the chunks that have pages in `range`. `*rank` starts as SIZE_MAX. Returns a
 * position in the blob, or -1 after the last.
 */
ssize_t part_next_in(const struct part *part, struct fcvm_extent range, size_t *rank);

/* For a part that has all its chunks: makes its file an ordinary one, for good. */
int transfer_seal_part(const struct transfer *transfer, const struct part *part,
		       struct fcvm_error *err);

/* For when all are sealed. */
void transfer_remove(const struct fcvm_snapshot *snapshot);
