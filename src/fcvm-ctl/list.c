/* Showing VMs. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "text/format.h"

static bool all, quiet, as_json;
static int64_t runner_pid;

static bool has_exited(const cJSON *record)
{
	return strcmp(fcvm_json_text(record, "status"), "exited") == 0;
}

static bool is_wanted(const cJSON *record)
{
	return (all || !has_exited(record)) &&
	       (!runner_pid || fcvm_json_number(record, "pid") == runner_pid);
}

static void add_status(const cJSON *record, struct fcvm_list *cells)
{
	const char *reason = fcvm_json_text(record, "exit_reason");
	bool is_plain = strcmp(reason, "exit") == 0;

	if (has_exited(record))
		fcvm_list_printf(cells, "exited (%d%s%s)",
				 (int)fcvm_json_number(record, "exit_code"), is_plain ? "" : ", ",
				 is_plain ? "" : reason);
	else
		fcvm_list_add(cells, fcvm_json_text(record, "status"));
}

static void add_row(const cJSON *record, struct fcvm_list *cells)
{
	const cJSON *config = fcvm_json_get(record, "config");

	fcvm_list_add_bytes(cells, fcvm_json_text(record, "vm_id"), FCVM_SHORT_ID_LENGTH);
	fcvm_list_add(cells, fcvm_json_text(record, "name"));
	fcvm_list_add(cells, fcvm_json_text(config, "image"));
	add_status(record, cells);
	fcvm_list_add(cells, fcvm_json_text(record, "health_status"));
	fcvm_list_printf(cells, "%s%s", fcvm_json_text(config, "hypervisor"),
			 fcvm_json_flag(config, "emulated") ? " (emulated)" : "");
	fcvm_list_add(cells, fcvm_format_age(fcvm_json_text(record, "created_at")).text);
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = { "ID",	  "NAME", "IMAGE",   "STATUS",
						"HEALTH", "VMM",  "CREATED", NULL };
	FCVM_AUTO_JSON cJSON *records = NULL;
	const struct fcvm_store *store;
	cJSON *record, *next;

	(void)operands;
	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vm_sweep(store);
	r = fcvm_vm_list(store, &records, err);
	if (r < 0)
		return r;
	for (record = records->child; record; record = next) {
		next = record->next;
		if (!is_wanted(record))
			cJSON_Delete(cJSON_DetachItemViaPointer(records, record));
	}

	if (as_json)
		return cli_print_json(records, err);
	if (!quiet)
		return cli_print_table(headings, records, add_row, err);
	cJSON_ArrayForEach(record, records)
		printf("%.*s\n", FCVM_SHORT_ID_LENGTH, fcvm_json_text(record, "vm_id"));
	return 0;
}

static const struct cli_option options[] = {
	{ "all", NULL, "include those that have ended", cli_flag, &all },
	{ "pid", "PID", "only the one with this runner", cli_number, &runner_pid, 1, INT_MAX },
	{ "quiet", NULL, "print only their ids", cli_flag, &quiet },
	{ "json", NULL, "print an array of their records", cli_flag, &as_json },
	{ 0 },
};

const struct cli_command list_command = { "list", "", "List VMs.", options, 0, 0, list };

static cJSON *inspected;

static int inspect_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VM struct fcvm_vm vm = FCVM_VM_INIT;

	int r = open_vm(name, 0, &vm, err);
	if (r == 0)
		fcvm_json_append(inspected, FCVM_TAKE(vm.record));
	return r;
}

static int inspect(char **names, struct fcvm_error *err)
{
	inspected = cJSON_CreateArray();
	int status = cli_for_each(names, inspect_one);

	return cli_print_json(inspected, err) ?: status;
}

const struct cli_command inspect_command = {
	"inspect", "VM...", "Print VMs' records as a JSON array.", NULL, 1, CLI_ANY_NUMBER, inspect,
};
