/* Showing published ports. */
#include "ports.h"

#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "cli/template.h"
#include "commands.h"
#include "core/bits.h"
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

void ports_add_bindings(const cJSON *mappings, cJSON *map)
{
	const cJSON *mapping;

	cJSON_ArrayForEach(mapping, mappings) {
		struct fcvm_address_text key = guest_end(mapping);
		cJSON *binding = template_as_struct(cJSON_CreateObject());
		char port[16];

		snprintf(port, sizeof(port), "%d", (int)fcvm_json_number(mapping, "host_port"));
		fcvm_json_set_text(binding, "HostIp", fcvm_json_text(mapping, "host_ip"));
		fcvm_json_set_text(binding, "HostPort", port);
		fcvm_json_append(fcvm_json_get(map, key.text)
					 ?: cJSON_AddArrayToObject(map, key.text),
				 binding);
	}
}

struct port_range {
	int64_t first, last;
	char protocol[8];
};

static int parse_range(const char *text, struct port_range *ret, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *copy = strdup(text);
	char *protocol = copy, *last = strsep(&protocol, "/"), *first = strsep(&last, "-");

	if (!first)
		return fcvm_fail_memory(err);
	snprintf(ret->protocol, sizeof(ret->protocol), "%s", protocol ?: "tcp");
	if (fcvm_parse_number(first, 1, UINT16_MAX, &ret->first, err) < 0 ||
	    fcvm_parse_number(last ?: first, ret->first, UINT16_MAX, &ret->last, err) < 0 ||
	    (strcmp(ret->protocol, "tcp") != 0 && strcmp(ret->protocol, "udp") != 0))
		return fcvm_fail(err, -EINVAL, "\"%.100s\" is not PORT[-PORT][/tcp or /udp]", text);
	return 0;
}

static void list_exposed(const cJSON *config, struct fcvm_list *ranges)
{
	const cJSON *mapping;

	fcvm_json_strings(fcvm_json_get(config, "network"), "exposed", ranges);
	cJSON_ArrayForEach(mapping, fcvm_json_get(config, "port_mappings"))
		fcvm_list_add(ranges, guest_end(mapping).text);
}

/* A wide range would take cJSON minutes, were each port looked up in the map that it grows. */
static void add_protocol(const struct fcvm_list *ranges, const char *protocol, cJSON *map,
			 cJSON *(*make)(void))
{
	FCVM_AUTO_FREE uint64_t *missing = fcvm_bits_new(UINT16_MAX + 1);
	struct fcvm_error ignored;
	struct port_range range;
	char key[16];

	if (!missing || !map)
		return;
	for (size_t i = 0; i < ranges->count; i++)
		if (parse_range(ranges->items[i], &range, &ignored) == 0 &&
		    strcmp(range.protocol, protocol) == 0)
			fcvm_bits_set(missing, (uint64_t)range.first,
				      (uint64_t)(range.last - range.first + 1), true);
	for (const cJSON *item = map->child; item; item = item->next)
		if (parse_range(item->string, &range, &ignored) == 0 &&
		    strcmp(range.protocol, protocol) == 0)
			fcvm_bits_set(missing, (uint64_t)range.first, 1, false);
	for (uint64_t port = 0;
	     (port = fcvm_bits_find(missing, port + 1, UINT16_MAX + 1, true)) <= UINT16_MAX;) {
		snprintf(key, sizeof(key), "%u/%s", (unsigned)port, protocol);
		cJSON_AddItemToObject(map, key, make());
	}
}

void ports_add_exposed(const cJSON *config, cJSON *map, cJSON *(*make)(void))
{
	FCVM_AUTO_LIST struct fcvm_list ranges = { 0 };

	list_exposed(config, &ranges);
	add_protocol(&ranges, "tcp", map, make);
	add_protocol(&ranges, "udp", map, make);
}

static int overlaps_any(const char *value, const struct fcvm_list *ranges, struct fcvm_error *err)
{
	struct port_range wanted, range;

	int r = parse_range(value, &wanted, err);

	for (size_t i = 0; i < ranges->count && r == 0; i++)
		r = parse_range(ranges->items[i], &range, err) == 0 && range.first <= wanted.last &&
		    range.last >= wanted.first && strcmp(range.protocol, wanted.protocol) == 0;
	return r;
}

int ports_are_published(const char *value, const cJSON *record, struct fcvm_error *err)
{
	const cJSON *mappings = fcvm_vm_record_ports(record), *mapping;
	FCVM_AUTO_LIST struct fcvm_list ports = { 0 };

	cJSON_ArrayForEach(mapping, mappings)
		fcvm_list_printf(&ports, "%d/%s", (int)fcvm_json_number(mapping, "host_port"),
				 fcvm_json_text(mapping, "proto"));
	return overlaps_any(value, &ports, err);
}

int ports_are_exposed(const char *value, const cJSON *record, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ranges = { 0 };

	list_exposed(fcvm_json_get(record, "config"), &ranges);
	return overlaps_any(value, &ranges, err);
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
