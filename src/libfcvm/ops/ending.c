#include "ops/ending.h"

#include <poll.h>
#include <sys/timerfd.h>

#include "confine/cgroup.h"
#include "core/clock.h"
#include "core/io.h"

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

static int look_at_lock(struct fcvm_ending *ending, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_reopen(ending->store, ending->vm, &now, err);
	if (r < 0 && r != -ENOENT)
		return r;
	if (now.alive)
		return look_again_soon(ending, err);
	fcvm_close(&ending->timer);
	if (ending->is_answered)
		return 0;
	ending->exit = fcvm_vmdir_exit(now.record);
	return r;
}

int fcvm_ending_begin(struct fcvm_ending *ending, const struct fcvm_store *store,
		      const struct fcvm_vmdir *vm, struct fcvm_end_request request,
		      struct fcvm_error *err)
{
	ending->store = store;
	ending->vm = vm;

	int r = fcvm_control_open(vm, &ending->control, err)
			?: fcvm_control_end(&ending->control, request, err);
	if (r != -ESRCH)
		return r;
	/* A runner that has stopped listening may still be on its way out. */
	fcvm_control_close(&ending->control);
	return look_at_lock(ending, err);
}

int fcvm_ending_fd(const struct fcvm_ending *ending)
{
	return ending->control.fd >= 0 ? ending->control.fd : ending->timer;
}

int fcvm_ending_step(struct fcvm_ending *ending, struct fcvm_error *err)
{
	if (ending->control.fd < 0) {
		fcvm_wait_fd(ending->timer, POLLIN, FCVM_NEVER);
		return look_at_lock(ending, err);
	}
	int r = fcvm_control_await_exit(&ending->control, &ending->exit, err);

	fcvm_control_close(&ending->control);
	ending->is_answered = r == 0;
	return r < 0 && r != -ESRCH ? r : look_at_lock(ending, err);
}

void fcvm_ending_close(struct fcvm_ending *ending)
{
	fcvm_control_close(&ending->control);
	fcvm_close(&ending->timer);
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
	if (r == 0)
		*ret_status = ending.exit.status;
	return r;
}

/* A VM that has ended and gone is as good as one that ends now. */
static int end_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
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

int fcvm_stop_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm, int signal,
		 int64_t grace_ms, struct fcvm_error *ret_warning, struct fcvm_error *err)
{
	return end_vm(store, vm, (struct fcvm_end_request){ FCVM_FRAME_STOP, signal, grace_ms },
		      ret_warning, err);
}

int fcvm_remove_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		   struct fcvm_error *ret_warning, struct fcvm_error *err)
{
	int r = end_vm(store, vm, (struct fcvm_end_request){ FCVM_FRAME_DESTROY, 0, -1 },
		       ret_warning, err);
	if (r < 0)
		return r;
	fcvm_cgroup_remove(vm->fd);
	return fcvm_store_remove(store, FCVM_STORE_VMS, vm->name, vm->fd, err);
}
