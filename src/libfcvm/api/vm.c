#include "api/vm.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static int open_handle(const struct fcvm_host *host, const char *name, bool may_be_gone,
		       struct fcvm_vm **ret_vm, struct fcvm_error *err)
{
	struct fcvm_vm *vm = malloc(sizeof(*vm));

	if (!vm)
		return fcvm_fail_memory(err);
	*vm = (struct fcvm_vm){ host, "", FCVM_VMDIR_INIT, FCVM_RUNNER_INIT };

	int r = fcvm_vmdir_open(&host->store, name, &vm->dir, err);
	if (r < 0 && !(r == -ENOENT && may_be_gone)) {
		fcvm_vm_free(vm);
		return r;
	}
	snprintf(vm->id, sizeof(vm->id), "%s",
		 may_be_gone ? name : fcvm_json_text(vm->dir.record, "vm_id"));
	*ret_vm = vm;
	return 0;
}

int fcvm_vm_new(const struct fcvm_host *host, const char *id, struct fcvm_vm **ret_vm,
		struct fcvm_error *err)
{
	return open_handle(host, id, true, ret_vm, err);
}

int fcvm_vm_open(struct fcvm_host *host, const char *name, struct fcvm_vm **ret_vm,
		 struct fcvm_error *err)
{
	return open_handle(host, name, false, ret_vm, err);
}

int fcvm_vm_detach(struct fcvm_vm *vm, struct fcvm_error *err)
{
	if (vm->runner.leash >= 0 && !vm->is_detached &&
	    send(vm->runner.leash, "", 1, MSG_NOSIGNAL) < 0)
		return fcvm_fail(err, -ESRCH, "the VM has ended");
	vm->is_detached = true;
	return 0;
}

void fcvm_vm_free(struct fcvm_vm *vm)
{
	if (!vm)
		return;
	if (!vm->is_detached)
		fcvm_runner_end(&vm->runner, &vm->host->store);
	fcvm_runner_close(&vm->runner);
	fcvm_vmdir_close(&vm->dir);
	free(vm);
}

const char *fcvm_vm_id(const struct fcvm_vm *vm)
{
	return vm->id;
}

static bool has_started_again(const cJSON *record)
{
	return fcvm_json_number(record, "start_count") > 1;
}

bool fcvm_vm_has_runner(const struct fcvm_vm *vm)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;
	struct fcvm_error ignored;

	if (vm->runner.process.pidfd < 0)
		return false;
	fcvm_vmdir_reopen(&vm->host->store, &vm->dir, &now, &ignored);
	return !has_started_again(now.record);
}

/* A runner hands its last record over before it removes its directory, so that is read second. */
int fcvm_vm_read_record(const struct fcvm_vm *vm, cJSON **ret_record, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_reopen(&vm->host->store, &vm->dir, &now, err);
	cJSON *last = has_started_again(now.record) ? NULL : fcvm_runner_last_record(&vm->runner);

	*ret_record = last ?: r < 0 ? NULL : FCVM_TAKE(now.record);
	return *ret_record ? 0 : r;
}

int fcvm_vm_inspect(const struct fcvm_vm *vm, char **ret_json, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;

	int r = fcvm_vm_read_record(vm, &record, err);
	if (r < 0)
		return r;
	char *json = cJSON_PrintUnformatted(record);

	if (!json)
		return fcvm_fail_memory(err);
	*ret_json = json;
	return 0;
}

int fcvm_vm_host_port(const struct fcvm_vm *vm, int guest_port, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;
	const cJSON *mapping;

	int r = fcvm_vm_read_record(vm, &record, err);
	if (r < 0)
		return r;
	const cJSON *mappings = fcvm_vm_record_ports(record);

	cJSON_ArrayForEach(mapping, mappings)
		if (fcvm_json_number(mapping, "guest_port") == guest_port &&
		    strcmp(fcvm_json_text(mapping, "proto"), "tcp") == 0)
			return (int)fcvm_json_number(mapping, "host_port");
	return fcvm_fail(err, -ENOENT, "VM %s does not publish %d/tcp",
			 fcvm_json_text(record, "name"), guest_port);
}
