#include "vm_disks.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "layer/merge.h"
#include "ops/files.h"
#include "ops/starting.h"
#include "store/arrival.h"
#include "store/image.h"
#include "store/snapshot.h"

/* It says when the disk is frozen, and thaws it when its input ends, however that comes about. */
#define HOLDER                                                                                     \
	"trap '' HUP PIPE; busybox fsfreeze --freeze /scratch || exit; echo; read -r line; "       \
	"busybox fsfreeze --unfreeze /scratch"

static int open_disk(const struct fcvm_vmdir *vm, const char *name, int *ret_fd,
		     struct fcvm_error *err)
{
	*ret_fd = openat(vm->fd, name, O_RDONLY | O_CLOEXEC);
	if (*ret_fd < 0 && errno == ENOENT)
		return fcvm_fail(err, -ENOENT, "VM %s has no disk", vm->name);
	return *ret_fd < 0 ? fcvm_fail_errno(err, "open the disk of VM %s", vm->name) : 0;
}

/* Returns a socket that leads to the holder's input and output. */
static int start_holder(const struct fcvm_vmdir *vm, struct fcvm_control *control,
			struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = {
		.flags = FCVM_PROCESS_IN_VM | FCVM_PROCESS_STDIN | FCVM_PROCESS_SYNCS,
	};
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int ends[2];

	if (null < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_fail_errno(err, "make a socket pair");
	FCVM_AUTO_CLOSE int ours = ends[0], theirs = ends[1];

	fcvm_list_add(&process.argv, "/bin/busybox");
	fcvm_list_add(&process.argv, "sh");
	fcvm_list_add(&process.argv, "-c");
	fcvm_list_add(&process.argv, HOLDER);
	int r = fcvm_control_open(vm, control, err)
			?: fcvm_control_exec(control, &process, (int[]){ theirs, theirs, null },
					     err);

	return r ?: fcvm_take_fd(&ours);
}

static int copy_while_frozen(const struct fcvm_vmdir *vm, int layers, int to,
			     struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	FCVM_AUTO_CLOSE int holder = start_holder(vm, &control, err);
	struct fcvm_stack_files files;
	struct fcvm_exit exit;
	char byte;

	if (holder < 0)
		return holder;
	if (fcvm_wait_fd(holder, POLLIN, fcvm_now_ms() + control.limits.flush_ms) < 0)
		return fcvm_fail(err, -ETIMEDOUT, "VM %s does not write out its disk", vm->name);
	bool is_frozen = read(holder, &byte, 1) == 1;
	int r = is_frozen ? fcvm_stack_find(layers, FCVM_SCRATCH_DISK, &files, err)
				    ?: fcvm_stack_flatten(&files, to, err)
			  : 0;

	if (r < 0)
		return fcvm_fail_within(err, r, "VM %s", vm->name);
	shutdown(holder, SHUT_WR);
	r = fcvm_control_await_exit(&control, &exit, err);
	if (r == 0 && (!is_frozen || exit.status != 0))
		return fcvm_fail(err, -EIO, "VM %s did not keep its disk still: %s", vm->name,
				 exit.error.message[0] ? exit.error.message
						       : "it ended meanwhile, or fsfreeze failed");
	return r;
}

static int open_scratch(struct vm_disks *opened, int dirfd, const char *path,
			struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(dirfd, path);
	struct fcvm_stack_files files;

	fcvm_stack_close(&opened->scratch);
	opened->disks.scratch = &opened->scratch;
	int r = fcvm_stack_find(layers, FCVM_SCRATCH_DISK, &files, err)
			?: fcvm_stack_open(&opened->scratch, &files, FCVM_STACK_READ_ONLY, err);

	return r < 0 ? fcvm_fail_within(err, r, "VM %s", opened->vm.name) : 0;
}

/* A copy is read, so that the container's writes do not wait for a slow reader of the archive. */
static int open_running(const struct fcvm_store *store, struct vm_disks *opened,
			struct fcvm_error *err)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_CLOSE int layers = -1;

	int r = open_disk(&opened->vm, FCVM_VM_LAYERS, &layers, err)
			?: fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int copy = fcvm_create_file(stage.fd, FCVM_SCRATCH_DISK);
	/* It also sees to it that a disk is frozen only once at a time. */
	FCVM_AUTO_CLOSE int lock = copy < 0 ? copy : fcvm_stack_lock(layers);

	if (lock < 0)
		return fcvm_fail_code(err, lock, "copy the disk of VM %s", opened->vm.name);
	return copy_while_frozen(&opened->vm, layers, copy, err)
		       ?: open_scratch(opened, stage.fd, ".", err);
}

/* Only a kernel replays a journal, and it must be the guest's. */
static int recover(const struct fcvm_store *store, struct fcvm_vmdir *claimed,
		   struct fcvm_error *err)
{
	struct fcvm_runner runner = FCVM_RUNNER_INIT;
	struct fcvm_error ignored;

	int r = fcvm_files_open(claimed, FCVM_FILES_ROOT, &runner, err);
	int closed = fcvm_files_close(store, &runner, r < 0 ? &ignored : err);

	return r ?: closed;
}

static int open_stopped(const struct fcvm_store *store, struct vm_disks *opened,
			struct fcvm_error *err)
{
	if (!fcvm_vmdir_has_disk(opened->vm.fd))
		return 0;
	int r = open_scratch(opened, opened->vm.fd, FCVM_VM_LAYERS, err);
	if (r < 0 || !fcvm_ext4_needs_recovery(opened->disks.scratch))
		return r;
	r = recover(store, &opened->vm, err)
		    ?: open_scratch(opened, opened->vm.fd, FCVM_VM_LAYERS, err);
	if (r == 0 && fcvm_ext4_needs_recovery(opened->disks.scratch))
		return fcvm_fail(err, -EUCLEAN, "VM %s did not leave its disk clean",
				 opened->vm.name);
	return r;
}

int vm_disks_open(const struct fcvm_store *store, const char *name, struct vm_disks *opened,
		  struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir named = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_open(store, name, &named, err)
			?: fcvm_arrival_finish_for_vm(store, &named, err);
	if (r == 0)
		r = fcvm_claim_vm(store, &named, &opened->vm, err);
	bool is_running = r == -EALREADY;

	if (r == 0 || is_running)
		r = fcvm_files_check(&opened->vm, err);
	if (r == 0)
		r = is_running ? open_running(store, opened, err)
			       : open_stopped(store, opened, err);
	return r ?: open_disk(&opened->vm, FCVM_IMAGE_DISK, &opened->disks.image, err);
}

void vm_disks_close(struct vm_disks *opened)
{
	fcvm_vmdir_close(&opened->vm);
	fcvm_close(&opened->disks.image);
	fcvm_stack_close(&opened->scratch);
}
