#include "spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include <linux/sched.h>

#include "pod/enter.h"
#include "podman.h"
#include "pumps.h"

#define NOTHING_SPAWNED ((struct spawned){ -1, { -1, -1, -1 }, -1, -1, -1 })

/* The child's ends and the agent's, for a command that has outputs and no input. */
static int spare_streams[FCVM_STREAM_COUNT] = { -1, -1, -1 };
static struct spawned spare = NOTHING_SPAWNED;

static void close_all(int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fcvm_close(&fds[i]);
}

static int open_pipes(uint64_t flags, int streams[FCVM_STREAM_COUNT], struct spawned *spawned)
{
	for (int stream = 0; stream < FCVM_STREAM_COUNT; stream++) {
		bool is_input = stream == STDIN_FILENO;
		int ends[2];

		if ((flags & FCVM_PROCESS_DETACHED) || (is_input && !(flags & FCVM_PROCESS_STDIN)))
			continue;
		if (pipe2(ends, O_CLOEXEC) < 0)
			return -1;
		streams[stream] = ends[is_input ? 0 : 1];
		spawned->streams[stream] = ends[is_input ? 1 : 0];
		if (fcntl(spawned->streams[stream], F_SETFL, O_NONBLOCK) < 0)
			return -1;
	}
	return spawned->pumps = pumps_interpose(spawned->streams);
}

void spawn_prepare(void)
{
	if (spare.pumps >= 0 || open_pipes(0, spare_streams, &spare) >= 0)
		return;
	close_all(spare_streams, FCVM_STREAM_COUNT);
	spawned_close(&spare);
}

static int provide_pipes(struct launch *launch, struct spawned *spawned)
{
	uint64_t flags = launch->process->flags;

	if (spare.pumps < 0 || (flags & (FCVM_PROCESS_DETACHED | FCVM_PROCESS_STDIN)))
		return open_pipes(flags, launch->streams, spawned);
	for (int stream = 0; stream < FCVM_STREAM_COUNT; stream++)
		launch->streams[stream] = fcvm_take_fd(&spare_streams[stream]);
	*spawned = spare;
	spare = NOTHING_SPAWNED;
	return 0;
}

