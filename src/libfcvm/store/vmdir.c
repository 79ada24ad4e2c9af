#include "store/vmdir.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "confine/cgroup.h"
#include "core/io.h"
#include "core/protocol.h"
#include "store/server.h"

#define SHORTEST_ID 4

void fcvm_vmdir_note_end(cJSON *record, int status, const char *reason, const char *error)
{
	fcvm_json_set_text(record, "status", "exited");
	fcvm_json_set_text(record, "health_status", "stopped");
	fcvm_json_set_number(record, "exit_code", status);
	fcvm_json_set_text(record, "exit_reason", reason);
	fcvm_json_set_text(record, "error", *error ? error : NULL);
}

struct fcvm_exit fcvm_vmdir_exit(const cJSON *record)
{
	struct fcvm_exit exit = { (int)fcvm_json_number(record, "exit_code") };

	fcvm_error_set(&exit.error, "%s", fcvm_json_text(record, "error"));
	return exit;
}

static void mark_lost(cJSON *record, const char *why)
{
	fcvm_vmdir_note_end(record, FCVM_EXIT_FAILURE, "error", why);
}

/* Such a failure says nothing about the VM. */
static bool is_our_want(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

/* The lock is tested first: a runner writes its last record before it lets go. */
static int refresh(struct fcvm_vmdir *vm)
{
	struct fcvm_error err = { "its runner was killed, or the host went down" };

	cJSON_Delete(FCVM_TAKE(vm->record));
	vm->alive = fcvm_store_is_locked(vm->fd);
	int r = fcvm_record_load(vm->fd, FCVM_VM_RECORD, FCVM_VM_FORMAT, &vm->record, &err);
	if (is_our_want(r))
		return r;
	if (r < 0) {
		/* It must still be listed, to be found and removed. */
		vm->record = fcvm_record_new(FCVM_VM_FORMAT);
		fcvm_json_set_text(vm->record, "vm_id", vm->name);
		fcvm_json_set_text(vm->record, "name", vm->name);
		mark_lost(vm->record, err.message);
	} else if (!vm->alive && strcmp(fcvm_json_text(vm->record, "status"), "exited") != 0) {
		mark_lost(vm->record, err.message);
	}
	if (!vm->alive)
		fcvm_json_set(vm->record, "pid", cJSON_CreateNull());
	return 0;
}

static int open_by_name(const struct fcvm_store *store, const char *name, struct fcvm_vmdir *vm)
{
	vm->fd = fcvm_store_open_object(store, FCVM_STORE_VMS, name);
	if (vm->fd < 0)
		return vm->fd;
	snprintf(vm->name, sizeof(vm->name), "%s", name);
	return refresh(vm);
}

/* Most VMs are named after their id, which saves reading every record. */
static bool open_by_id(const struct fcvm_store *store, const char *id, struct fcvm_vmdir *vm)
{
	char name[sizeof(FCVM_VM_NAME_PREFIX) + FCVM_SHORT_ID_LENGTH];

	snprintf(name, sizeof(name), FCVM_VM_NAME_PREFIX "%s", id);
	if (open_by_name(store, name, vm) == 0 &&
	    strcmp(fcvm_json_text(vm->record, "vm_id"), id) == 0)
		return true;
	fcvm_vmdir_close(vm);
	return false;
}

/* Opens the VM whose id starts with `id_prefix` or, if that is NULL, whose runner is `pid`. */
static int open_by_search(const struct fcvm_store *store, const char *id_prefix, pid_t pid,
			  struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const cJSON *record, *found = NULL;

	int r = fcvm_vmdir_list(store, &records, err);
	if (r < 0)
		return r;
	cJSON_ArrayForEach(record, records) {
		if (id_prefix ? !fcvm_after_prefix(fcvm_json_text(record, "vm_id"), id_prefix)
			      : fcvm_json_number(record, "pid") != pid)
			continue;
		if (found)
			return fcvm_fail(err, -EINVAL,
					 "several VMs match; give a name or more of the id");
		found = record;
	}
	return found && open_by_name(store, fcvm_json_text(found, "name"), vm) == 0 ? 0 : -ENOENT;
}

int fcvm_vmdir_open(const struct fcvm_store *store, const char *wanted, struct fcvm_vmdir *vm,
		    struct fcvm_error *err)
{
	int r = open_by_name(store, wanted, vm);

	if (r < 0 && r != -ENOENT)
		return fcvm_fail_code(err, r, "open VM %s", wanted);
	if (r == -ENOENT && fcvm_is_hex(wanted, SHORTEST_ID, FCVM_VM_ID_LENGTH))
		r = open_by_id(store, wanted, vm) ? 0 : open_by_search(store, wanted, 0, vm, err);
	return r == -ENOENT ? fcvm_fail(err, r, "no VM %.200s; `fcvm ls -a` lists them", wanted)
			    : r;
}

int fcvm_vmdir_open_by_pid(const struct fcvm_store *store, pid_t pid, struct fcvm_vmdir *vm,
			   struct fcvm_error *err)
{
	int r = open_by_search(store, NULL, pid, vm, err);

	return r == -ENOENT
		       ? fcvm_fail(err, r, "no running VM has pid %d; `fcvm ls` lists them", pid)
		       : r;
}

int fcvm_vmdir_reopen(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		      struct fcvm_vmdir *copy, struct fcvm_error *err)
{
	copy->fd = vm->fd < 0 ? -ENOENT : fcvm_open_dir(vm->fd, ".");
	if (copy->fd < 0 && copy->fd != -ENOENT)
		return fcvm_fail_code(err, copy->fd, "open VM %s", vm->name);
	memcpy(copy->name, vm->name, sizeof(copy->name));
	int r = refresh(copy);
	if (r < 0)
		return fcvm_fail_code(err, r, "open VM %s", vm->name);
	if (!fcvm_store_still_has(store, FCVM_STORE_VMS, copy->name, copy->fd))
		return fcvm_fail(err, -ENOENT, "the VM has been removed");
	return 0;
}

void fcvm_vmdir_close(struct fcvm_vmdir *vm)
{
	fcvm_close(&vm->fd);
	cJSON_Delete(FCVM_TAKE(vm->record));
}

int fcvm_vmdir_wait(struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	int r = TEMP_FAILURE_RETRY(flock(vm->fd, LOCK_SH)) < 0 ? fcvm_errno() : refresh(vm);

	return r < 0 ? fcvm_fail_code(err, r, "wait for VM %s", vm->name) : 0;
}

int fcvm_vmdir_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = fcvm_list_dir(store->fd, FCVM_STORE_VMS, &names);
	if (r < 0)
		return fcvm_fail_code(err, r, "list the VMs");
	*ret_records = cJSON_CreateArray();
	for (size_t i = 0; i < names.count; i++) {
		FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

		r = open_by_name(store, names.items[i], &vm);
		if (is_our_want(r))
			return fcvm_fail_code(err, r, "list the VMs");
		if (r == 0 && fcvm_store_still_has(store, FCVM_STORE_VMS, vm.name, vm.fd))
			fcvm_json_append(*ret_records, FCVM_TAKE(vm.record));
	}
	return fcvm_json_sort_newest_first(*ret_records) < 0 ? fcvm_fail_memory(err) : 0;
}

