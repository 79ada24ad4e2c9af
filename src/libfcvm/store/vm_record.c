#include "store/vm_record.h"

#include <string.h>

#include "core/buffer.h"
#include "core/protocol.h"

static const char *const status_names[] = {
	"created", "starting", "pooled", "running", "paused", "restarting", "suspended", "exited",
};

enum fcvm_vm_status fcvm_vm_record_status(const cJSON *record)
{
	enum fcvm_vm_status status = FCVM_VM_CREATED;

	while (status < FCVM_VM_EXITED &&
	       strcmp(status_names[status], fcvm_json_text(record, "status")) != 0)
		status++;
	return status;
}

void fcvm_vm_record_set_status(cJSON *record, enum fcvm_vm_status status)
{
	fcvm_json_set_text(record, "status", status_names[status]);
}

/* Each is STORE/vms/NAME/copy.N/data. */
static void move_mountpoint(cJSON *mount, const char *name)
{
	const char *path = fcvm_json_text(mount, "mountpoint"), *end = strchr(path, '\0');
	FCVM_AUTO_BUFFER struct fcvm_buffer moved = { 0 };

	for (int i = 0; i < 2 && end; i++)
		end = memrchr(path, '/', (size_t)(end - path));
	const char *start = end ? memrchr(path, '/', (size_t)(end - path)) : NULL;

	if (!start)
		return;
	fcvm_buffer_printf(&moved, "%.*s/%s%s", (int)(start - path), path, name, end);
	fcvm_json_set_text(mount, "mountpoint", fcvm_buffer_text(&moved));
}

void fcvm_vm_record_set_name(cJSON *record, const char *name)
{
	cJSON *mount;

	if (strcmp(fcvm_json_text(record, "name"), name) == 0)
		return;
	fcvm_json_set_text(record, "name", name);
	cJSON_ArrayForEach(mount, fcvm_json_get(fcvm_json_get(record, "config"), "mounts"))
		move_mountpoint(mount, name);
}

bool fcvm_vm_record_is_active(const cJSON *record)
{
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	return status == FCVM_VM_STARTING || status == FCVM_VM_POOLED ||
	       status == FCVM_VM_RUNNING || status == FCVM_VM_PAUSED;
}

void fcvm_vm_record_note_end(cJSON *record, int status, const char *reason, const char *error)
{
	fcvm_vm_record_set_status(record, FCVM_VM_EXITED);
	fcvm_json_set_text(record, "health_status", "stopped");
	fcvm_json_set_number(record, "exit_code", status);
	fcvm_json_set_text(record, "exit_reason", reason);
	fcvm_json_set_text(record, "error", *error ? error : NULL);
}

void fcvm_vm_record_note_suspension(cJSON *record)
{
	fcvm_vm_record_set_status(record, FCVM_VM_SUSPENDED);
	fcvm_json_set_text(record, "health_status", "stopped");
	fcvm_json_set(record, "exit_code", cJSON_CreateNull());
	fcvm_json_set_text(record, "exit_reason", NULL);
}

struct fcvm_exit fcvm_vm_record_exit(const cJSON *record)
{
	struct fcvm_exit exit = { FCVM_EXIT_FAILURE };

	if (!cJSON_IsNumber(fcvm_json_get(record, "exit_code"))) {
		fcvm_error_set(&exit.error, "it is %s, so its workload has no exit status",
			       fcvm_json_text(record, "status"));
		return exit;
	}
	exit.status = (int)fcvm_json_number(record, "exit_code");
	fcvm_error_set(&exit.error, "%s", fcvm_json_text(record, "error"));
	return exit;
}

const cJSON *fcvm_vm_record_ports(const cJSON *record)
{
	if (!fcvm_vm_record_is_active(record))
		return NULL;
	return fcvm_json_get(fcvm_json_get(record, "config"), "port_mappings");
}

const cJSON *fcvm_vm_record_find(const cJSON *records, const char *id)
{
	const cJSON *record;

	cJSON_ArrayForEach(record, records)
		if (strcmp(fcvm_json_text(record, "vm_id"), id) == 0)
			return record;
	return NULL;
}
