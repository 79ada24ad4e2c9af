/* The verbs that only tell: state, list, ps, events, features and check. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "config.h"
#include "config/mounts.h"
#include "core/io.h"
#include "pod.h"
#include "settings.h"
#include "size.h"
#include "snapshot.h"
#include "text/env.h"
#include "usage.h"
#include "vmm/machine.h"
#include "wiring.h"

static const char *format = "table";
static bool is_quiet, wants_stats;

static int check_format(struct fcvm_error *err)
{
	if (strcmp(format, "table") != 0 && strcmp(format, "json") != 0)
		return fcvm_fail(err, -EINVAL, "--format is table or json");
	return 0;
}

static int show_state(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;

	int r = container_open(global_options.root, operands[0], &container, err);
	if (r < 0)
		return r;
	FCVM_AUTO_JSON cJSON *state = container_describe(&container, container_status(&container));

	return cli_print_json(state, err);
}

const struct cli_command state_command = {
	"state", "ID", "Print a container's state.", NULL, 1, 1, show_state,
};

static void add_state_row(const cJSON *state, struct fcvm_list *cells)
{
	fcvm_list_add(cells, fcvm_json_text(state, "id"));
	fcvm_list_printf(cells, "%" PRId64, fcvm_json_number(state, "pid"));
	fcvm_list_add(cells, fcvm_json_text(state, "status"));
	fcvm_list_add(cells, fcvm_json_text(state, "bundle"));
}

static int list(char **operands, struct fcvm_error *err)
{
	static const char *const headings[] = { "ID", "PID", "STATUS", "BUNDLE", NULL };
	const struct cli_listing listing = { strcmp(format, "json") == 0, is_quiet, "id", headings,
					     add_state_row };
	FCVM_AUTO_JSON cJSON *states = cJSON_CreateArray();
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };

	(void)operands;
	fcvm_list_dir(AT_FDCWD, global_options.root, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		AUTO_CONTAINER struct container container = CONTAINER_INIT;

		if (container_open(global_options.root, ids.items[i], &container, err) == 0)
			fcvm_json_append(states, container_describe(&container,
								    container_status(&container)));
	}
	return check_format(err) ?: cli_print_listing(&listing, states, err);
}

static const struct fcvm_option list_options[] = {
	{ "quiet", NULL, "print only their ids", fcvm_as_flag, &is_quiet },
	{ "format", "table|json", "how to print them", fcvm_as_text, &format },
	{ 0 },
};

const struct cli_command list_command = {
	"list", "", "List the containers.", list_options, 0, 0, list,
};

/* An engine looks the ids up on the host, where the guest's would name other processes. */
static int list_processes(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };

	int r = check_format(err)
			?: container_open(global_options.root, operands[0], &container, err);
	if (r < 0)
		return r;
	if (strcmp(format, "json") == 0 && container_status(&container) == STATUS_STOPPED)
		return puts("[]") < 0;
	if (strcmp(format, "json") == 0)
		return printf("[%" PRId64 "]\n", fcvm_json_number(container.record, "pid")) < 0;

	fcvm_list_add(&lines, "PID COMMAND");
	r = container_ask(&container, FCVM_POD_LIST, NULL, &answer, err);
	fcvm_get_texts(fcvm_bytes_of(&answer), FCVM_FIELD_ARGUMENT, &lines);
	for (size_t i = 0; i < lines.count && r == 0; i++)
		cli_print_line(lines.items[i]);
	return r;
}

const struct cli_command ps_command = {
	"ps",
	"ID",
	"List a container's processes in the guest, or as JSON its stand-in.",
	list_options + 1,
	1,
	1,
	list_processes,
};

static int show_stats(char **operands, struct fcvm_error *err)
{
	struct fcvm_usage usage;

	if (!wants_stats)
		return fcvm_fail(err, -EINVAL, "there is only --stats");
	int r = oci_measure(global_options.root, operands[0], &usage, err);
	if (r < 0)
		return r;
	printf("{\"type\":\"stats\",\"id\":\"%s\",\"data\":{"
	       "\"cpu\":{\"usage\":{\"total\":%" PRId64 "}},"
	       "\"memory\":{\"usage\":{\"usage\":%" PRId64 ",\"limit\":%" PRId64 "}},"
	       "\"pids\":{\"current\":%" PRId64 "}}}\n",
	       operands[0], usage.cpu_time_us * 1000, usage.memory_bytes, usage.memory_limit_bytes,
	       usage.tasks);
	return 0;
}

static const struct fcvm_option events_options[] = {
	{ "stats", NULL, "print them once", fcvm_as_flag, &wants_stats },
	{ 0 },
};

const struct cli_command events_command = {
	"events",   "ID", "Print what a container uses, by its guest's word.", events_options, 1, 1,
	show_stats,
};

static int show_features(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *features = cJSON_Parse(
		"{\"ociVersionMin\": \"1.0.0\", \"ociVersionMax\": \"" OCI_VERSION "\","
		" \"hooks\": [\"prestart\", \"createRuntime\", \"startContainer\", \"poststart\", "
		"\"poststop\"],"
		" \"linux\": {"
		"  \"namespaces\": [\"cgroup\", \"ipc\", \"mount\", \"network\", \"pid\", \"uts\"],"
		"  \"cgroup\": {\"v1\": true, \"v2\": true, \"systemd\": true, \"systemdUser\": "
		"true},"
		"  \"seccomp\": {\"enabled\": true},"
		"  \"apparmor\": {\"enabled\": false}, \"selinux\": {\"enabled\": false},"
		"  \"mountExtensions\": {\"idmap\": {\"enabled\": false}}},"
		" \"annotations\": {\"fcvm.version\": \"" FCVM_VERSION "\"}}");
	FCVM_AUTO_LIST struct fcvm_list options = { 0 };

	(void)operands;
	mount_list_options(&options);
	fcvm_json_set_strings(features, "mountOptions", &options);
	return cli_print_json(features, err);
}

const struct cli_command features_command = {
	"features",    "", "Print what of the specification this runtime has.", NULL, 0, 0,
	show_features,
};

static int check(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	struct fcvm_machine machine = { 0 };
	struct size size = { 0 };

	(void)operands;
	int r = settings_load(err) ?: fcvm_store_open(&store, err);
	if (r == 0)
		r = pod_check_host(&store, err) ?: size_parse(NULL, NULL, &size, err);
	if (r == 0)
		r = fcvm_machine_choose(&store, NULL, fcvm_getenv("FCVM_VMM"), NULL, &machine, err);
	return r ?: snapshot_check_setting(err) ?: wiring_check(err) ?: puts(store.path) < 0;
}

const struct cli_command check_command = {
	"check", "",	"Say why no container can start here, or print the store's path.", NULL, 0,
	0,	 check,
};
