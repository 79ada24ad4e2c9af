/* Forking a VM: having its runner make a point, and holding that while the forks start. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/output.h"
#include "cli/process.h"
#include "cli/report.h"
#include "commands.h"
#include "core/io.h"
#include "ops/batch.h"
#include "ops/point.h"
#include "text/secret.h"

static const char *vm_name;
static int64_t runner_pid, count = 1;
static bool as_json, attaches;
static struct fcvm_mounts redirected;

static int make_point(const struct fcvm_store *store, struct fcvm_point *point,
		      struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(vm_name, runner_pid, &vm, err)
			?: fcvm_point_request(store, &vm, &redirected, point, err);

	return r ?: fcvm_point_receive(point, err);
}

static void warn_of_fallback(const cJSON *record)
{
	const char *reason = fcvm_json_text(fcvm_json_get(record, "fork"), "fallback_reason");

	if (*reason && !as_json)
		cli_report("warning: the fork copied what VM %s has changed, because %s",
			   fcvm_json_text(record, "source"), reason);
}

/* It is nobody's child, and no signal that is meant for the fork ends it. */
static _Noreturn void hold_until_ready(struct fcvm_point *point, int ready)
{
	char byte;

	if (setsid() >= 0 && fork() == 0) {
		cli_close_streams();
		fcvm_close_strays(
			(int[]){ point->stage.store->fd, point->stage.fd, point->hold, ready }, 4);
		while (read(ready, &byte, 1) > 0 && byte != '\n')
			;
		fcvm_point_close(point);
	}
	_exit(EXIT_SUCCESS);
}

static int become_fork(struct fcvm_point *point, char **command, struct fcvm_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	pid_t holder = fork();

	if (holder == 0)
		hold_until_ready(point, ends[0]);
	if (holder < 0)
		return fcvm_fail_errno(err, "hold the fork point");
	TEMP_FAILURE_RETRY(waitpid(holder, NULL, 0));
	fcvm_chain_become(command, point->snapshot.fd, ends[1], err);
	cli_report("%s", err->message);
	/* The store's descriptor may have been replaced, so the holder clears up. */
	_exit(FCVM_EXIT_FAILURE);
}

/* One that has ended and removed itself already is still a fork that was made. */
static cJSON *describe(const cJSON *records, const char *id)
{
	const cJSON *record = fcvm_vm_record_find(records, id);

	if (record)
		return cJSON_Duplicate(record, true);
	cJSON *gone = cJSON_CreateObject();

	fcvm_json_set_text(gone, "vm_id", id);
	fcvm_vm_record_set_status(gone, FCVM_VM_EXITED);
	return gone;
}

/* Appends their records to `children`. If one fails and says why, it returns that one's status. */
static int start_forks(const struct fcvm_store *store, char **command, int point_fd,
		       cJSON *children, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_CLEANUP(fcvm_batch_close) struct fcvm_batch batch = { 0 };
	FCVM_AUTO_JSON cJSON *records = NULL;

	for (; *command; command++)
		fcvm_list_add(&argv, *command);
	int r = fcvm_batch_begin(&batch, store, (struct fcvm_chain){ &argv, environ, point_fd },
				 (size_t)count, err);

	while (r == 0 && fcvm_batch_fd(&batch) >= 0)
		r = fcvm_batch_step(&batch, err);
	for (size_t i = 0; i < batch.messages.count; i++)
		dprintf(STDERR_FILENO, "%s\n", batch.messages.items[i]);
	if (batch.status != 0 && batch.messages.count > 0)
		return batch.status;
	r = r ?: fcvm_vmdir_list(store, &records, err);
	if (r < 0)
		return r;
	fcvm_batch_commit(&batch);
	for (size_t i = 0; i < batch.count; i++)
		fcvm_json_append(children, describe(records, batch.runners[i].id));
	return 0;
}

static int print_outcome(const cJSON *record, cJSON *children, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *outcome = cJSON_Duplicate(fcvm_json_get(record, "fork"), true);
	const cJSON *child;

	if (as_json) {
		fcvm_json_set_number(outcome, "pause_us", fcvm_json_number(record, "pause_us"));
		fcvm_json_set(outcome, "children", cJSON_Duplicate(children, true));
		return cli_print_json(outcome, err);
	}
	cJSON_ArrayForEach(child, children)
		cli_print_line(fcvm_json_text(child, "vm_id"));
	return 0;
}

/* Each fork reads them, and has neither our input nor our descriptors. */
static int hold_secret_files(char **command, struct fcvm_list *held, struct fcvm_error *err)
{
	for (; *command && strcmp(*command, "--") != 0; command++) {
		if (strcmp(*command, "--secret-file") != 0 || !command[1])
			continue;
		int r = fcvm_secret_hold_file(*++command, held, err);
		if (r < 0)
			return r;
		*command = held->items[held->count - 1];
	}
	return 0;
}

static int fork_vm(char **command, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_point_close) struct fcvm_point point = FCVM_POINT_INIT;
	FCVM_AUTO_JSON cJSON *children = cJSON_CreateArray();
	FCVM_AUTO_LIST struct fcvm_list secret_files = { 0 };
	const struct fcvm_store *store;

	if (attaches && (count != 1 || as_json))
		return fcvm_fail(err, -EINVAL,
				 "a fork in the foreground is one VM, and prints no JSON");
	int r = open_store(&store, err) ?: hold_secret_files(command, &secret_files, err);
	if (r == 0)
		r = make_point(store, &point, err);
	if (r < 0)
		return r;
	warn_of_fallback(point.snapshot.record);
	if (attaches)
		return become_fork(&point, command, err);
	return start_forks(store, command, point.snapshot.fd, children, err)
		       ?: print_outcome(point.snapshot.record, children, err);
}

static const struct fcvm_option options[] = {
	{ "name", "VM", "the parent, by name or id", fcvm_as_text, &vm_name },
	{ "pid", "PID", "the parent, by its runner's process id", fcvm_as_number, &runner_pid, 1,
	  INT_MAX },
	{ "count", "COUNT", "how many forks (default: 1)", fcvm_as_number, &count, 1,
	  FCVM_MAX_FORKS },
	{ "json", NULL, "print the method, the pause and the forks' records", fcvm_as_flag,
	  &as_json },
	{ "volume", "HOST:GUEST[:OPTIONS]", "take no copy of GUEST, which PROGRAM points elsewhere",
	  fcvm_as_mount, &redirected, FCVM_MOUNT_BIND },
	{ "map", "LIST", "the same for several", fcvm_as_mounts, &redirected, FCVM_MOUNT_BIND },
	{ "attach", NULL, "become PROGRAM, for one fork in the foreground", fcvm_as_flag,
	  &attaches },
	{ 0 },
};

const struct cli_command fork_command = {
	"fork",
	"PROGRAM [ARGUMENT...]",
	"Fork a running VM. PROGRAM starts each fork from descriptor 3, and reports on 4.",
	options,
	1,
	CLI_ANY_NUMBER,
	fork_vm,
};
