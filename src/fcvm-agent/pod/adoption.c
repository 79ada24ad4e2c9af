#include "pod/adoption.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

#include "core/io.h"
#include "pod/files.h"
#include "pod/inspection.h"
#include "sysctls.h"

static int limit_process(pid_t pid, const struct fcvm_container_order *order)
{
	char path[64], score[32];

	for (unsigned resource = 0; resource < FCVM_ULIMIT_COUNT; resource++) {
		const struct fcvm_ulimit *limit = &order->ulimits[resource];

		if (limit->is_set &&
		    prlimit(pid, resource, &(struct rlimit){ limit->soft, limit->hard }, NULL) < 0)
			return fcvm_errno();
	}
	snprintf(path, sizeof(path), "/proc/%d/oom_score_adj", pid);
	snprintf(score, sizeof(score), "%" PRId64, order->oom_score_adj);
	return fcvm_write_setting(AT_FDCWD, path, score);
}

static int limit_processes(const struct workload *workload,
			   const struct fcvm_container_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };
	int r = inspection_list_processes(workload, &ids, err);

	for (size_t i = 0; i < ids.count && r == 0; i++)
		if ((r = limit_process((pid_t)strtol(ids.items[i], NULL, 10), order)) < 0)
			fcvm_error_set_code(err, r, "set the limits of the snapshot's processes");
	return r;
}

/* The workload has the agent's own UTS namespace. */
static int adapt(const struct workload *workload, const struct fcvm_container_order *order,
		 struct fcvm_bytes fields, struct fcvm_error *err)
{
	struct fcvm_bytes name = fcvm_get_bytes(fields, FCVM_FIELD_HOSTNAME);

	if (name.length > 0 && sethostname((const char *)name.data, name.length) < 0)
		return fcvm_fail_errno(err, "set its host name");
	if (setns(workload->pidfd, CLONE_NEWIPC) < 0)
		return fcvm_fail_errno(err, "enter the snapshot's container");
	int r = sysctls_write(&order->sysctls, err) ?: limit_processes(workload, order, err);

	return r ?: files_add(fields, workload->pidfd, err);
}

static _Noreturn void help(const struct workload *workload,
			   const struct fcvm_container_order *order, struct fcvm_bytes fields,
			   int outcome, int receipt)
{
	struct fcvm_error err = { "" };

	fcvm_close_strays((int[]){ workload->pidfd, outcome, receipt }, 3);
	if (adapt(workload, order, fields, &err) == 0)
		_exit(fcvm_write_all(receipt, "", 1) < 0);
	fcvm_write_all(outcome, &err, sizeof(err));
	pidfd_send_signal(workload->pidfd, SIGKILL, NULL, 0);
	_exit(FCVM_EXIT_FAILURE);
}

/* Returns the end to write to. */
static int open_pipe(int *ret_reader)
{
	int ends[2] = { -1, -1 };

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0)
		*ret_reader = ends[0];
	return ends[1];
}

int adoption_begin(const struct workload *workload, const struct fcvm_process *process,
		   struct fcvm_bytes fields, int *ret_outcome, int *ret_receipt,
		   struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int outcome = -1, helpers_outcome = open_pipe(&outcome);
	FCVM_AUTO_CLOSE int receipt = -1, helpers_receipt = open_pipe(&receipt);
	pid_t pid = outcome < 0 || receipt < 0 ? -1 : spawn_helper();

	if (pid < 0)
		return fcvm_fail_errno(err, "start a process");
	if (pid == 0)
		help(workload, &process->container, fields, helpers_outcome, helpers_receipt);
	*ret_outcome = fcvm_take_fd(&outcome);
	*ret_receipt = fcvm_take_fd(&receipt);
	return 0;
}
