/* One save of a machine: what goes into the directory of a snapshot. These functions may block. */
#pragma once

#include "machine.h"
#include "vmm/save.h"

enum save_purpose {
	SAVE_FOR_SNAPSHOT,
	SAVE_FOR_FORK,
	SAVE_FOR_SUSPENSION,
	SAVE_FOR_PRESTART, /* the cache's two entries */
	SAVE_FOR_STARTUP,
};

struct save {
	enum save_purpose purpose;
	int stage_fd;			/* as it was given, which may share the lock on it */
	const struct fcvm_stage *entry; /* if set, that directory, which is to be sealed too */

	/* For a fork. */
	int hold;		     /* the point lasts while this pipe's other end is open */
	struct fcvm_list redirected; /* the mounts that the forks will point elsewhere */
	bool is_with_peers;	     /* the other members of its network are forked too */
	bool has_draft_point;	     /* the memory server has begun one */

	struct machine *machine;
	int dirfd; /* the stage, by way of the runner's own store */
	struct fcvm_save memory;
	cJSON *record; /* begun with what the runner knows, before the second step */
	struct fcvm_list mount_files;
};

#define SAVE_INIT                                                                                  \
	{                                                                                          \
		.stage_fd = -1, .dirfd = -1, .hold = -1                                            \
	}

static inline bool save_is_for_cache(enum save_purpose purpose)
{
	return purpose == SAVE_FOR_PRESTART || purpose == SAVE_FOR_STARTUP;
}

/* True if its disk is to be of use without its memory too. */
static inline bool save_needs_synced_disk(enum save_purpose purpose)
{
	return purpose == SAVE_FOR_SNAPSHOT || purpose == SAVE_FOR_SUSPENSION;
}

/* The first step: all that needs no pause. */
int save_prepare(struct save *save, struct fcvm_error *err);

/* The second, for a guest that is frozen. */
int save_write(struct save *save, struct fcvm_error *err);

/* Parts of those, from which a fork point's steps are made too. */
int save_prepare_memory(struct save *save, struct fcvm_save memory, struct fcvm_error *err);
int save_write_mounts(struct save *save, struct fcvm_error *err);
int save_write_record(struct save *save, struct fcvm_error *err);

void save_free(struct save *save);
