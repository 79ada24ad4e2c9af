/* The guest's container: its workload, --on-restore, a clone's one command, and its health. */
#pragma once

#include "record.h"
#include "sessions.h"
#include "shares.h"
#include "store/log.h"

enum container_state {
	CONTAINER_STARTING,
	CONTAINER_RUNNING,
	CONTAINER_ENDING, /* the primary process has exited, and execs are sending their last output
			   */
	CONTAINER_ENDED,  /* the VM is gone, and slow readers are getting what it left */
};

struct container {
	const struct plan *plan;
	enum container_state state;
	struct sessions sessions;
	struct shares shares; /* of a pod */
	struct fcvm_log_writer log;
	int streams[FCVM_STREAM_COUNT]; /* the caller's, until a session takes them */

	struct session *workload;
	struct session *primary; /* its end is the VM's: the workload, or a clone's one command */
	struct session *hook;	 /* --on-restore, until it has ended */
	struct fcvm_buffer hook_output;
	struct session *flush; /* what writes the disk out, after the workload's end */
	bool awaits_ready;     /* the workload is there already, and has started once the agent says
				  that */
	bool has_run, is_paused;
	bool is_held; /* it stays frozen as it starts, until its peers can run too, or it is claimed
		       */

	enum health health; /* as the agent last said */
	int health_exit_code;

	/* It has had a signal or an exec, whose effects must not reach later runs through the
	 * cache. */
	bool is_disturbed;
};

/* Takes the descriptors of the streams that the spec names. */
void container_init(struct container *container, const struct plan *plan, struct fcvm_link *link);

/* Has the agent start or resume the workload. Its log goes into the directory `dirfd`. */
void container_begin(struct container *container, int dirfd);

/* For a member of a pool, whose plan has taken its claim: takes the caller's streams. */
void container_take_claim(struct container *container);

void container_release(struct container *container);

int container_receive(struct container *container, const struct fcvm_frame *frame);

/* While it starts: goes on once --on-restore has ended, and fails if that did. */
int container_advance(struct container *container, struct fcvm_error *err);

static inline bool container_has_started(const struct container *container)
{
	return container->workload && container->workload->has_started;
}

/* True once the workload runs, and --on-restore has ended. */
bool container_is_up(const struct container *container);

static inline bool container_has_exited(const struct container *container)
{
	return container->primary && container->primary->has_exited;
}

void container_set_paused(struct container *container, bool is_paused);

/* For one that has exited: has the guest write out its disk, and leave that clean. */
void container_flush_disk(struct container *container);

static inline bool container_is_flushing(const struct container *container)
{
	return container->flush && !container->flush->has_exited;
}

static inline bool container_has_flushed(const struct container *container)
{
	return container->flush && container->flush->has_exited &&
	       container->flush->exit.status == 0;
}

static inline bool container_failed_to_flush(const struct container *container)
{
	return container->flush && container->flush->has_exited &&
	       container->flush->exit.status != 0;
}

/* The VM has ended with `exit`, and so has each process that still ran. */
void container_end(struct container *container, const struct fcvm_exit *exit);
void container_free(struct container *container);
