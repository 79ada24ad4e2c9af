#include "hooks.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>

#include "config/process.h"
#include "core/clock.h"
#include "core/io.h"
#include "ops/subprocess.h"

#define SHOWN_OUTPUT 500

struct hook {
	const struct container *container;
	const char *path;
	struct fcvm_list argv, env;
	int64_t timeout_ms; /* or 0 */
	int input, output;
};

/* Returns its exit status. */
typedef int hook_runner(const struct hook *hook, struct fcvm_error *err);

static void close_hook(struct hook *hook)
{
	fcvm_list_free(&hook->argv);
	fcvm_list_free(&hook->env);
	fcvm_close(&hook->input);
	fcvm_close(&hook->output);
}

static int open_hook(const cJSON *json, enum status status, struct hook *hook,
		     struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *state = container_describe(hook->container, status);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(state);

	hook->path = fcvm_json_text(json, "path");
	hook->timeout_ms = 1000 * fcvm_json_number(json, "timeout");
	fcvm_json_strings(json, "args", &hook->argv);
	fcvm_json_strings(json, "env", &hook->env);
	if (hook->argv.count == 0)
		fcvm_list_add(&hook->argv, hook->path);
	if (!text || hook->argv.failed || hook->env.failed)
		return fcvm_fail_memory(err);

	hook->input = memfd_create("state", MFD_CLOEXEC);
	hook->output = memfd_create("output", MFD_CLOEXEC);
	if (hook->output < 0 || fcvm_pwrite_all(hook->input, text, strlen(text), 0) < 0)
		return fcvm_fail_errno(err, "make its streams");
	return 0;
}

/* Its first argument need not be its path, as fcvm_subprocess_start() would have it. */
static int run_on_host(const struct hook *hook, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_subprocess_close) struct fcvm_subprocess child = FCVM_SUBPROCESS_INIT;
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, fd ? hook->output : hook->input, fd);
	int r = -posix_spawn(&pid, hook->path, &actions, NULL, hook->argv.items,
			     hook->env.items ?: environ);

	posix_spawn_file_actions_destroy(&actions);
	if (r < 0 || (child.pidfd = pidfd_open(pid, 0)) < 0)
		return fcvm_fail_code(err, r ?: fcvm_errno(), "start it");
	if (fcvm_wait_fd(child.pidfd, POLLIN,
			 hook->timeout_ms ? fcvm_now_ms() + hook->timeout_ms : FCVM_NEVER) < 0)
		return fcvm_fail(err, -ETIMEDOUT, "it did not end within %g s",
				 (double)hook->timeout_ms / 1000);
	r = fcvm_subprocess_reap(&child);
	return r < 0 ? fcvm_fail_code(err, r, "wait for it") : r;
}

/* It has the rights of the container's process, and its path for a first argument. */
static int run_in_guest(const struct hook *hook, struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct process process = { 0 };
	struct reader reader = { err };
	struct fcvm_exit exit;

	process_read(&reader, fcvm_json_get(hook->container->record, "process"), &process);
	fcvm_list_free(&process.order.argv);
	fcvm_list_add(&process.order.argv, hook->path);
	for (size_t i = 1; i < hook->argv.count; i++)
		fcvm_list_add(&process.order.argv, hook->argv.items[i]);
	fcvm_list_free(&process.order.env);
	fcvm_list_extend(&process.order.env, &hook->env);
	process.order.flags &= ~(uint64_t)FCVM_PROCESS_TERMINAL;
	process.order.timeout_ms = hook->timeout_ms;

	int r = reader.result ?: process_encode(&process, hook->container->id, &fields, err);

	fcvm_process_free(&process.order);
	if (r == 0)
		r = container_connect(hook->container, &control, err)
			    ?: fcvm_control_start_in_pod(
				       &control, &fields,
				       (int[]){ hook->input, hook->output, hook->output }, err);
	if (r == 0)
		r = fcvm_control_await_exit(&control, &exit, err);
	return r ?: exit.status;
}

static int run_all(const struct container *container, const char *point, enum status status,
		   hook_runner *run, struct fcvm_error *err)
{
	const cJSON *list = fcvm_json_get(fcvm_json_get(container->record, "hooks"), point), *json;

	cJSON_ArrayForEach(json, list) {
		FCVM_CLEANUP(close_hook)
		struct hook hook = { container, .input = -1, .output = -1 };
		FCVM_AUTO_BUFFER struct fcvm_buffer output = { 0 };
		int r = open_hook(json, status, &hook, err) ?: run(&hook, err);

		if (r > 0)
			r = fcvm_fail(err, -EIO, "it ended with status %d: %.*s", r, SHOWN_OUTPUT,
				      fcvm_read_memory_file(hook.output, &output));
		if (r < 0)
			return fcvm_fail_within(err, r, "the %s hook %.300s", point, hook.path);
	}
	return 0;
}

int hooks_run(const struct container *container, const char *point, enum status status,
	      struct fcvm_error *err)
{
	return run_all(container, point, status, run_on_host, err);
}

int hooks_run_inside(const struct container *container, const char *point, enum status status,
		     struct fcvm_error *err)
{
	return run_all(container, point, status, run_in_guest, err);
}
