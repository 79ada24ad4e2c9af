#include "rollback.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "core/clock.h"
#include "core/io.h"
#include "store/volume.h"

/* After that the child carries on alone. */
#define SETTLE_LIMIT_MS 60000

/* A file with anything else in it is another's. */
static void remove_id_file(const char *path, const char *vm_id)
{
	FCVM_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	char text[FCVM_VM_ID_LENGTH + 2] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) > 0 && strcmp(text, vm_id) == 0)
		unlink(path);
}

static void withdraw_volumes(const struct fcvm_store *store, const struct fcvm_list *names)
{
	for (size_t i = 0; i < names->count; i++)
		fcvm_volume_withdraw(store, names->items[i]);
}

static _Noreturn void await_outcome(int fd, const struct plan *plan, const char *vm_id)
{
	const struct fcvm_list *volumes = &plan->mounts.new_volumes;
	char byte;

	setsid();
	fcvm_close_strays((int[]){ fd, plan->store->fd }, 2);
	cli_close_streams();
	if (TEMP_FAILURE_RETRY(read(fd, &byte, 1)) == 1) {
		for (size_t i = 0; i < volumes->count; i++)
			fcvm_volume_confirm(plan->store, volumes->items[i]);
	} else {
		withdraw_volumes(plan->store, volumes);
		if (plan->spec->launch.id_file)
			remove_id_file(plan->spec->launch.id_file, vm_id);
	}
	_exit(EXIT_SUCCESS);
}

int rollback_arm(struct rollback *rollback, const struct plan *plan, const char *vm_id,
		 struct fcvm_error *err)
{
	if (!plan->spec->launch.id_file && plan->mounts.new_volumes.count == 0)
		return 0;
	FCVM_AUTO_CLOSE int own = -1;
	FCVM_AUTO_CLOSE int theirs = fcvm_open_socket_pair(SOCK_STREAM, &own);

	rollback->pid = theirs < 0 ? -1 : fork();
	if (rollback->pid < 0)
		return fcvm_fail_errno(err, "start the process that undoes a failed start");
	if (rollback->pid == 0)
		await_outcome(theirs, plan, vm_id);
	rollback->fd = fcvm_take_fd(&own);
	return 0;
}

void rollback_settle(struct rollback *rollback, bool has_succeeded)
{
	FCVM_AUTO_CLOSE int fd = fcvm_take_fd(&rollback->fd);

	if (fd < 0)
		return;
	if (has_succeeded)
		send(fd, "", 1, MSG_NOSIGNAL);
	shutdown(fd, SHUT_WR);
	if (fcvm_wait_fd(fd, POLLIN, fcvm_now_ms() + SETTLE_LIMIT_MS) >= 0)
		TEMP_FAILURE_RETRY(waitpid(rollback->pid, NULL, 0));
}

void rollback_plan(struct plan *plan)
{
	FCVM_AUTO_LIST struct fcvm_list volumes = { 0 };

	fcvm_list_extend(&volumes, &plan->mounts.new_volumes);
	plan_release(plan);
	withdraw_volumes(plan->store, &volumes);
}
