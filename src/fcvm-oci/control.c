/* The verbs that change a container which exists: start, kill, pause, resume and update. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>

#include "adoption.h"
#include "cgroup.h"
#include "cli/task.h"
#include "commands.h"
#include "hooks.h"
#include "pod.h"
#include "wiring.h"

static bool is_for_all;
static const char *resources_path = "-";

/* Engines take "container not running" for a container that has merely ended first. */
static int open_in_status(const char *id, enum status wanted, struct container *container,
			  struct fcvm_error *err)
{
	int r = container_open(global_options.root, id, container, err);
	if (r < 0)
		return r;
	enum status status = container_status(container);

	if (status == wanted)
		return 0;
	return fcvm_fail(err, -EINVAL, "container not %s: %s is %s", status_name(wanted), id,
			 status_name(status));
}

/* In a process of its own, since a user may have no way back from the container's namespace. */
static int connect_network(void *object, struct fcvm_error *err)
{
	const struct container *container = object;
	FCVM_AUTO_CLOSE int stand_in = container_open_stand_in(container);
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	if (setns(stand_in, CLONE_NEWNET) < 0)
		return fcvm_fail_errno(err, "enter the container's network namespace");
	int r = wiring_connect(&fields, err);

	return r < 0 || fields.length == 0
		       ? r
		       : container_ask(container, FCVM_POD_CONNECT, &fields, NULL, err);
}

/* A workload that has not been told of its cloning must not go on serving. */
static int finish_restoring(const struct container *container, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct fcvm_error ignored;

	int r = hooks_run_inside(container, ADOPTION_HOOK, STATUS_RUNNING, err);
	if (r == 0)
		return 0;
	fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, SIGKILL);
	container_ask(container, FCVM_POD_SIGNAL, &fields, NULL, &ignored);
	return r;
}

/* Docker gives the namespace its interfaces only after create. */
static int start(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	struct fcvm_error failure;

	int r = open_in_status(operands[0], STATUS_CREATED, &container, err);
	if (r == 0 && pod_is_owned_by(&container))
		r = cli_task_run(connect_network, &container, err);
	if (r == 0)
		r = hooks_run_inside(&container, "startContainer", STATUS_CREATED, err)
			    ?: container_set_mark(&container, CONTAINER_STARTED, true, err);
	if (r == 0 && (r = container_ask(&container, FCVM_POD_RELEASE, NULL, NULL, err)) < 0)
		container_set_mark(&container, CONTAINER_STARTED, false, &failure);
	if (r == 0)
		r = finish_restoring(&container, err);
	if (r == 0 && hooks_run(&container, "poststart", STATUS_RUNNING, &failure) < 0)
		warn(&failure);
	return r;
}

const struct cli_command start_command = {
	"start", "ID", "Run the command of a container that is created.", NULL, 1, 1, start,
};

static int send_signal(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	int64_t number = SIGTERM;

	int r = operands[1] && strcmp(operands[1], "0") != 0
			? fcvm_parse_signal(operands[1], &number, err)
			: 0;
	if (r == 0)
		r = container_open(global_options.root, operands[0], &container, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int stand_in = container_open_stand_in(&container);

	if (stand_in < 0)
		return is_for_all
			       ? 0
			       : fcvm_fail(err, -ESRCH, "container not running: %s", container.id);
	if (operands[1] && strcmp(operands[1], "0") == 0)
		return 0;
	fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, (uint64_t)number);
	r = container_ask(&container, is_for_all ? FCVM_POD_SIGNAL_ALL : FCVM_POD_SIGNAL, &fields,
			  NULL, err);
	/* A guest that does not answer must not keep its container alive. */
	if (r < 0 && r != -ESRCH && number == SIGKILL)
		return pidfd_send_signal(stand_in, SIGKILL, NULL, 0) < 0 ? r : 0;
	/* The stand-in is still there, and is about to end. */
	return r == -ESRCH ? 0 : r;
}

static const struct fcvm_option kill_options[] = {
	{ "all", NULL, "signal all of its processes", fcvm_as_flag, &is_for_all },
	{ 0 },
};

const struct cli_command kill_command = {
	"kill",
	"ID [SIGNAL]",
	"Signal a container's first process (default: TERM).",
	kill_options,
	1,
	2,
	send_signal,
};

static int pause_container(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	int r = open_in_status(operands[0], STATUS_RUNNING, &container, err)
			?: container_ask(&container, FCVM_POD_PAUSE, NULL, NULL, err);

	return r ?: container_set_mark(&container, CONTAINER_PAUSED, true, err);
}

const struct cli_command pause_command = {
	"pause", "ID", "Freeze a container's processes.", NULL, 1, 1, pause_container,
};

static int resume(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	int r = open_in_status(operands[0], STATUS_PAUSED, &container, err)
			?: container_ask(&container, FCVM_POD_UNPAUSE, NULL, NULL, err);

	return r ?: container_set_mark(&container, CONTAINER_PAUSED, false, err);
}

const struct cli_command resume_command = {
	"resume", "ID", "Let them run again.", NULL, 1, 1, resume,
};

static int update(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	FCVM_AUTO_LIST struct fcvm_list settings = { 0 }, cgroups = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	FCVM_AUTO_JSON cJSON *json = NULL;
	struct reader reader = { err, reader_load(AT_FDCWD, resources_path, &json, err) };
	struct resources resources = { 0 };

	resources_read(&reader, json, &resources, &settings);
	fcvm_put_texts(&fields, FCVM_FIELD_CGROUP_SETTING, &settings);

	int r = reader.result ?: container_open(global_options.root, operands[0], &container, err);
	if (r == 0)
		r = pod_check_update(&container, &resources, err)
			    ?: container_ask(&container, FCVM_POD_UPDATE, &fields, NULL, err);
	if (r < 0 || !pod_is_owned_by(&container))
		return r;
	fcvm_json_strings(container.record, "cgroups", &cgroups);
	return cgroup_place(&cgroups, &resources, err);
}

static const struct fcvm_option update_options[] = {
	{ "resources", "FILE", "the new limits, as in config.json (default: standard input)",
	  fcvm_as_text, &resources_path },
	{ 0 },
};

const struct cli_command update_command = {
	"update",	"ID", "Change a container's limits, within the size of its VM.",
	update_options, 1,    1,
	update,
};
