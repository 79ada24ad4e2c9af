/*
 * Takes the VM through one save at a time: for a snapshot, a fork, a suspension or the cache.
 *
 * The agent freezes the container, and both ends empty the link. The VM is saved in that state, and
 * the link is opened again. A clone wakes up in the same wait as its source, and hears another
 * host.
 *
 * The two steps that wait for the VMM or the disk run on a worker, which has the machine to itself
 * meanwhile. So the loop goes on answering, however long those take.
 */
#pragma once

#include "container.h"
#include "membership.h"
#include "save.h"
#include "trims.h"
#include "worker.h"

enum saver_state {
	SAVER_IDLE,
	SAVER_TRIMMING,	 /* the guest says which blocks need not be saved */
	SAVER_PREPARING, /* on the worker, while the guest runs */
	SAVER_SETTLING,	 /* the agent writes out the volumes, which takes the link */
	SAVER_FREEZING,	 /* the agent freezes the container */
	SAVER_FROZEN,
	SAVER_WRITING, /* on the worker */
	SAVER_PARKED,  /* the guest waits for saver_resume(), or for its end */
	SAVER_THAWING, /* until the link is back */
};

struct saver {
	struct machine *machine;
	const struct container *container;
	const struct record *record;
	struct trims *trims;
	struct membership *membership;

	enum saver_state state;
	struct worker worker;
	struct save save;
	bool owes_result, is_wanted, syncs_disk;
	bool runs_vms; /* the guest has some of its own, as the agent said when it froze */

	int64_t limit_ms, deadline_ms; /* for the present state */
	bool is_overdue;
};

struct save_result {
	enum save_purpose purpose;
	bool is_with_peers;
	int code;
	struct fcvm_error error;
	bool guest_is_silent; /* it did not freeze in time. If it does later, it is thawed at once
			       */
};

void saver_init(struct saver *saver, struct machine *machine, const struct container *container,
		const struct record *record, struct trims *trims, struct membership *membership);

/* For one that is idle. Takes `save`, of which it needs only what comes before the machine. */
int saver_begin(struct saver *saver, struct save save, struct fcvm_error *err);

/* If the guest has not been saved yet, it will not be. The result still comes. */
void saver_abandon(struct saver *saver);

void saver_receive(struct saver *saver, const struct fcvm_frame *frame);

/* For when the link has been opened again. */
void saver_note_link(struct saver *saver);

/* Returns when the loop must wake next. */
int64_t saver_watch(struct saver *saver, struct fcvm_loop *loop);

/* Takes the steps that are due. True once for each save, with its result. */
bool saver_advance(struct saver *saver, struct save_result *ret_result);

/* Lets a guest that is parked go on. */
void saver_resume(struct saver *saver);

/* Gives up any save, for a machine that is about to be stopped. */
void saver_cancel(struct saver *saver);

/* Fails, and says why, if there is no telling when the VM will take requests again. */
int saver_check_progress(const struct saver *saver, struct fcvm_error *err);

/* Fails if the guest has not come back from a save. */
int saver_check_guest(const struct saver *saver, struct fcvm_error *err);

/* While this is true, nothing else may touch the machine. */
static inline bool saver_has_machine(const struct saver *saver)
{
	return saver->worker.is_busy;
}

/* True while the container is frozen, with all that it wrote to its volumes on the host. */
static inline bool saver_has_settled_mounts(const struct saver *saver)
{
	return saver->state >= SAVER_FREEZING;
}

/* The same for its disk. */
static inline bool saver_has_synced_disk(const struct saver *saver)
{
	return saver->state >= SAVER_FROZEN && saver->syncs_disk;
}

/* False unless it is idle, or has stopped waiting for the guest. */
static inline bool saver_leaves_link_free(const struct saver *saver)
{
	return saver->state == SAVER_IDLE ||
	       (saver->is_overdue &&
		(saver->state == SAVER_SETTLING || saver->state == SAVER_FREEZING));
}
