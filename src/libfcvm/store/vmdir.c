#include "store/vmdir.h"

#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "confine/cgroup.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/protocol.h"
#include "disk/sparse.h"
#include "disk/tree.h"
#include "layer/stack_files.h"
#include "store/journal.h"
#include "store/restart.h"
#include "store/server.h"

#define SHORTEST_ID 4
#define CLAIM_INTERVAL_MS 5

bool fcvm_vmdir_has(int dirfd, const char *name)
{
	return faccessat(dirfd, name, F_OK, 0) == 0;
}

/* A power cut can leave a new file with its length and nothing else. */
bool fcvm_vmdir_has_disk(int dirfd)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);
	struct fcvm_stack_files files;
	struct fcvm_error ignored;

	int r = layers < 0 ? layers : fcvm_stack_find(layers, FCVM_SCRATCH_DISK, &files, &ignored);

	/* One that cannot be read must not be made anew. */
	if (r < 0)
		return r != -ENOENT;
	return files.count > 1 || fcvm_allocated_size(layers, FCVM_SCRATCH_DISK) > 0;
}

static void mark_lost(cJSON *record, const char *why)
{
	fcvm_vm_record_note_end(record, FCVM_EXIT_FAILURE, "error", why);
}

/* Such a failure says nothing about the VM. */
static bool is_our_want(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

static int load_record(struct fcvm_vmdir *vm)
{
	struct fcvm_error err, ignored;

	cJSON_Delete(FCVM_TAKE(vm->record));
	int r = fcvm_record_load(vm->fd, FCVM_VM_RECORD, FCVM_VM_FORMAT, &vm->record, &err);
	if (r == -EBADMSG || r == -ENOENT)
		r = fcvm_record_load(vm->fd, FCVM_VM_DURABLE_RECORD, FCVM_VM_FORMAT, &vm->record,
				     &ignored);
	if (r == 0 || is_our_want(r))
		return r;
	/* It must still be listed, to be found and removed. */
	vm->record = fcvm_record_new(FCVM_VM_FORMAT);
	fcvm_json_set_text(vm->record, "vm_id", vm->name);
	fcvm_json_set_text(vm->record, "name", vm->name);
	mark_lost(vm->record, err.message);
	return 0;
}

/* For a VM that has no runner. Its files say more than a record that was left unfinished. */
static void correct_record(const struct fcvm_vmdir *vm)
{
	cJSON *record = vm->record;

	if (fcvm_vmdir_has(vm->fd, FCVM_VM_SUSPENDED_STATE))
		fcvm_vm_record_note_suspension(record);
	else if (fcvm_vm_record_is_active(record) ||
		 fcvm_vm_record_status(record) == FCVM_VM_SUSPENDED)
		mark_lost(record, "its runner was killed, or the host went down");
	fcvm_json_set(record, "pid", cJSON_CreateNull());
}

/* If the lock is free it is held meanwhile, so that no runner can come between the two looks. */
static int refresh(struct fcvm_vmdir *vm)
{
	vm->is_locked = flock(vm->fd, LOCK_SH | LOCK_NB) < 0;
	int r = load_record(vm);

	vm->alive = r == 0 && vm->is_locked && fcvm_vm_record_is_active(vm->record);
	if (r == 0 && !vm->alive)
		correct_record(vm);
	if (!vm->is_locked)
		flock(vm->fd, LOCK_UN);
	if (r < 0)
		return r;
	/* A rename moves the directory first. */
	fcvm_vm_record_set_name(vm->record, vm->name);
	if (fcvm_restart_is_due(vm->record) && fcvm_restart_is_armed(vm->fd))
		fcvm_vm_record_set_status(vm->record, FCVM_VM_RESTARTING);
	fcvm_json_set_flag(vm->record, "should_start_on_boot",
			   fcvm_restart_is_due_at_boot(vm->fd, vm->record));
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

static int follow_name(const struct fcvm_store *store, struct fcvm_vmdir *vm,
		       struct fcvm_error *err)
{
	if (vm->fd < 0 ||
	    !fcvm_store_find_name(store, FCVM_STORE_VMS, vm->fd, vm->name, sizeof(vm->name)))
		return fcvm_fail(err, -ENOENT, "the VM has been removed");
	fcvm_vm_record_set_name(vm->record, vm->name);
	return 0;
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
	return follow_name(store, copy, err);
}

void fcvm_vmdir_close(struct fcvm_vmdir *vm)
{
	fcvm_close(&vm->fd);
	cJSON_Delete(FCVM_TAKE(vm->record));
}

/* Only a runner that was killed leaves its socket. Whoever removes that speaks for the runner. */
static void announce_loss(const struct fcvm_store *store, const struct fcvm_vmdir *vm)
{
	if (unlinkat(vm->fd, FCVM_VM_CONTROL_SOCKET, 0) == 0)
		fcvm_journal_add_end(store, vm->record);
}

/* Once it is claimed, a record that a killed runner has left would pass for a live one. */
static int take_over(const struct fcvm_store *store, struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	int r = load_record(vm);
	if (r < 0)
		return fcvm_fail_code(err, r, "open VM %s", vm->name);
	bool is_stale = fcvm_vm_record_is_active(vm->record) ||
			strcmp(fcvm_json_text(vm->record, "name"), vm->name) != 0;
	struct fcvm_error ignored;

	vm->is_locked = true;
	vm->alive = false;
	correct_record(vm);
	fcvm_vm_record_set_name(vm->record, vm->name);
	announce_loss(store, vm);
	fcvm_vmdir_tidy(vm->fd);
	/* A VM must be removable even if the disk is full. */
	if (is_stale)
		fcvm_record_save(vm->fd, FCVM_VM_RECORD, vm->record, false, &ignored);
	return 0;
}

/* No wait in flock(2) would do, as it must end when another's claim turns into a running VM. */
int fcvm_vmdir_claim(const struct fcvm_store *store, const struct fcvm_vmdir *vm, int64_t limit_ms,
		     struct fcvm_vmdir *claimed, struct fcvm_error *err)
{
	for (int64_t deadline_ms = fcvm_now_ms() + limit_ms;; poll(NULL, 0, CLAIM_INTERVAL_MS)) {
		fcvm_vmdir_close(claimed);
		int r = fcvm_vmdir_reopen(store, vm, claimed, err);
		if (r < 0)
			return r;
		if (claimed->alive)
			return fcvm_fail(err, -EALREADY, "VM %s is running", vm->name);
		if (flock(claimed->fd, LOCK_EX | LOCK_NB) == 0)
			break;
		if (fcvm_now_ms() >= deadline_ms)
			return fcvm_fail(
				err, -EBUSY,
				"VM %s is in use by a cp, commit or export; try again when "
				"that has ended",
				vm->name);
	}
	return follow_name(store, claimed, err) ?: take_over(store, claimed, err);
}

int fcvm_vmdir_adopt(struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	int r = flock(vm->fd, LOCK_EX | LOCK_NB) < 0 ? fcvm_errno() : load_record(vm);
	if (r < 0)
		return fcvm_fail_code(err, r, "take the VM over");
	if (!fcvm_json_get(vm->record, "config"))
		return fcvm_fail(err, -EBADMSG, "the VM's record cannot be used: %s",
				 fcvm_json_text(vm->record, "error"));
	snprintf(vm->name, sizeof(vm->name), "%s", fcvm_json_text(vm->record, "name"));
	correct_record(vm);
	return 0;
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

static bool is_left_by_run(int dirfd, const char *name)
{
	static const char *const patterns[] = {
		"*.new",	 "changes*", "memory", "pages.*", "saving", FCVM_VM_RESUMED_STATE,
		FCVM_VM_RESERVE,
	};
	struct stat status;

	for (size_t i = 0; i < FCVM_COUNT(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return fcvm_read_link_to_fd(dirfd, name).text[0] ||
	       (fstatat(dirfd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		S_ISSOCK(status.st_mode));
}

void fcvm_vmdir_tidy(int dirfd)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_cgroup_remove(dirfd);
	fcvm_list_dir(dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (is_left_by_run(dirfd, names.items[i]))
			fcvm_remove_tree(dirfd, names.items[i]);
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, FCVM_VM_LAYERS);

	fcvm_stack_remove_drafts(layers);
}

int fcvm_vmdir_remove(const struct fcvm_store *store, const char *name, int dirfd,
		      const cJSON *record, struct fcvm_error *err)
{
	int r = fcvm_store_find_and_remove(store, FCVM_STORE_VMS, name, dirfd, err);

	if (r > 0)
		fcvm_journal_add(store, record, "destroy", NULL, NULL);
	return MIN(r, 0);
}

static void sweep_vm(const struct fcvm_store *store, const char *name)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = { fcvm_store_open_object(store, FCVM_STORE_VMS,
									name) };
	struct fcvm_error ignored;

	if (vm.fd < 0 || flock(vm.fd, LOCK_SH | LOCK_NB) < 0)
		return;
	bool is_transient = fcvm_vmdir_has(vm.fd, FCVM_VM_TRANSIENT);
	bool has_socket = fcvm_vmdir_has(vm.fd, FCVM_VM_CONTROL_SOCKET) ||
			  fcvm_vmdir_has(vm.fd, FCVM_VM_FILES_SOCKET);

	snprintf(vm.name, sizeof(vm.name), "%s", name);
	if ((!is_transient && !has_socket) || load_record(&vm) < 0)
		return;
	correct_record(&vm);
	announce_loss(store, &vm);
	if (has_socket)
		fcvm_vmdir_tidy(vm.fd);
	if (is_transient)
		fcvm_vmdir_remove(store, name, vm.fd, vm.record, &ignored);
}

void fcvm_vmdir_sweep(const struct fcvm_store *store)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_store_sweep(store);
	fcvm_server_sweep(store);
	fcvm_list_dir(store->fd, FCVM_STORE_VMS, &names);
	for (size_t i = 0; i < names.count; i++)
		sweep_vm(store, names.items[i]);
}
