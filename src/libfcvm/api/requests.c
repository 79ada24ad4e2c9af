/* The operations that are one request to a VM's runner. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

#include "api/op.h"
#include "api/options.h"
#include "api/vm.h"
#include "control/control.h"
#include "core/channel.h"
#include "core/clock.h"
#include "core/variables.h"
#include "text/env.h"
#include "text/parse.h"

#define LOCK_INTERVAL_NS (10 * FCVM_NS_PER_MS)

struct request {
	struct fcvm_op op;
	const struct fcvm_vm *vm;
	struct fcvm_control control;
	int answer, timer; /* for the end of another's VM */
};

static int take_answer(struct fcvm_op *op)
{
	struct fcvm_exit exit;

	int r = fcvm_control_await_exit(&((struct request *)op)->control, &exit, &op->error);
	if (r < 0)
		return r;
	op->error = exit.error;
	return exit.status == FCVM_EXIT_FAILURE && exit.error.message[0] ? -EIO : exit.status;
}

static int read_status(struct request *request)
{
	FCVM_AUTO_JSON cJSON *record = NULL;
	struct fcvm_error *err = &request->op.error;

	int r = fcvm_vm_read_record(request->vm, &record, err);
	if (r == -ENOENT && request->vm->runner.pidfd >= 0)
		return fcvm_fail(err, -EIO, "its runner was killed");
	if (r < 0)
		return r;
	int status = (int)fcvm_json_number(record, "exit_code");

	fcvm_error_set(err, "%s", fcvm_json_text(record, "error"));
	return status == FCVM_EXIT_FAILURE && err->message[0] ? -EIO : status;
}

/* No descriptor tells of a lock's end. It is late only while a parent saves its forks' pages. */
static int look_again_soon(struct request *request)
{
	const struct itimerspec soon = { .it_value.tv_nsec = LOCK_INTERVAL_NS };

	if (request->timer < 0)
		request->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (request->timer < 0 || timerfd_settime(request->timer, 0, &soon, NULL) < 0)
		return fcvm_fail_errno(&request->op.error, "wait for the VM's end");
	return fcvm_op_await(&request->op, request->timer);
}

/* A runner that gives no answer has stopped listening, and is on its way to its end. */
static int take_status(struct fcvm_op *op)
{
	struct request *request = (struct request *)op;

	if (request->vm->runner.pidfd >= 0)
		return read_status(request);
	if (request->control.fd >= 0)
		request->answer = take_answer(op);
	fcvm_control_close(&request->control);

	FCVM_AUTO_VMDIR struct fcvm_vmdir dir = FCVM_VMDIR_INIT;
	struct fcvm_error ignored;

	if (fcvm_vmdir_reopen(&request->vm->host->store, &request->vm->dir, &dir, &ignored) == 0 &&
	    dir.alive)
		return look_again_soon(request);
	return request->answer == -ESRCH ? read_status(request) : request->answer;
}

static void release(struct fcvm_op *op)
{
	struct request *request = (struct request *)op;

	fcvm_control_close(&request->control);
	fcvm_close(&request->timer);
}

static const struct fcvm_op_kind execution = { sizeof(struct request), take_answer, release };
static const struct fcvm_op_kind signalling = { sizeof(struct request), take_answer, release };
static const struct fcvm_op_kind ending = { sizeof(struct request), take_status, release };

static struct request *new_request(const struct fcvm_op_kind *kind, const struct fcvm_vm *vm)
{
	struct request *request = fcvm_op_new(kind);

	if (request)
		*request = (struct request){ request->op, vm, FCVM_CONTROL_INIT, -ESRCH, -1 };
	return request;
}

static int connect_for(struct request *request)
{
	return fcvm_control_open(&request->vm->dir, &request->control, &request->op.error);
}

static struct fcvm_op *await_answer(struct request *request, int outcome)
{
	return fcvm_op_begin(&request->op,
			     outcome ?: fcvm_op_await(&request->op, request->control.fd));
}

/* A bare name has the value that it had when the host was made, as for a run. */
static int take_variable(const struct fcvm_host *host, const char *text, struct fcvm_list *env,
			 struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list one = { 0 };

	if (!*text || strchr(text, '='))
		return fcvm_env_parse_one(text, env, err);
	const char *value = fcvm_env_get(&host->environment, text);

	if (value)
		fcvm_env_default(&one, text, value);
	fcvm_env_merge(env, &one);
	return env->failed ? fcvm_fail_memory(err) : 0;
}

