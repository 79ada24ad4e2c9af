/* The operations that are one request to a VM's runner. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "api/op.h"
#include "api/vm.h"
#include "control/control.h"
#include "core/channel.h"
#include "spec/options.h"
#include "spec/process.h"
#include "store/restart.h"

struct request {
	struct fcvm_op op;
	const struct fcvm_vm *vm;
	struct fcvm_control control;
};

static int take_answer(struct fcvm_op *op)
{
	struct fcvm_exit exit;

	return fcvm_control_await_exit(&((struct request *)op)->control, &exit, &op->error)
		       ?: fcvm_op_conclude(op, exit);
}

static void release(struct fcvm_op *op)
{
	fcvm_control_close(&((struct request *)op)->control);
}

static const struct fcvm_op_kind execution = { sizeof(struct request), take_answer, release };
static const struct fcvm_op_kind plain = { sizeof(struct request), take_answer, release };

static struct request *new_request(const struct fcvm_op_kind *kind, const struct fcvm_vm *vm)
{
	struct request *request = fcvm_op_new(kind);

	if (request)
		*request = (struct request){ request->op, vm, FCVM_CONTROL_INIT };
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

static int describe_command(const struct fcvm_host *host, const char *const *command,
			    const char *const *options, bool has_input,
			    struct fcvm_process *process, struct fcvm_error *err)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	int r = 0;

	spec.environment = host->environment.items;
	for (; options && *options && r == 0; options++) {
		const struct fcvm_spec_option *row = fcvm_spec_find(*options, fcvm_is_for_exec);

		r = row ? fcvm_spec_set(&spec, row, fcvm_option_value(*options), err)
			: fcvm_op_refuse_option(*options, err);
	}
	spec.process.is_interactive |= has_input;
	/* So that cancelling ends it. */
	if (!spec.launch.is_detached)
		process->flags |= FCVM_PROCESS_DIES_WHOLE;
	return r ?: fcvm_process_for_exec(&spec, command, process, err);
}

/* Fills in `fds`, and returns the descriptor of /dev/null that stands for those not given. */
static int complete_streams(const int *streams, int fds[FCVM_STREAM_COUNT], struct fcvm_error *err)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fds[i] = streams && streams[i] >= 0 ? streams[i] : null;
	return null < 0 ? fcvm_fail_errno(err, "open /dev/null") : null;
}

static int send_command(struct request *request, const char *const *command,
			const char *const *options, const int *streams,
			const struct winsize *terminal)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	struct fcvm_error *err = &request->op.error;
	int fds[FCVM_STREAM_COUNT];
	FCVM_AUTO_CLOSE int null = complete_streams(streams, fds, err);
	struct winsize size;

	if (null < 0)
		return null;
	if (terminal) {
		process.flags = FCVM_PROCESS_TERMINAL;
		size = *terminal;
	}
	if (terminal || ioctl(fds[STDOUT_FILENO], TIOCGWINSZ, &size) == 0) {
		process.rows = size.ws_row;
		process.columns = size.ws_col;
	}
	int r = describe_command(request->vm->host, command, options, fds[STDIN_FILENO] != null,
				 &process, err)
			?: connect_for(request);

	return r ?: fcvm_control_exec(&request->control, &process, fds, err);
}

struct fcvm_op *fcvm_vm_exec(struct fcvm_vm *vm, const char *const *command,
			     const char *const *options, const int streams[3])
{
	struct request *request = new_request(&execution, vm);

	return request ? await_answer(request,
				      send_command(request, command, options, streams, NULL))
		       : NULL;
}

struct fcvm_op *fcvm_vm_exec_terminal(struct fcvm_vm *vm, const char *const *command,
				      const char *const *options, int fd, unsigned short rows,
				      unsigned short columns)
{
	struct request *request = new_request(&execution, vm);
	const int streams[] = { fd, fd, fd };

	return request ? await_answer(request, send_command(request, command, options, streams,
							    &(struct winsize){ rows, columns }))
		       : NULL;
}

static int send_streams(struct request *request, const int *streams)
{
	struct fcvm_error *err = &request->op.error;
	int fds[FCVM_STREAM_COUNT];
	FCVM_AUTO_CLOSE int null = complete_streams(streams, fds, err);

	return MIN(null, 0) ?: connect_for(request)
		       ?: fcvm_control_attach(&request->control, fds[STDIN_FILENO] != null, fds, err);
}

struct fcvm_op *fcvm_vm_attach(struct fcvm_vm *vm, const int streams[3])
{
	struct request *request = new_request(&execution, vm);

	return request ? await_answer(request, send_streams(request, streams)) : NULL;
}

static struct fcvm_op *ask(const struct fcvm_vm *vm, enum fcvm_frame_type type)
{
	struct request *request = new_request(&plain, vm);

	if (!request)
		return NULL;
	return await_answer(
		request, connect_for(request)
				 ?: fcvm_control_ask(&request->control, type, &request->op.error));
}

struct fcvm_op *fcvm_vm_pause(struct fcvm_vm *vm)
{
	return ask(vm, FCVM_FRAME_PAUSE);
}

struct fcvm_op *fcvm_vm_unpause(struct fcvm_vm *vm)
{
	return ask(vm, FCVM_FRAME_UNPAUSE);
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
	struct request *request = new_request(&plain, vm);

	if (!request)
		return NULL;
	struct fcvm_error *err = &request->op.error;

	if (number < 1 || number >= _NSIG)
		return await_answer(request, fcvm_fail(err, -EINVAL, "%d is not a signal", number));
	if (number == SIGKILL)
		fcvm_restart_disarm_for_user(vm->dir.fd, vm->dir.record);
	return await_answer(request,
			    connect_for(request)
				    ?: fcvm_control_end(&request->control,
							(struct fcvm_end_request){ FCVM_FRAME_KILL,
										   number, -1 },
							err));
}
