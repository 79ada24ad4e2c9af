/* The containers that an engine has made in this VM. */
#pragma once

#include "core/pod.h"
#include "pod/shares.h"
#include "workload.h"

struct pod_container {
	struct pod_container *next;
	char id[FCVM_CONTAINER_ID_SIZE];
	struct cgroup *cgroup; /* the next, unless it is an adopted workload's */
	struct cgroup own_cgroup;
	char cgroup_name[16];
	struct fcvm_buffer start; /* the fields that made it */

	pid_t first_pid; /* 0 once that has ended, and the container with it */
	int pidfd, gate, terminals;
	bool was_killed;

	/* Its first process is the workload, and `gate` gives a byte once that may be thawed. */
	bool is_adopted;

	uint32_t pause_channel; /* of a request that is still to be answered, or 0 */
	int64_t pause_deadline_ms;
};

/* All zeros but the first two is one that has had no container. */
struct pod {
	struct fcvm_link *link;
	const struct workload *workload;
	struct shares shares;
	struct cgroup cgroup; /* holds those of the containers */
	struct pod_container *first;
	unsigned made_count;
};

/* Starts a process in the container that `fields` name, which it may make first. */
int pod_start(struct pod *pod, struct fcvm_process *process, struct fcvm_bytes fields,
	      struct spawned *ret, struct fcvm_error *err);

/* Fails unless the VM is a clone whose workload lives, and has not run since. */
int pod_check_adoptable(const struct pod *pod, struct fcvm_error *err);

/* Makes that container of the workload. `ret_outcome` is as that of a new process. */
int pod_adopt(struct pod *pod, const struct fcvm_process *process, struct fcvm_bytes fields,
	      int *ret_outcome, struct fcvm_error *err);

/* The living container that the field `tag` names, or NULL with `err` set. */
struct pod_container *pod_find(const struct pod *pod, struct fcvm_bytes fields, uint16_t tag,
			       struct fcvm_error *err);

/*
 * If that was a container's first process, ends the container and returns its cgroup. It then sets
 * `was_killed` too, if the host had asked for that.
 */
struct cgroup *pod_note_exit(struct pod *pod, pid_t pid, bool *was_killed);

/* Does what is due, and says what to wait for. Returns when the loop must wake next. */
int64_t pod_watch(struct pod *pod, struct fcvm_loop *loop);
