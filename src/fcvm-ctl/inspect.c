/* Printing VMs' records. */
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "view.h"

static const char *format;
static cJSON *inspected;

static int inspect_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(name, 0, &vm, err);
	if (r == 0)
		fcvm_json_append(inspected, FCVM_TAKE(vm.record));
	return r;
}

static int inspect(char **names, struct fcvm_error *err)
{
	inspected = cJSON_CreateArray();
	int status = cli_for_each(names, inspect_one);

	if (!format)
		return cli_print_json(inspected, err) ?: status;
	/* Variables may hold secrets, so "{{json .}}" does not show them unasked. */
	cli_viewer *viewer = strstr(format, "Config") ? view_vm_with_definition : view_vm;

	return cli_print_formatted(format, inspected, viewer, err) ?: status;
}

static const struct fcvm_option options[] = { CLI_FORMAT_OPTION(&format), { 0 } };

const struct cli_command inspect_command = {
	"inspect",	"VM...", "Print VMs' records as a JSON array.", options, 1,
	CLI_ANY_NUMBER, inspect,
};
