#include "spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include <linux/sched.h>

#include "cgroup.h"
#include "core/io.h"
#include "launch.h"

#define CONTAINER_FLAGS FCVM_PROCESS_PRIVILEGED

/* The workload: what an exec inherits, and the way into its namespaces. */
static struct fcvm_process workload;
static int workload_pidfd = -1;

static void close_all(int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fcvm_close(&fds[i]);
}

static int open_pipes(struct launch *launch, struct spawned *spawned)
{
	uint64_t flags = launch->process->flags;

	for (int stream = 0; stream < FCVM_STREAM_COUNT; stream++) {
		bool is_input = stream == STDIN_FILENO;
		int ends[2];

		if ((flags & FCVM_PROCESS_DETACHED) || (is_input && !(flags & FCVM_PROCESS_STDIN)))
			continue;
		if (pipe2(ends, O_CLOEXEC) < 0)
			return -1;
		launch->streams[stream] = ends[is_input ? 0 : 1];
		spawned->streams[stream] = ends[is_input ? 1 : 0];
		if (fcntl(spawned->streams[stream], F_SETFL, O_NONBLOCK) < 0)
			return -1;
	}
	return 0;
}

static int open_terminal(struct launch *launch, struct spawned *spawned)
{
	const struct fcvm_process *process = launch->process;
	const struct winsize size = { .ws_row = process->rows, .ws_col = process->columns };
	int master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

	spawned->terminal = master;
	if (master < 0 || unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
	    ioctl(master, TIOCGPTN, &launch->terminal_number) < 0)
		return -1;
	/* Until the child opens the terminal, reading the master waits and does not fail. */
	spawned->streams[STDIN_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	spawned->streams[STDOUT_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	return spawned->streams[STDOUT_FILENO] < 0 ? -1 : 0;
}

/* A PID namespace is chosen by the parent, and the choice lasts. */
static int select_pid_namespace(bool container)
{
	static bool selected_container;

	if (container == selected_container)
		return 0;
	FCVM_AUTO_CLOSE int own = container ? -1 : pidfd_open(getpid(), 0);

	if (setns(container ? workload_pidfd : own, CLONE_NEWPID) < 0)
		return -1;
	selected_container = container;
	return 0;
}

static pid_t fork_into(enum launch_place place)
{
	struct clone_args args = { .exit_signal = SIGCHLD };

	if (place != LAUNCH_IN_VM) {
		args.flags = CLONE_INTO_CGROUP;
		args.cgroup = (unsigned)cgroup_fd();
	}
	if (place == LAUNCH_NEW_CONTAINER) {
		args.flags |= CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_PIDFD;
		args.pidfd = (uintptr_t)&workload_pidfd;
	}
	if (select_pid_namespace(place == LAUNCH_IN_CONTAINER) < 0)
		return -1;
	return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
}

static int spawn(struct fcvm_process *process, enum launch_place place, struct spawned *ret,
		 struct fcvm_error *err)
{
	struct launch launch = { process, place, workload_pidfd, { -1, -1, -1 }, -1 };
	struct spawned spawned = { -1, { -1, -1, -1 }, -1, -1 };
	int outcome[2] = { -1, -1 };

	int r = process->flags & FCVM_PROCESS_TERMINAL ? open_terminal(&launch, &spawned)
						       : open_pipes(&launch, &spawned);
	if (r == 0 && pipe2(outcome, O_CLOEXEC | O_NONBLOCK) == 0)
		spawned.pid = fork_into(place);
	if (spawned.pid == 0)
		launch_command(&launch, outcome[1]);

	close_all(launch.streams, FCVM_STREAM_COUNT);
	fcvm_close(&outcome[1]);
	if (spawned.pid < 0) {
		close_all(spawned.streams, FCVM_STREAM_COUNT);
		fcvm_close(&spawned.terminal);
		fcvm_close(&outcome[0]);
		return fcvm_fail_errno(err, "start %s", process->argv.items[0]);
	}
	spawned.outcome = outcome[0];
	*ret = spawned;
	return 0;
}

int spawn_workload(struct fcvm_process *process, struct spawned *ret, struct fcvm_error *err)
{
	if (workload_pidfd >= 0)
		return fcvm_fail(err, -EEXIST, "the container has started already");
	workload = *process;
	*process = (struct fcvm_process){ 0 };
	return spawn(&workload, LAUNCH_NEW_CONTAINER, ret, err);
}

static int inherit_text(char **text, const char *inherited)
{
	if (*text || !inherited)
		return 0;
	*text = strdup(inherited);
	return *text ? 0 : -ENOMEM;
}

static int inherit_from_workload(struct fcvm_process *process)
{
	FCVM_AUTO_LIST struct fcvm_list own = process->env;

	process->env = (struct fcvm_list){ 0 };
	fcvm_list_extend(&process->env, &workload.env);
	fcvm_env_merge(&process->env, &own);
	process->flags =
		(process->flags & ~(uint64_t)CONTAINER_FLAGS) | (workload.flags & CONTAINER_FLAGS);
	if (inherit_text(&process->user, workload.user) < 0 ||
	    inherit_text(&process->directory, workload.directory) < 0 || process->env.failed)
		return -ENOMEM;
	return 0;
}

int spawn_exec(struct fcvm_process *process, struct spawned *ret, struct fcvm_error *err)
{
	if (process->flags & FCVM_PROCESS_IN_VM) {
		process->flags |= FCVM_PROCESS_PRIVILEGED;
		return spawn(process, LAUNCH_IN_VM, ret, err);
	}
	if (process->flags & FCVM_PROCESS_TOOL)
		return spawn(process, LAUNCH_TOOL, ret, err);
	if (inherit_from_workload(process) < 0)
		return fcvm_fail_memory(err);
	int r = spawn(process, LAUNCH_IN_CONTAINER, ret, err);
	if (r < 0 && pidfd_send_signal(workload_pidfd, 0, NULL, 0) < 0)
		return fcvm_fail(err, -ESRCH, "the container is not running");
	return r;
}