static int take_option(const struct fcvm_host *host, const char *option,
		       struct fcvm_process *process, struct fcvm_error *err)
{
	const char *value;

	if ((value = fcvm_option_value(option, "env")))
		return take_variable(host, value, &process->env, err);
	if ((value = fcvm_option_value(option, "user")))
		return fcvm_process_set_user(process, value, err);
	if ((value = fcvm_option_value(option, "workdir")))
		return fcvm_process_set_directory(process, value, err);
	if ((value = fcvm_option_value(option, "timeout")))
		return fcvm_parse_duration_ms(value, &process->timeout_ms, err);
	if (strcmp(option, "tty") == 0)
		process->flags |= FCVM_PROCESS_TERMINAL;
	else if (strcmp(option, "vm") == 0)
		process->flags |= FCVM_PROCESS_IN_VM;
	else
		return fcvm_option_refuse(option, err);
	return 0;
}

static int send_command(struct request *request, const char *const *command,
			const char *const *options, const int *streams)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_DIES_WHOLE };
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct fcvm_error *err = &request->op.error;
	struct winsize size;
	int fds[FCVM_STREAM_COUNT], r = 0;

	if (null < 0)
		return fcvm_fail_errno(err, "open /dev/null");
	if (!command || !*command)
		return fcvm_fail(err, -EINVAL, "expected a command");
	for (; *command; command++)
		fcvm_list_add(&process.argv, *command);
	for (; options && *options && r == 0; options++)
		r = take_option(request->vm->host, *options, &process, err);
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fds[i] = streams && streams[i] >= 0 ? streams[i] : null;
	if (fds[STDIN_FILENO] != null)
		process.flags |= FCVM_PROCESS_STDIN;
	if (ioctl(fds[STDOUT_FILENO], TIOCGWINSZ, &size) == 0) {
		process.rows = size.ws_row;
		process.columns = size.ws_col;
	}
	return r ?: connect_for(request) ?: fcvm_control_exec(&request->control, &process, fds, err);
}

struct fcvm_op *fcvm_vm_exec(struct fcvm_vm *vm, const char *const *command,
			     const char *const *options, const int streams[3])
{
	struct request *request = new_request(&execution, vm);

	return request ? await_answer(request, send_command(request, command, options, streams))
		       : NULL;
}

void fcvm_exec_signal(struct fcvm_op *op, int number)
{
	if (op && op->kind == &execution && op->awaited >= 0)
		fcvm_control_signal(&((struct request *)op)->control, number);
}

void fcvm_exec_resize(struct fcvm_op *op, unsigned short rows, unsigned short columns)
{
	if (op && op->kind == &execution && op->awaited >= 0)
		fcvm_control_resize(&((struct request *)op)->control, rows, columns);
}

struct fcvm_op *fcvm_vm_signal(struct fcvm_vm *vm, int number)
{
	struct request *request = new_request(&signalling, vm);

	if (!request)
		return NULL;
	struct fcvm_error *err = &request->op.error;

	if (number < 1 || number >= _NSIG)
		return await_answer(request, fcvm_fail(err, -EINVAL, "%d is not a signal", number));
	return await_answer(request, connect_for(request)
					     ?: fcvm_control_kill(&request->control, number, err));
}

/* A runner of our own ends only once the workload's output is written, so that is waited for. */
static struct fcvm_op *await_end(struct request *request, int outcome)
{
	struct fcvm_op *op = &request->op;
	int pidfd = request->vm->runner.pidfd;

	if (outcome < 0 && outcome != -ESRCH)
		return fcvm_op_begin(op, outcome);
	if (outcome < 0)
		fcvm_control_close(&request->control);
	if (pidfd >= 0)
		return fcvm_op_begin(op, fcvm_op_await(op, pidfd));
	return outcome == 0 ? await_answer(request, 0) : fcvm_op_begin(op, take_status(op));
}

struct fcvm_op *fcvm_vm_wait(struct fcvm_vm *vm)
{
	struct request *request = new_request(&ending, vm);

	if (!request || vm->runner.pidfd >= 0)
		return request ? await_end(request, 0) : NULL;
	return await_end(request,
			 connect_for(request)
				 ?: fcvm_control_wait(&request->control, &request->op.error));
}

struct fcvm_op *fcvm_vm_stop(struct fcvm_vm *vm, int grace_ms)
{
	struct request *request = new_request(&ending, vm);

	if (!request)
		return NULL;
	return await_end(request, connect_for(request)
					  ?: fcvm_control_stop(&request->control, 0, grace_ms,
							       &request->op.error));
}
