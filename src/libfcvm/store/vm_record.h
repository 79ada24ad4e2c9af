/* What a VM's record says of its life. fcvm-store(5) lists the members. */
#pragma once

#include "core/process.h"
#include "store/record.h"

#define FCVM_VM_RECORD "vm.json"
#define FCVM_VM_FORMAT 1

enum fcvm_vm_status {
	FCVM_VM_CREATED,
	FCVM_VM_STARTING,
	FCVM_VM_POOLED, /* it is restored, and waits to be claimed */
	FCVM_VM_RUNNING,
	FCVM_VM_PAUSED,
	FCVM_VM_RESTARTING, /* it has ended, and its policy will start it again */
	FCVM_VM_SUSPENDED,
	FCVM_VM_EXITED,
};

enum fcvm_vm_status fcvm_vm_record_status(const cJSON *record);
void fcvm_vm_record_set_status(cJSON *record, enum fcvm_vm_status status);

/* Sets its name, and with that the paths that lead through its directory. */
void fcvm_vm_record_set_name(cJSON *record, const char *name);

/* True if it is in a state that takes a runner. */
bool fcvm_vm_record_is_active(const cJSON *record);

/* Writes a VM's end into its record. `error` may be empty. */
void fcvm_vm_record_note_end(cJSON *record, int status, const char *reason, const char *error);

/* A suspended VM has stopped too, but its workload has not ended. */
void fcvm_vm_record_note_suspension(cJSON *record);

/* The workload's last exit. One that has not ended gives FCVM_EXIT_FAILURE, and says why. */
struct fcvm_exit fcvm_vm_record_exit(const cJSON *record);

/* NULL for a VM that has no runner, whatever its record remembers. */
const cJSON *fcvm_vm_record_ports(const cJSON *record);

/* The one of `records` with this whole id, or NULL. */
const cJSON *fcvm_vm_record_find(const cJSON *records, const char *id);
