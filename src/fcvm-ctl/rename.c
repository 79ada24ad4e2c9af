/*
 * Renaming a VM. Its directory's name is the one that counts, so the one rename(2) decides, and the
 * record follows. A runner may not move its directory; it is told to look where that now is.
 */
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "control/control.h"
#include "core/io.h"
#include "ops/starting.h"
#include "store/journal.h"
#include "store/member.h"
#include "store/netdir.h"

static int move(const struct fcvm_store *store, struct fcvm_vmdir *vm, const char *name,
		struct fcvm_error *err)
{
	int r = fcvm_store_rename(store, FCVM_STORE_VMS, vm->name, vm->fd, name, err);

	if (r == -EEXIST)
		return fcvm_fail(err, r,
				 "the name %s is taken; choose another, or run `fcvm rm -f %s`",
				 name, name);
	if (r == 0) {
		fcvm_sync_file(store->fd, FCVM_STORE_VMS);
		snprintf(vm->name, sizeof(vm->name), "%s", name);
		fcvm_vm_record_set_name(vm->record, name);
	}
	return r;
}

static int update_membership(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
			     struct fcvm_error *err)
{
	const cJSON *details = fcvm_json_get(fcvm_json_get(vm->record, "config"), "network");
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_address address;

	if (!*fcvm_json_text(details, "address"))
		return 0;
	fcvm_member_list_names(vm->record, &names);
	const struct fcvm_member_order order = { vm->fd, names,
						 fcvm_json_text(details, "address") };
	FCVM_AUTO_CLOSE int fd =
		fcvm_netdir_open(store, fcvm_json_text(details, "name"), &network, err)
			?: fcvm_member_claim(&network, &order, &address, err);

	return MIN(fd, 0);
}

/* `vm` has a runner, or else has been claimed. */
static int spread_name(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		       struct fcvm_error *err)
{
	int r = vm->alive ? fcvm_ask(vm, FCVM_FRAME_RENAME, NULL, err)
			  : fcvm_record_save(vm->fd, FCVM_VM_RECORD, vm->record, true, err);

	return r ?: update_membership(store, vm, err);
}

static int rename_vm(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir found = FCVM_VMDIR_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const char *name = operands[1] + (operands[1][0] == '/');
	const struct fcvm_store *store;
	struct fcvm_error ignored;

	int r = fcvm_check_name(name, err) ?: open_store(&store, err);
	if (r != 0)
		return r;
	/* The name's holder may be a transient VM whose runner was killed. */
	fcvm_vmdir_sweep(store);
	r = fcvm_vmdir_open(store, operands[0], &found, err)
		    ?: fcvm_claim_vm(store, &found, &vm, err);
	if (r < 0 && r != -EALREADY)
		return r;
	if (strcmp(vm.name, name) == 0)
		return fcvm_fail(err, -EINVAL, "VM %s has that name already", name);
	/* Saving what stands in for a record that cannot be read would destroy that. */
	if (!fcvm_json_get(vm.record, "config"))
		return fcvm_fail(err, -EBADMSG, "VM %s: %s", vm.name,
				 fcvm_json_text(vm.record, "error"));
	if (fcvm_vm_record_status(vm.record) == FCVM_VM_POOLED)
		return fcvm_fail(err, -EBUSY,
				 "VM %s is a member of a pool, and is named when claimed", vm.name);
	if (fcvm_vm_record_status(vm.record) == FCVM_VM_STARTING)
		return fcvm_fail(
			err, -EBUSY,
			"VM %s is starting; `fcvm wait --condition running` waits for that",
			vm.name);
	r = move(store, &vm, name, err);
	if (r < 0)
		return r;
	r = spread_name(store, &vm, err);
	if (r == 0)
		fcvm_journal_add(store, vm.record, "rename", "oldName", found.name);
	else if (move(store, &vm, found.name, &ignored) == 0)
		spread_name(store, &vm, &ignored);
	return r;
}

const struct cli_command rename_command = {
	"rename", "VM NAME", "Give a VM another name.", NULL, 2, 2, rename_vm,
};
