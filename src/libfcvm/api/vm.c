#include "api/vm.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/io.h"

/* A forkable VM first saves the pages that its forks need. One that is starting has none. */
/* Longer than a runner waits for its guest to write out its mounts. */
#define END_LIMIT_MS 150000
#define CANCEL_LIMIT_MS 1000

struct fcvm_vm *fcvm_vm_new(const struct fcvm_host *host)
{
	struct fcvm_vm *vm = malloc(sizeof(*vm));

	if (vm)
		*vm =
			(struct fcvm_vm){ host, "", FCVM_VMDIR_INIT, FCVM_SUBPROCESS_INIT, -1,
					  -1,	-1 };
	return vm;
}

int fcvm_vm_open(struct fcvm_host *host, const char *name, struct fcvm_vm **ret_vm,
		 struct fcvm_error *err)
{
	struct fcvm_vm *vm = fcvm_vm_new(host);

	int r = vm ? fcvm_vmdir_open(&host->store, name, &vm->dir, err) : fcvm_fail_memory(err);
	if (r < 0) {
		fcvm_vm_free(vm);
		return r;
	}
	snprintf(vm->id, sizeof(vm->id), "%s", fcvm_json_text(vm->dir.record, "vm_id"));
	*ret_vm = vm;
	return 0;
}

int fcvm_vm_detach(struct fcvm_vm *vm, struct fcvm_error *err)
{
	if (vm->leash >= 0 && !vm->is_detached && send(vm->leash, "", 1, MSG_NOSIGNAL) < 0)
		return fcvm_fail(err, -ESRCH, "the VM has ended");
	vm->is_detached = true;
	return 0;
}

static void end_runner(struct fcvm_vm *vm)
{
	int64_t deadline_ms = fcvm_now_ms() + (vm->id[0] ? END_LIMIT_MS : CANCEL_LIMIT_MS);

	/* Closing is not enough, as the caller may have forked. */
	shutdown(vm->leash, SHUT_RDWR);
	fcvm_wait_fd(vm->runner.pidfd, POLLIN, deadline_ms);
	fcvm_subprocess_close(&vm->runner);
	if (lseek(vm->last_record, 0, SEEK_END) <= 0)
		fcvm_vmdir_sweep(&vm->host->store);
}

void fcvm_vm_free(struct fcvm_vm *vm)
{
	if (!vm)
		return;
	if (vm->runner.pidfd >= 0 && !vm->is_detached)
		end_runner(vm);
	if (vm->runner.pidfd >= 0 && fcvm_wait_fd(vm->runner.pidfd, POLLIN, 0) < 0)
		fcvm_close(&vm->runner.pidfd);
	fcvm_subprocess_close(&vm->runner);
	fcvm_vmdir_close(&vm->dir);
	fcvm_close(&vm->ready);
	fcvm_close(&vm->leash);
	fcvm_close(&vm->last_record);
	free(vm);
}

const char *fcvm_vm_id(const struct fcvm_vm *vm)
{
	return vm->id;
}

static cJSON *last_record_of(const struct fcvm_vm *vm)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	const char *line =
		vm->last_record < 0 ? "" : fcvm_read_memory_file(vm->last_record, &contents);
	const char *second = strstr(line, "\n{");

	return *line ? cJSON_Parse(second ?: line) : NULL;
}

/* A runner hands its last record over before it removes its directory, so that is read second. */
int fcvm_vm_read_record(const struct fcvm_vm *vm, cJSON **ret_record, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_reopen(&vm->host->store, &vm->dir, &now, err);

	*ret_record = last_record_of(vm) ?: r < 0 ? NULL : FCVM_TAKE(now.record);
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
	const cJSON *mappings = fcvm_vmdir_port_mappings(record);

	cJSON_ArrayForEach(mapping, mappings)
		if (fcvm_json_number(mapping, "guest_port") == guest_port &&
		    strcmp(fcvm_json_text(mapping, "proto"), "tcp") == 0)
			return (int)fcvm_json_number(mapping, "host_port");
	return fcvm_fail(err, -ENOENT, "VM %s does not publish %d/tcp",
			 fcvm_json_text(record, "name"), guest_port);
}
