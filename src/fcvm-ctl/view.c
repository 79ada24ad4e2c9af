#include "view.h"

#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "ports.h"
#include "store/definition.h"
#include "store/restart.h"
#include "store/volume.h"
#include "text/address.h"
#include "text/format.h"

#define USUAL_SHM_BYTES (64 << 20)

/* Docker's name for a member of a record, or of its "config". */
struct alias {
	const char *name, *key;
};

static bool member_is(const cJSON *record, const char *key, const char *value)
{
	return strcmp(fcvm_json_text(record, key), value) == 0;
}

const char *view_status(const cJSON *record, char text[64])
{
	bool is_plain = member_is(record, "exit_reason", "exit");
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	if (status != FCVM_VM_EXITED && status != FCVM_VM_RESTARTING)
		return fcvm_json_text(record, "status");
	snprintf(text, 64, "%s (%d%s%s)", fcvm_json_text(record, "status"),
		 (int)fcvm_json_number(record, "exit_code"), is_plain ? "" : ", ",
		 is_plain ? "" : fcvm_json_text(record, "exit_reason"));
	return text;
}

static void copy_text(cJSON *view, const char *name, const cJSON *object, const char *key)
{
	fcvm_json_set_text(view, name, fcvm_json_text(object, key));
}

static void copy_flag(cJSON *view, const char *name, const cJSON *object, const char *key)
{
	fcvm_json_set_flag(view, name, fcvm_json_flag(object, key));
}

static void add_state(const cJSON *record, cJSON *view)
{
	enum fcvm_vm_status status = fcvm_vm_record_status(record);
	cJSON *state = cli_view_add_struct(view, "State");

	template_with_text(state, fcvm_json_text(record, "status"));
	copy_text(state, "Status", record, "status");
	fcvm_json_set_flag(state, "Running", status == FCVM_VM_RUNNING || status == FCVM_VM_PAUSED);
	fcvm_json_set_flag(state, "Paused", status == FCVM_VM_PAUSED);
	fcvm_json_set_flag(state, "Restarting", status == FCVM_VM_RESTARTING);
	fcvm_json_set_flag(state, "OOMKilled", member_is(record, "exit_reason", "oom"));
	fcvm_json_set_flag(state, "Dead", false);
	fcvm_json_set_number(state, "Pid", fcvm_json_number(record, "pid"));
	fcvm_json_set_number(state, "ExitCode", fcvm_json_number(record, "exit_code"));
	copy_text(state, "Error", record, "error");
	copy_text(state, "StartedAt", record, "started_at");
	copy_text(state, "FinishedAt", record, "finished_at");
	copy_text(cli_view_add_struct(state, "Health"), "Status", record, "health_status");
}

static void add_config(const cJSON *own, const cJSON *defaults, cJSON *view)
{
	cJSON *config = cli_view_add_struct(view, "Config");

	cli_view_set_defaults(config, defaults);
	if (defaults)
		fcvm_definition_merge_health_check(own, config);
	else
		fcvm_json_set(config, "Cmd", template_strings(fcvm_json_get(own, "command")));
	copy_text(config, "Hostname", own, "hostname");
	copy_text(config, "Image", own, "image");
	copy_text(config, "User", own, "user");
	copy_text(config, "WorkingDir", own, "workdir");
	copy_flag(config, "Tty", own, "tty");
	copy_flag(config, "OpenStdin", own, "interactive");
	cli_view_copy(config, "Labels", fcvm_json_get(own, "labels"));
	cli_view_copy(config, "StopTimeout", fcvm_json_get(own, "stop_timeout"));
	cli_view_copy(config, "StopSignal", fcvm_json_get(own, "stop_signal"));
	ports_add_exposed(own, fcvm_json_get(config, "ExposedPorts"), cJSON_CreateObject);
}

static const char *network_name(const cJSON *config)
{
	const char *name = fcvm_json_text(fcvm_json_get(config, "network"), "name");

	return *name ? name : fcvm_json_text(config, "network_mode");
}

static void add_restart_policy(const cJSON *record, cJSON *host)
{
	const char *text = fcvm_json_text(fcvm_json_get(record, "config"), "restart");
	FCVM_AUTO_FREE char *name = strndup(text, strcspn(text, ":"));
	cJSON *policy = cli_view_add_struct(host, "RestartPolicy");

	fcvm_json_set_text(policy, "Name", *text ? name : "no");
	fcvm_json_set_number(policy, "MaximumRetryCount",
			     fcvm_restart_policy_of(record).max_restarts);
}

