/* A runner, as the program that has started it sees it. fcvm-run(1) explains the descriptors. */
#pragma once

#include "control/claim.h"
#include "ops/subprocess.h"
#include "store/vmdir.h"

/* Those of its chain of programs. One with no streams gets only the first two. */
enum {
	FCVM_SOURCE_FD = 3, /* the directory of a fork point, or of a VM that starts again */
	FCVM_READY_FD,
	FCVM_LEASH_FD,
	FCVM_RECORD_FD,
	FCVM_INPUT_FD,
	FCVM_OUTPUT_FD,
	FCVM_ERROR_FD,
};

/* What a runner with --held says on its `ready`, before it waits for a byte there. */
#define FCVM_HELD_LINE "held\n"

struct fcvm_chain {
	const struct fcvm_list *argv;
	char *const *environment;
	int source_fd; /* may be negative */

	/* If set, the workload's three. The VM is then on a leash, and ends with its starter. */
	const int *streams;
	bool has_no_leash;    /* though it has streams */
	bool ends_when_ready; /* since it only creates its VM */

	/* If set, with `streams`, a member is tried first. Then `argv` may be NULL, for no other
	 * way. */
	const struct fcvm_claim *claim;
	int pool_fd; /* that pool's directory */
};

struct fcvm_runner {
	struct fcvm_subprocess process;
	int ready, leash, last_record;
	char id[FCVM_VM_ID_LENGTH + 1]; /* empty until its VM is ready */
};

#define FCVM_RUNNER_INIT                                                                           \
	{                                                                                          \
		FCVM_SUBPROCESS_INIT, -1, -1, -1                                                   \
	}

int fcvm_runner_start(struct fcvm_runner *runner, const struct fcvm_chain *chain,
		      struct fcvm_error *err);

/*
 * Reads `ready`. Returns 0, the status with which the start failed, or -EPIPE if the runner said
 * neither.
 */
int fcvm_runner_await(struct fcvm_runner *runner);

/* For one with --held: true once it waits. If not, fcvm_runner_await() gives its status. */
bool fcvm_runner_await_hold(const struct fcvm_runner *runner);
void fcvm_runner_release(const struct fcvm_runner *runner);

/* The record that one with streams has left at its end, or NULL. The caller frees it. */
cJSON *fcvm_runner_last_record(const struct fcvm_runner *runner);

/* Has this process itself become a chain that has only the first two. Returns if that fails. */
int fcvm_chain_become(char *const *argv, int source_fd, int ready_fd, struct fcvm_error *err);

/* Appends the options that tell fcvm-run of those descriptors, but for the first two. */
void fcvm_chain_name_streams(bool has_leash, struct fcvm_list *argv);

/* Tells one that is on a leash to end its VM. The next waits for that too. */
void fcvm_runner_dismiss(const struct fcvm_runner *runner);
void fcvm_runner_end(struct fcvm_runner *runner, const struct fcvm_store *store);

/* If it still runs, it carries on. */
void fcvm_runner_close(struct fcvm_runner *runner);
