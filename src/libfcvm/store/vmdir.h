/*
 * VMs in the store. A VM's directory is locked by its runner, or by whoever has claimed it: to
 * start it, to remove it, or to work on its files.
 */
#pragma once

#include "store/store.h"
#include "store/vm_record.h"
#include "text/parse.h"

#define FCVM_VM_ID_LENGTH 32
#define FCVM_SHORT_ID_LENGTH 12

/* With its short id, the name of a VM that was given none. */
#define FCVM_VM_NAME_PREFIX "vm-"

#define FCVM_VM_CONTROL_SOCKET "control.sock"

/* In its place, that of a runner which only gives access to the files of a stopped VM. */
#define FCVM_VM_FILES_SOCKET "files.sock"

/* On this one, the keeper of a VM that has a list of destinations takes a new list. */
#define FCVM_VM_NETWORK_SOCKET "network.sock"

/* Present in a VM that is to leave nothing behind, even if its runner is killed. */
#define FCVM_VM_TRANSIENT "transient"

/* A link to an earlier record that has reached the disk. A power cut may leave the later empty. */
#define FCVM_VM_DURABLE_RECORD "vm.synced.json"

/* A directory of the disks that it writes to, as stacks of layers. */
#define FCVM_VM_LAYERS "layers"

/* Room that a run keeps for its last record, since a full disk is one cause of its end. */
#define FCVM_VM_RESERVE "reserve"

/* The last lines of its last run's console. */
#define FCVM_VM_CONSOLE "console"

/* A snapshot with no disks. It is written as the second, and becomes the third when it is used. */
#define FCVM_VM_SUSPENDED_STATE "suspended"
#define FCVM_VM_SUSPENDING "suspended.new"
#define FCVM_VM_RESUMED_STATE "resumed"

struct fcvm_vmdir {
	int fd;
	char name[FCVM_MAX_NAME_LENGTH + 1];
	bool is_locked;
	bool alive;	    /* a runner has the lock, and its workload starts or runs */
	cJSON *record;	    /* corrected, if the runner did not live to finish it */
	const char *socket; /* if NULL, FCVM_VM_CONTROL_SOCKET */
};

#define FCVM_VMDIR_INIT                                                                            \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* `wanted` is a name, or a unique prefix of an id. Fails with -ENOENT. */
int fcvm_vmdir_open(const struct fcvm_store *store, const char *wanted, struct fcvm_vmdir *vm,
		    struct fcvm_error *err);
int fcvm_vmdir_open_by_pid(const struct fcvm_store *store, pid_t pid, struct fcvm_vmdir *vm,
			   struct fcvm_error *err);

/*
 * The same VM as it is now, through another descriptor and under its present name. Fails with
 * -ENOENT if it was removed.
 */
int fcvm_vmdir_reopen(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		      struct fcvm_vmdir *copy, struct fcvm_error *err);
void fcvm_vmdir_close(struct fcvm_vmdir *vm);

/*
 * The same, with the lock, which lasts until all copies of the descriptor are closed. Waits for
 * another's claim to end. Fails with -EALREADY if the VM is alive.
 */
int fcvm_vmdir_claim(const struct fcvm_store *store, const struct fcvm_vmdir *vm, int64_t limit_ms,
		     struct fcvm_vmdir *claimed, struct fcvm_error *err);

/* Reads the record of a VM that an earlier program has claimed, and has left as `vm->fd`. */
int fcvm_vmdir_adopt(struct fcvm_vmdir *vm, struct fcvm_error *err);

/* Returns once nobody has the lock, with `alive` and `record` up to date. */
int fcvm_vmdir_wait(struct fcvm_vmdir *vm, struct fcvm_error *err);

/* The records of all VMs, newest first. */
int fcvm_vmdir_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err);

bool fcvm_vmdir_has(int dirfd, const char *name);

/* False until the container's disk has been made. */
bool fcvm_vmdir_has_disk(int dirfd);

/* Removes what only a run of the VM needs. No runner may be using it. */
void fcvm_vmdir_tidy(int dirfd);

/* Removes a VM that has no runner but the caller, and announces that. */
int fcvm_vmdir_remove(const struct fcvm_store *store, const char *name, int dirfd,
		      const cJSON *record, struct fcvm_error *err);

/* Removes all that killed programs left: stages, servers, and transient VMs that are dead. */
void fcvm_vmdir_sweep(const struct fcvm_store *store);

#define FCVM_AUTO_VMDIR FCVM_CLEANUP(fcvm_vmdir_close)