static void add_host_config(const cJSON *record, cJSON *view)
{
	static const struct alias flags[] = {
		{ "AutoRemove", "auto_remove" },
		{ "Privileged", "privileged" },
		{ "Init", "init" },
		{ "ReadonlyRootfs", "read_only" },
	};
	static const struct alias lists[] = {
		{ "Dns", "dns" },
		{ "DnsSearch", "dns_search" },
		{ "DnsOptions", "dns_options" },
		{ "ExtraHosts", "extra_hosts" },
		{ "CapAdd", "cap_add" },
		{ "CapDrop", "cap_drop" },
		{ "GroupAdd", "group_add" },
	};
	const cJSON *config = fcvm_json_get(record, "config");
	cJSON *host = cli_view_add_struct(view, "HostConfig");

	for (size_t i = 0; i < FCVM_COUNT(flags); i++)
		copy_flag(host, flags[i].name, config, flags[i].key);
	for (size_t i = 0; i < FCVM_COUNT(lists); i++)
		fcvm_json_set(host, lists[i].name,
			      template_strings(fcvm_json_get(config, lists[i].key)));
	fcvm_json_set_text(host, "NetworkMode", network_name(config));
	fcvm_json_set_number(host, "Memory", fcvm_json_number(config, "memory_mib") << 20);
	fcvm_json_set_number(host, "NanoCpus",
			     fcvm_json_number(config, "nano_cpus")
				     ?: fcvm_json_number(config, "vcpu") * 1000000000);
	fcvm_json_set_number(host, "ShmSize",
			     fcvm_json_number(config, "shm_bytes") ?: USUAL_SHM_BYTES);
	cli_view_copy(host, "PidsLimit", fcvm_json_get(config, "pids_limit"));
	ports_add_bindings(fcvm_json_get(config, "port_mappings"),
			   cJSON_AddObjectToObject(host, "PortBindings"));
	add_restart_policy(record, host);
}

static cJSON *describe_mount(const cJSON *own)
{
	bool is_named = member_is(own, "type", "volume");
	cJSON *mount = template_as_struct(cJSON_CreateObject());
	FCVM_AUTO_JSON cJSON *volume = NULL;
	const struct fcvm_store *store;
	struct fcvm_error ignored;

	if (is_named && !fcvm_json_flag(own, "copy") && open_store(&store, &ignored) == 0)
		fcvm_volume_describe(store, fcvm_json_text(own, "source"), &volume, &ignored);
	fcvm_json_set_text(mount, "Type",
			   member_is(own, "type", "anonymous") ? "volume"
							       : fcvm_json_text(own, "type"));
	fcvm_json_set_text(mount, "Name", is_named ? fcvm_json_text(own, "source") : "");
	copy_text(mount, "Source", volume ?: own, is_named ? "mountpoint" : "source");
	copy_text(mount, "Destination", own, "target");
	copy_text(mount, "Driver", own, "driver");
	fcvm_json_set_text(mount, "Mode", fcvm_json_flag(own, "read_only") ? "ro" : "");
	fcvm_json_set_flag(mount, "RW", !fcvm_json_flag(own, "read_only"));
	return mount;
}

/* It prints as in `docker ps`: the names and sources, with commas between. */
static void add_mounts(const cJSON *config, cJSON *view)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	cJSON *mounts = cJSON_AddArrayToObject(view, "Mounts");
	const cJSON *mount;

	cJSON_ArrayForEach(mount, fcvm_json_get(config, "mounts")) {
		const char *source = fcvm_json_text(mount, "source");

		fcvm_json_append(mounts, describe_mount(mount));
		fcvm_buffer_printf(&text, "%s%s",
				   *source ? source : fcvm_json_text(mount, "target"),
				   mount->next ? "," : "");
	}
	template_with_text(mounts, fcvm_buffer_text(&text));
}

/* Outside a named network, the address is the one by which the host reaches published ports. */
static void set_address(const cJSON *record, cJSON *endpoint)
{
	const cJSON *details = fcvm_json_get(fcvm_json_get(record, "config"), "network");
	bool is_member = *fcvm_json_text(details, "name");
	struct fcvm_address subnet = { .prefix_length = 32 };
	struct fcvm_error ignored;

	if (!fcvm_vm_record_is_active(record))
		details = NULL;
	const char *address = fcvm_json_text(details, is_member ? "address" : "host_ip");

	if (details && is_member)
		fcvm_network_parse(fcvm_json_text(details, "subnet"), &subnet, &ignored);
	fcvm_json_set_text(endpoint, "IPAddress", address);
	fcvm_json_set_number(endpoint, "IPPrefixLen", *address ? subnet.prefix_length : 0);
}

