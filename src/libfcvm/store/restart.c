#include "store/restart.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/vm_record.h"

#define FIFO "watcher"
#define STOPPED_BY_USER "stopped"

struct fcvm_restart_policy fcvm_restart_policy_of(const cJSON *record)
{
	struct fcvm_restart_policy policy;
	struct fcvm_error ignored;

	fcvm_restart_policy_parse(fcvm_json_text(fcvm_json_get(record, "config"), "restart"),
				  &policy, &ignored);
	return policy;
}

bool fcvm_restart_is_due(const cJSON *record)
{
	struct fcvm_restart_policy policy = fcvm_restart_policy_of(record);
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	if (status != FCVM_VM_EXITED && status != FCVM_VM_RESTARTING)
		return false;
	if (policy.kind != FCVM_RESTART_ON_FAILURE)
		return policy.kind != FCVM_RESTART_NO;
	return fcvm_json_number(record, "exit_code") != 0 &&
	       (policy.max_restarts == 0 ||
		fcvm_json_number(record, "restart_count") < policy.max_restarts);
}

static int open_fifo(int dirfd, int mode)
{
	int fd = openat(dirfd, FIFO, mode | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fd;
}

int fcvm_restart_arm(int dirfd)
{
	fcvm_restart_disarm(dirfd);
	unlinkat(dirfd, STOPPED_BY_USER, 0);
	/* As a writer too, so that it sees no hang-up when one of those leaves. */
	return mkfifoat(dirfd, FIFO, 0600) < 0 ? fcvm_errno() : open_fifo(dirfd, O_RDWR);
}

/* A FIFO opens for writing only if it has a reader. */
bool fcvm_restart_is_armed(int dirfd)
{
	FCVM_AUTO_CLOSE int fd = open_fifo(dirfd, O_WRONLY);

	return fd >= 0;
}

bool fcvm_restart_disarm(int dirfd)
{
	bool was_armed = fcvm_restart_is_armed(dirfd);
	/* As a reader too, so that there is no SIGPIPE if the watcher has gone. */
	FCVM_AUTO_CLOSE int fd = open_fifo(dirfd, O_RDWR);

	if (fd >= 0) {
		unlinkat(dirfd, FIFO, 0);
		fcvm_write_all(fd, "", 1);
	}
	return was_armed;
}

bool fcvm_restart_disarm_for_user(int dirfd, const cJSON *record)
{
	if (fcvm_restart_policy_of(record).kind == FCVM_RESTART_UNLESS_STOPPED)
		mknodat(dirfd, STOPPED_BY_USER, S_IFREG | 0600, 0);
	return fcvm_restart_disarm(dirfd);
}

bool fcvm_restart_is_due_at_boot(int dirfd, const cJSON *record)
{
	struct fcvm_restart_policy policy = fcvm_restart_policy_of(record);

	if (fcvm_vm_record_status(record) == FCVM_VM_CREATED)
		return false;
	return policy.kind == FCVM_RESTART_ALWAYS ||
	       (policy.kind == FCVM_RESTART_UNLESS_STOPPED &&
		faccessat(dirfd, STOPPED_BY_USER, F_OK, 0) < 0);
}
