/*
 * What a VM starts from. Its memory is booted, or restored from a snapshot. Its settings and disks
 * come from an image, or from its source: a snapshot, a fork point, or its own earlier life.
 */
#pragma once

#include "spec/spec.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "store/vmdir.h"

/* Where the memory comes from. Of the first three a later one is better, and the cache chooses. */
enum origin_kind {
	ORIGIN_BOOT,
	ORIGIN_PRESTART, /* the cache's entry for before the container starts */
	ORIGIN_STARTUP,	 /* its entry for when the workload is first healthy */
	ORIGIN_SNAPSHOT, /* a user's */
	ORIGIN_FORK,
	ORIGIN_SUSPENDED,
};

struct origin {
	enum origin_kind kind;
	struct fcvm_snapshot snapshot; /* unless it boots */

	/* Unless it resumes its source. If it has one, this is that one's definition. */
	struct fcvm_image image;

	/* At most one of these is open. Otherwise the source, if there is one, is `snapshot`. */
	struct fcvm_vmdir vm;
	struct fcvm_snapshot cold_snapshot;

	/* If `snapshot` is still arriving, its fetcher; and where its reads are to be noted. */
	int fetcher, trace;

	bool is_restart;		       /* it is the VM in `vm` */
	bool has_disk;			       /* its source has a scratch disk */
	char *tag;			       /* if its source is a user's snapshot */
	const char *cache_key;		       /* if the cache was asked, its pre-start entry's */
	char title[FCVM_MAX_NAME_LENGTH + 16]; /* of its source, for messages */
	bool has_booted;		       /* to make the entry that it now restores */
};

#define ORIGIN_INIT                                                                                \
	{                                                                                          \
		.image.fd = -1, .snapshot.fd = -1, .vm.fd = -1, .cold_snapshot.fd = -1,            \
		.fetcher = -1, .trace = -1                                                         \
	}

/* Takes the descriptor that `spec` names, if it names one. */
int origin_open(struct origin *origin, const struct fcvm_store *store, const struct fcvm_spec *spec,
		struct fcvm_error *err);

bool origin_is_arriving(const struct origin *origin);

/* For what needs whole files. `interrupt_fd` may be negative. */
int origin_await_all(const struct origin *origin, int interrupt_fd, struct fcvm_error *err);

/* Lets go of what others may be waiting for. */
void origin_release(struct origin *origin);
void origin_close(struct origin *origin);

static inline bool origin_resumes_workload(const struct origin *origin)
{
	return origin->kind >= ORIGIN_STARTUP;
}

/* True if its memory is its source's. */
static inline bool origin_resumes_source(const struct origin *origin)
{
	return origin->kind >= ORIGIN_SNAPSHOT;
}

static inline bool origin_is_cached(const struct origin *origin)
{
	return origin->kind == ORIGIN_PRESTART || origin->kind == ORIGIN_STARTUP;
}

static inline bool origin_has_source(const struct origin *origin)
{
	return origin->title[0];
}

/* A fork is a clone too. */
static inline bool origin_is_clone(const struct origin *origin)
{
	return origin_has_source(origin) && !origin->is_restart;
}

/* The snapshot or the fork point that a clone is of. */
const struct fcvm_snapshot *origin_cloned(const struct origin *origin);

/* The directory of its source, or -1. */
int origin_source_fd(const struct origin *origin);

/* The "config" of its source's record, or NULL. */
const cJSON *origin_config(const struct origin *origin);

/* True if its memory is not all in files, but partly with the memory server of its parent. */
bool origin_is_live(const struct origin *origin);

/* For a fork, the "vm_id" and "name" of its parent; or NULL. */
const cJSON *origin_parent(const struct origin *origin);

/* A stranger's snapshot must not open anything of this host. */
bool origin_is_imported(const struct origin *origin);

/* As a record's "started_from" has it. */
const char *origin_name(const struct origin *origin);

/* Puts the source's title before the message of a failure. */
int origin_blame(const struct origin *origin, int result, struct fcvm_error *err);