int spawn_open_terminal(const struct fcvm_process *process, const struct pod_launch *pod,
			struct spawned *spawned)
{
	const struct winsize size = { .ws_row = process->rows, .ws_col = process->columns };
	int number, master = openat(pod ? pod->terminals : AT_FDCWD, pod ? "ptmx" : "/dev/pts/ptmx",
				    O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

	close_all(spawned->streams, FCVM_STREAM_COUNT);
	fcvm_close(&spawned->pumps);
	spawned->terminal = master;
	if (master < 0 || unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
	    ioctl(master, TIOCGPTN, &number) < 0)
		return -1;
	/* Until the child opens the terminal, reading the master waits and does not fail. */
	spawned->streams[STDIN_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	spawned->streams[STDOUT_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	if (spawned->streams[STDOUT_FILENO] >= 0)
		spawned->pumps = pumps_interpose(spawned->streams);
	return spawned->pumps < 0 ? -1 : number;
}

/* A child's PID namespace is chosen by its parent, and the choice lasts. -1 is the agent's own. */
static int select_pid_namespace(int pidfd)
{
	static bool is_own = true;

	if (pidfd < 0 && is_own)
		return 0;
	FCVM_AUTO_CLOSE int own = pidfd < 0 ? pidfd_open(getpid(), 0) : -1;

	if (setns(pidfd < 0 ? own : pidfd, CLONE_NEWPID) < 0)
		return -1;
	is_own = pidfd < 0;
	return 0;
}

/* Once a workload has passed controllers on, its cgroup takes no process. */
static pid_t fork_with(struct clone_args *args, const struct cgroup *cgroup, bool needs_leaf)
{
	pid_t pid = needs_leaf ? -1 : (pid_t)syscall(SYS_clone3, args, sizeof(*args));

	if (!needs_leaf && (pid >= 0 || errno != EBUSY))
		return pid;
	FCVM_AUTO_CLOSE int leaf = cgroup_open_leaf(cgroup);

	args->cgroup = (unsigned)leaf;
	return leaf < 0 ? -1 : (pid_t)syscall(SYS_clone3, args, sizeof(*args));
}

static pid_t fork_into_pod(const struct launch *launch, int *ret_pidfd)
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP | launch->pod->new_namespaces |
			 (ret_pidfd ? CLONE_PIDFD : 0),
		.pidfd = (uintptr_t)ret_pidfd,
		.exit_signal = SIGCHLD,
		.cgroup = (unsigned)launch->cgroup->fd,
	};

	return select_pid_namespace(launch->pod->pid_owner)
		       ?: fork_with(&args, launch->cgroup, false);
}

static pid_t fork_into(const struct launch *launch, struct job_cgroup *own_cgroup, int *ret_pidfd)
{
	struct clone_args args = { .exit_signal = SIGCHLD };
	enum launch_place place = launch->place;
	bool has_own_cgroup = launch->process->flags & FCVM_PROCESS_DIES_WHOLE;
	FCVM_AUTO_CLOSE int own =
		has_own_cgroup ? job_cgroup_open(own_cgroup, place == LAUNCH_IN_VM
								     ? launch->cgroup->parent_fd
								     : launch->cgroup->fd)
			       : -1;

	if (has_own_cgroup && own < 0)
		return -1;
	/* A tool must run even if the container is paused. */
	bool stays_outside = place == LAUNCH_IN_VM ||
			     (place == LAUNCH_TOOL && launch->cgroup->is_told_to_freeze);

	if (has_own_cgroup || !stays_outside) {
		args.flags = CLONE_INTO_CGROUP;
		args.cgroup = (unsigned)(has_own_cgroup ? own : launch->cgroup->fd);
	}
	if (place == LAUNCH_NEW_CONTAINER) {
		args.flags |= CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_PIDFD;
		args.pidfd = (uintptr_t)ret_pidfd;
	}
	if (select_pid_namespace(place == LAUNCH_IN_CONTAINER ? launch->workload_pidfd : -1) < 0)
		return -1;
	/* A process in the cgroup itself would keep systemd from passing controllers on. */
	return fork_with(&args, launch->cgroup,
			 place == LAUNCH_IN_CONTAINER && !has_own_cgroup &&
				 (launch->container->flags & FCVM_CONTAINER_OWNS_CGROUP));
}

pid_t spawn_helper(void)
{
	return select_pid_namespace(-1) < 0 ? -1 : fork();
}

void spawned_close(struct spawned *spawned)
{
	close_all(spawned->streams, FCVM_STREAM_COUNT);
	fcvm_close(&spawned->terminal);
	fcvm_close(&spawned->pumps);
	fcvm_close(&spawned->outcome);
	job_cgroup_release(&spawned->own_cgroup);
}

int spawn_process(struct launch *launch, struct spawned *ret, int *ret_pidfd,
		  struct fcvm_error *err)
{
	struct spawned spawned = NOTHING_SPAWNED;
	int outcome[2] = { -1, -1 };

	launch->streams[0] = launch->streams[1] = launch->streams[2] = launch->terminal_number = -1;
	int r = launch->process->flags & FCVM_PROCESS_TERMINAL
			? (launch->terminal_number =
				   spawn_open_terminal(launch->process, launch->pod, &spawned))
			: provide_pipes(launch, &spawned);
	if (r >= 0 && pipe2(outcome, O_CLOEXEC | O_NONBLOCK) == 0)
		spawned.pid = launch->pod ? fork_into_pod(launch, ret_pidfd)
					  : fork_into(launch, &spawned.own_cgroup, ret_pidfd);
	if (spawned.pid == 0 && launch->place == LAUNCH_PODMANS_CONTAINER)
		podman_run(launch, outcome[1]);
	if (spawned.pid == 0 && launch->pod)
		pod_enter(launch, outcome[1]);
	if (spawned.pid == 0)
		launch_command(launch, outcome[1]);

	close_all(launch->streams, FCVM_STREAM_COUNT);
	fcvm_close(&outcome[1]);
	spawned.outcome = outcome[0];
	if (spawned.pid < 0) {
		r = errno == EAGAIN ? fcvm_fail(err, -EAGAIN,
						"start a process: the container has all the tasks "
						"that it may; see --pids-limit")
				    : fcvm_fail_errno(err, "start a process");
		spawned_close(&spawned);
		return r;
	}
	*ret = spawned;
	return 0;
}
