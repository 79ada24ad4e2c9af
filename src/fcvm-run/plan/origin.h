/* What a VM starts from: an image to boot, or a snapshot to restore. */
#pragma once

#include "spec/spec.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "text/parse.h"

/* Of the first three, a later one is better. The cache chooses among them. */
enum origin_kind {
	ORIGIN_BOOT,
	ORIGIN_PRESTART, /* the cache's entry for before the container starts */
	ORIGIN_STARTUP,	 /* its entry for when the workload is first healthy */
	ORIGIN_SNAPSHOT, /* a user's */
	ORIGIN_FORK,
};

struct origin {
	enum origin_kind kind;
	struct fcvm_image image;	       /* unless it is a clone */
	struct fcvm_snapshot snapshot;	       /* unless it boots */
	char *tag;			       /* if that is a user's */
	const char *cache_key;		       /* if the cache was asked, its pre-start entry's */
	char title[FCVM_MAX_NAME_LENGTH + 16]; /* of a clone's, for messages */
	bool has_booted;		       /* to make the entry that it now restores */
};

#define ORIGIN_INIT                                                                                \
	{                                                                                          \
		.image.fd = -1, .snapshot.fd = -1                                                  \
	}

/* Takes the descriptor that `launch` names, if it names one. */
int origin_open_snapshot(struct origin *origin, const struct fcvm_store *store,
			 const struct fcvm_launch_spec *launch, struct fcvm_error *err);
void origin_close(struct origin *origin);

static inline bool origin_resumes_workload(const struct origin *origin)
{
	return origin->kind >= ORIGIN_STARTUP;
}

/* A fork is a clone too. */
static inline bool origin_is_clone(const struct origin *origin)
{
	return origin->kind >= ORIGIN_SNAPSHOT;
}

/* True if its memory is not all in files, but partly with the memory server of its parent. */
bool origin_is_live(const struct origin *origin);

/* The "config" of the snapshot's record, or NULL. */
const cJSON *origin_config(const struct origin *origin);

/* For a fork, the "vm_id" and "name" of its parent; or NULL. */
const cJSON *origin_parent(const struct origin *origin);

/* A stranger's snapshot must not open anything of this host. */
bool origin_is_imported(const struct origin *origin);

/* As a record's "started_from" has it. */
const char *origin_name(const struct origin *origin);
