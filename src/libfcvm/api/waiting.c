/* The operations that are done when a VM has ended. */
#include "api/op.h"
#include "api/vm.h"
#include "ops/ending.h"

struct waiting {
	struct fcvm_op op;
	const struct fcvm_vm *vm;
	struct fcvm_ending ending;
	bool is_own;
};

static int take_own_runners_record(struct waiting *waiting)
{
	FCVM_AUTO_JSON cJSON *record = NULL;
	struct fcvm_error *err = &waiting->op.error;

	int r = fcvm_vm_read_record(waiting->vm, &record, err);
	if (r == -ENOENT)
		return fcvm_fail(err, -EIO, "its runner was killed");
	return r ?: fcvm_op_conclude(&waiting->op, fcvm_vm_record_exit(record));
}

static int go_on(struct waiting *waiting)
{
	int fd = fcvm_ending_fd(&waiting->ending);

	return fd >= 0 ? fcvm_op_await(&waiting->op, fd)
		       : fcvm_op_conclude(&waiting->op, waiting->ending.exit);
}

static int step(struct fcvm_op *op)
{
	struct waiting *waiting = (struct waiting *)op;

	if (waiting->is_own)
		return take_own_runners_record(waiting);
	return fcvm_ending_step(&waiting->ending, &op->error) ?: go_on(waiting);
}

static void release(struct fcvm_op *op)
{
	fcvm_ending_close(&((struct waiting *)op)->ending);
}

static int ask(struct waiting *waiting, struct fcvm_end_request request)
{
	const struct fcvm_vm *vm = waiting->vm;
	bool is_own = waiting->is_own = fcvm_vm_has_runner(vm);
	int r = 0;

	if (!is_own || request.type != FCVM_FRAME_WAIT)
		r = fcvm_ending_begin(&waiting->ending, &vm->host->store, &vm->dir, request,
				      &waiting->op.error);
	/* A runner of our own ends only once the workload's output is written, so that is waited
	 * for. */
	if (is_own && (r == 0 || r == -ENOENT))
		return fcvm_op_await(&waiting->op, vm->runner.process.pidfd);
	return r ?: go_on(waiting);
}

static struct fcvm_op *begin(const struct fcvm_vm *vm, struct fcvm_end_request request)
{
	static const struct fcvm_op_kind kind = { sizeof(struct waiting), step, release };
	struct waiting *waiting = fcvm_op_new(&kind);

	if (!waiting)
		return NULL;
	*waiting = (struct waiting){ waiting->op, vm, FCVM_ENDING_INIT };
	return fcvm_op_begin(&waiting->op, ask(waiting, request));
}

struct fcvm_op *fcvm_vm_wait(struct fcvm_vm *vm)
{
	return begin(vm, (struct fcvm_end_request){ FCVM_FRAME_WAIT, 0, -1 });
}

struct fcvm_op *fcvm_vm_stop(struct fcvm_vm *vm, int grace_ms)
{
	return begin(vm, (struct fcvm_end_request){ FCVM_FRAME_STOP, 0, grace_ms });
}
