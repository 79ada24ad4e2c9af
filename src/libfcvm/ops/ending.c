#include "ops/ending.h"

#include <poll.h>
#include <sys/timerfd.h>

#include "core/clock.h"
#include "core/io.h"
#include "ops/starting.h"
#include "spec/spec.h"
#include "store/restart.h"

#define LOCK_INTERVAL_NS (10 * FCVM_NS_PER_MS)

/* No descriptor tells of a lock's end. It is late only while a parent saves its forks' pages. */
static int look_again_soon(struct fcvm_ending *ending, struct fcvm_error *err)
{
	const struct itimerspec soon = { .it_value.tv_nsec = LOCK_INTERVAL_NS };

	if (ending->timer < 0)
		ending->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (ending->timer < 0 || timerfd_settime(ending->timer, 0, &soon, NULL) < 0)
		return fcvm_fail_errno(err, "wait for the VM's end");
	return 0;
}

static int ask_runner(struct fcvm_ending *ending, const struct fcvm_vmdir *now,
		      struct fcvm_error *err)
{
	int r = fcvm_control_open(ending->vm, &ending->control, err)
			?: fcvm_control_end(&ending->control, ending->request, err);

	ending->start_count = fcvm_json_number(now->record, "start_count");
	if (r != -ESRCH)
		return r;
	/* A runner that has stopped listening may still be on its way out. */
	fcvm_control_close(&ending->control);
	return look_again_soon(ending, err);
}

static int look(struct fcvm_ending *ending, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_reopen(ending->store, ending->vm, &now, err);
	if (r < 0 && r != -ENOENT)
		return r;
	bool is_same_run = fcvm_json_number(now.record, "start_count") == ending->start_count;

	if (r == 0 && now.alive && !ending->is_answered)
		return ask_runner(ending, &now, err);
	if (r == 0 && (now.alive ? is_same_run : now.is_locked && ending->had_watcher))
		return look_again_soon(ending, err);
	fcvm_close(&ending->timer);
	if (ending->is_answered)
		return 0;
	ending->exit = fcvm_vm_record_exit(now.record);
	return r;
}

int fcvm_ending_begin(struct fcvm_ending *ending, const struct fcvm_store *store,
		      const struct fcvm_vmdir *vm, struct fcvm_end_request request,
		      struct fcvm_error *err)
{
	ending->store = store;
	ending->vm = vm;
	ending->request = request;
	if (request.type != FCVM_FRAME_WAIT)
		ending->had_watcher = request.is_for_shutdown
					      ? fcvm_restart_disarm(vm->fd)
					      : fcvm_restart_disarm_for_user(vm->fd, vm->record);
	return look(ending, err);
}

int fcvm_ending_fd(const struct fcvm_ending *ending)
{
	return ending->control.fd >= 0 ? ending->control.fd : ending->timer;
}

int fcvm_ending_step(struct fcvm_ending *ending, struct fcvm_error *err)
{
	if (ending->control.fd < 0) {
		fcvm_wait_fd(ending->timer, POLLIN, FCVM_NEVER);
		return look(ending, err);
	}
	int r = fcvm_control_await_exit(&ending->control, &ending->exit, err);

	fcvm_control_close(&ending->control);
	ending->is_answered = r == 0;
	return r < 0 && r != -ESRCH ? r : look(ending, err);
}

void fcvm_ending_close(struct fcvm_ending *ending)
{
	fcvm_control_close(&ending->control);
	fcvm_close(&ending->timer);
}

int64_t fcvm_grace_ms(const struct fcvm_vmdir *vm, int64_t given_s)
{
	const cJSON *config = fcvm_json_get(vm->record, "config");

	if (given_s != FCVM_OWN_GRACE)
		return 1000 * given_s;
	if (!cJSON_IsNumber(fcvm_json_get(config, "stop_timeout")))
		return 1000L * FCVM_USUAL_STOP_TIMEOUT_S;
	return 1000 * MAX(-1, MIN(fcvm_json_number(config, "stop_timeout"), INT_MAX));
}

static int see_through(struct fcvm_ending *ending, const struct fcvm_store *store,
		       const struct fcvm_vmdir *vm, struct fcvm_end_request request,
		       struct fcvm_error *err)
{
	int r = fcvm_ending_begin(ending, store, vm, request, err);

	while (r == 0 && fcvm_ending_fd(ending) >= 0)
		r = fcvm_ending_step(ending, err);
	fcvm_ending_close(ending);
	return r;
}

int fcvm_wait_for_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm, int *ret_status,
		     struct fcvm_error *err)
{
	struct fcvm_ending ending = FCVM_ENDING_INIT;

	int r = see_through(&ending, store, vm, (struct fcvm_end_request){ FCVM_FRAME_WAIT, 0, -1 },
			    err);
	if (r < 0)
		return r;
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;

	if (fcvm_vmdir_reopen(store, vm, &now, err) == 0 && !now.alive &&
	    !cJSON_IsNumber(fcvm_json_get(now.record, "exit_code")))
		return fcvm_fail(err, -ESRCH, "VM %s: %s", vm->name,
				 fcvm_vm_record_exit(now.record).error.message);
	*ret_status = ending.exit.status;
	return 0;
}

/* A VM that has ended and gone is as good as one that ends now. */
int fcvm_end_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		struct fcvm_end_request request, struct fcvm_error *ret_warning,
		struct fcvm_error *err)
{
	struct fcvm_ending ending = FCVM_ENDING_INIT;

	int r = see_through(&ending, store, vm, request, err);
	if (r < 0 && r != -ENOENT)
		return r;
	fcvm_error_set(ret_warning, "%s", ending.is_answered ? ending.exit.error.message : "");
	return 0;
}

int fcvm_remove_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		   struct fcvm_error *ret_warning, struct fcvm_error *err)
{
	const struct fcvm_end_request request = { FCVM_FRAME_DESTROY, 0, -1 };
	FCVM_AUTO_VMDIR struct fcvm_vmdir claimed = FCVM_VMDIR_INIT;
	int r;

	/* Someone may start it between the two steps. */
	do
		r = fcvm_end_vm(store, vm, request, ret_warning, err)
			    ?: fcvm_claim_vm(store, vm, &claimed, err);
	while (r == -EALREADY);
	if (r < 0)
		return r == -ENOENT ? 0 : r;
	return fcvm_vmdir_remove(store, claimed.name, claimed.fd, claimed.record, err);
}