const cJSON *fcvm_vmdir_find(const cJSON *records, const char *id)
{
	const cJSON *record;

	cJSON_ArrayForEach(record, records)
		if (strcmp(fcvm_json_text(record, "vm_id"), id) == 0)
			return record;
	return NULL;
}

const cJSON *fcvm_vmdir_port_mappings(const cJSON *record)
{
	if (strcmp(fcvm_json_text(record, "status"), "exited") == 0)
		return NULL;
	return fcvm_json_get(fcvm_json_get(record, "config"), "port_mappings");
}

void fcvm_vmdir_sweep(const struct fcvm_store *store)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_error ignored;

	fcvm_store_sweep(store);
	fcvm_server_sweep(store);
	fcvm_list_dir(store->fd, FCVM_STORE_VMS, &names);
	for (size_t i = 0; i < names.count; i++) {
		FCVM_AUTO_CLOSE int fd =
			fcvm_store_open_object(store, FCVM_STORE_VMS, names.items[i]);

		if (fd < 0 || fcvm_store_is_locked(fd))
			continue;
		fcvm_cgroup_remove(fd);
		if (faccessat(fd, FCVM_VM_TRANSIENT, F_OK, 0) == 0)
			fcvm_store_remove(store, FCVM_STORE_VMS, names.items[i], fd, &ignored);
	}
}