static void add_network_settings(const cJSON *record, cJSON *view)
{
	const cJSON *config = fcvm_json_get(record, "config");
	cJSON *settings = cli_view_add_struct(view, "NetworkSettings");
	cJSON *ports = cJSON_AddObjectToObject(settings, "Ports");
	cJSON *endpoint = cli_view_add_struct(cJSON_AddObjectToObject(settings, "Networks"),
					      network_name(config));

	ports_add_bindings(fcvm_vm_record_ports(record), ports);
	if (fcvm_vm_record_is_active(record))
		ports_add_exposed(config, ports, cJSON_CreateNull);
	set_address(record, settings);
	set_address(record, endpoint);
	copy_text(endpoint, "NetworkID", fcvm_json_get(config, "network"), "id");
	fcvm_json_set(endpoint, "Aliases",
		      template_strings(fcvm_json_get(config, "network_aliases")));
}

static void add_command(const cJSON *command, cJSON *view)
{
	FCVM_AUTO_JSON cJSON *arguments = cJSON_Duplicate(command, true);

	cli_view_copy(view, "Command", command);
	fcvm_json_set_text(view, "Path",
			   cJSON_GetStringValue(cJSON_GetArrayItem(command, 0)) ?: "");
	cJSON_DeleteItemFromArray(arguments, 0);
	fcvm_json_set(view, "Args", template_strings(arguments));
}

static void add_members(const cJSON *record, const cJSON *defaults, cJSON *view)
{
	static const struct alias texts[] = {
		{ "ID", "vm_id" },   { "Id", "vm_id" },		  { "Name", "name" },
		{ "Names", "name" }, { "Created", "created_at" }, { "CreatedAt", "created_at" },
	};
	const cJSON *config = fcvm_json_get(record, "config");
	FCVM_AUTO_BUFFER struct fcvm_buffer ports = { 0 };
	char status[64];

	for (size_t i = 0; i < FCVM_COUNT(texts); i++)
		copy_text(view, texts[i].name, record, texts[i].key);
	copy_text(view, "Image", config, "image");
	cli_view_copy(view, "Labels", fcvm_json_get(config, "labels"));
	fcvm_json_set_text(view, "Networks", network_name(config));
	fcvm_json_set_text(view, "Platform", "linux");
	fcvm_json_set_number(view, "RestartCount", fcvm_json_number(record, "restart_count"));
	fcvm_json_set_text(view, "Status", view_status(record, status));
	fcvm_json_set_text(view, "RunningFor",
			   fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	ports_summarize(record, &ports);
	fcvm_json_set_text(view, "Ports", fcvm_buffer_text(&ports));
	add_command(fcvm_json_get(config, "command"), view);
	add_state(record, view);
	add_config(config, defaults, view);
	add_host_config(record, view);
	add_mounts(config, view);
	add_network_settings(record, view);
}

void view_vm(const cJSON *record, cJSON *view)
{
	add_members(record, NULL, view);
}

void view_vm_with_short_id(const cJSON *record, cJSON *view)
{
	char id[FCVM_SHORT_ID_LENGTH + 1];

	view_vm(record, view);
	snprintf(id, sizeof(id), "%s", fcvm_json_text(record, "vm_id"));
	fcvm_json_set_text(view, "ID", id);
}

void view_vm_with_definition(const cJSON *record, cJSON *view)
{
	FCVM_AUTO_JSON cJSON *definition = NULL;
	const struct fcvm_store *store;
	struct fcvm_error ignored;
	FCVM_AUTO_CLOSE int fd = open_store(&store, &ignored)
					 ?: fcvm_store_open_object(store, FCVM_STORE_VMS,
								   fcvm_json_text(record, "name"));

	if (fd >= 0)
		fcvm_record_load(fd, FCVM_DEFINITION, FCVM_DEFINITION_FORMAT, &definition,
				 &ignored);
	add_members(record, fcvm_json_get(fcvm_json_get(definition, "oci"), "config"), view);
}
