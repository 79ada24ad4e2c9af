/* Showing published ports. */
#include "ports.h"

#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "text/address.h"

static struct fcvm_address_text host_end(const cJSON *mapping)
{
	return fcvm_format_endpoint(fcvm_json_text(mapping, "host_ip"),
				    (unsigned)fcvm_json_number(mapping, "host_port"));
}

static struct fcvm_address_text guest_end(const cJSON *mapping)
{
	struct fcvm_address_text end;

	snprintf(end.text, sizeof(end.text), "%d/%s", (int)fcvm_json_number(mapping, "guest_port"),
		 fcvm_json_text(mapping, "proto"));
	return end;
}

void ports_summarize(const cJSON *record, struct fcvm_buffer *out)
{
	const cJSON *mappings = fcvm_vm_record_ports(record), *mapping;

	cJSON_ArrayForEach(mapping, mappings)
		fcvm_buffer_printf(out, "%s->%s%s", host_end(mapping).text, guest_end(mapping).text,
				   mapping->next ? ", " : "");
}

static int show(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const char *port = operands[1];
	const cJSON *mapping;
	bool is_found = false;
	char wanted[64] = "";

	int r = open_vm(operands[0], 0, &vm, err);
	if (r < 0)
		return r;
	const cJSON *mappings = fcvm_vm_record_ports(vm.record);

	if (port)
		snprintf(wanted, sizeof(wanted), "%s%s", port, strchr(port, '/') ? "" : "/tcp");
	cJSON_ArrayForEach(mapping, mappings) {
		if (!port) {
			printf("%s -> ", guest_end(mapping).text);
		} else if (strcasecmp(wanted, guest_end(mapping).text) != 0) {
			continue;
		}
		cli_print_line(host_end(mapping).text);
		is_found = true;
	}
	if (port && !is_found)
		return fcvm_fail(err, -ENOENT, "VM %s does not publish %s", vm.name, wanted);
	return 0;
}

const struct cli_command port_command = {
	"port", "VM [PORT[/PROTOCOL]]", "Print where a VM's ports are published.", NULL, 1, 2, show,
};
