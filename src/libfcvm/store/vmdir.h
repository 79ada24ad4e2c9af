/* VMs in the store. A VM is alive exactly while its runner holds the lock on its directory. */
#pragma once

#include "core/process.h"
#include "store/record.h"
#include "store/store.h"
#include "text/parse.h"

#define FCVM_VM_RECORD "vm.json"
#define FCVM_VM_FORMAT 1
#define FCVM_VM_ID_LENGTH 32
#define FCVM_SHORT_ID_LENGTH 12

/* With its short id, the name of a VM that was given none. */
#define FCVM_VM_NAME_PREFIX "vm-"

#define FCVM_VM_CONTROL_SOCKET "control.sock"

/* Present in a VM that is to leave nothing behind, even if its runner is killed. */
#define FCVM_VM_TRANSIENT "transient"

struct fcvm_vmdir {
	int fd;
	char name[FCVM_MAX_NAME_LENGTH + 1];
	bool alive;
	cJSON *record; /* corrected, if the runner did not live to finish it */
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

/* The same VM as it is now, through another descriptor. Fails with -ENOENT if it was removed. */
int fcvm_vmdir_reopen(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		      struct fcvm_vmdir *copy, struct fcvm_error *err);
void fcvm_vmdir_close(struct fcvm_vmdir *vm);

/* Returns once the runner has gone, with `alive` and `record` up to date. */
int fcvm_vmdir_wait(struct fcvm_vmdir *vm, struct fcvm_error *err);

/* The records of all VMs, newest first. */
int fcvm_vmdir_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err);

/* Writes a VM's end into its record. `error` may be empty. */
void fcvm_vmdir_note_end(cJSON *record, int status, const char *reason, const char *error);

/* The reverse. */
struct fcvm_exit fcvm_vmdir_exit(const cJSON *record);

/* The one of those records with this whole id, or NULL. */
const cJSON *fcvm_vmdir_find(const cJSON *records, const char *id);

/* NULL for a VM that has ended, whatever its record remembers. */
const cJSON *fcvm_vmdir_port_mappings(const cJSON *record);

/* Removes all that killed programs left: stages, servers, and transient VMs that are dead. */
void fcvm_vmdir_sweep(const struct fcvm_store *store);

#define FCVM_AUTO_VMDIR FCVM_CLEANUP(fcvm_vmdir_close)
