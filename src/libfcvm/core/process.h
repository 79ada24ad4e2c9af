/* What to run in a guest, and how it ended: the payloads of START and EXIT. */
#pragma once

#include "core/container_order.h"
#include "core/error.h"
#include "core/frame.h"
#include "core/list.h"

#define FCVM_USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum fcvm_process_flag {
	FCVM_PROCESS_STDIN = 1 << 0, /* else its input is empty */
	FCVM_PROCESS_TERMINAL = 1 << 1,
	FCVM_PROCESS_IN_VM = 1 << 2,	/* beside the container, not in it */
	FCVM_PROCESS_DETACHED = 1 << 3, /* nobody waits for it, and its output is discarded */

	/* For the workload, this is about its whole container. An exec gets all capabilities. */
	FCVM_PROCESS_PRIVILEGED = 1 << 4,
	FCVM_PROCESS_UNDER_INIT = 1 << 5, /* in a container, DIES_WHOLE implies it */

	/* An applet of the guest's busybox, as root among the container's files. */
	FCVM_PROCESS_TOOL = 1 << 6,

	/* Its end is reported only when the connections that were closed have sent their data. */
	FCVM_PROCESS_ENDS_VM = 1 << 7,

	/* SIGKILL, its time-out and its user's going end it with all that it has started. */
	FCVM_PROCESS_DIES_WHOLE = 1 << 8,

	/* A workload that runs no command, and only keeps the container there for tools. */
	FCVM_PROCESS_IDLE = 1 << 9,

	/* Beside the container: it runs only once all writes have reached the scratch disk. */
	FCVM_PROCESS_SYNCS = 1 << 10,
	/* It is in one of an engine's containers, or makes one. core/pod.h has its further fields.
	 */
	FCVM_PROCESS_IN_POD = 1 << 11,
	FCVM_PROCESS_MAKES_CONTAINER = 1 << 12,

	/* Nothing new runs: the workload of the VM's snapshot becomes that container. */
	FCVM_PROCESS_ADOPTS = 1 << 13,
};

/* Owns its strings. An exec takes what it leaves out from the workload. */
struct fcvm_process {
	struct fcvm_list argv;
	struct fcvm_list env;
	char *user;
	char *directory;
	uint64_t flags;
	uint16_t rows, columns;
	char *authority;		       /* a certificate for it to trust, or NULL */
	int64_t timeout_ms;		       /* of an exec, or 0 */
	struct fcvm_container_order container; /* of a workload */
};

struct fcvm_exit {
	int status; /* as a shell reports it, from 0 to 255 */
	bool out_of_memory;
	struct fcvm_error error; /* empty unless the status is fcvm's and not the process's */
};

int fcvm_process_encode(const struct fcvm_process *process, struct fcvm_buffer *out,
			struct fcvm_error *err);

/* Fills in a zeroed `process`, which the caller frees even on failure. */
int fcvm_process_decode(struct fcvm_bytes fields, struct fcvm_process *process);
void fcvm_process_free(struct fcvm_process *process);

/* A value that is NULL or empty changes nothing. */
int fcvm_process_set_user(struct fcvm_process *process, const char *user, struct fcvm_error *err);
int fcvm_process_set_directory(struct fcvm_process *process, const char *path,
			       struct fcvm_error *err);

/* From a status of waitpid(2) to a shell's. */
int fcvm_status_of(int wait_status);

void fcvm_exit_encode(const struct fcvm_exit *exit, struct fcvm_buffer *out);
void fcvm_exit_decode(struct fcvm_bytes fields, struct fcvm_exit *ret_exit);

#define FCVM_AUTO_PROCESS FCVM_CLEANUP(fcvm_process_free)
