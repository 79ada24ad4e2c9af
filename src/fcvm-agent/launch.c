#include "launch.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "boot.h"
#include "core/io.h"
#include "core/variables.h"
#include "init.h"
#include "preload.h"
#include "privileges.h"
#include "rootfs.h"
#include "syscall_filter.h"
#include "trust.h"

static bool is_workload(const struct launch *launch)
{
	return launch->place == LAUNCH_NEW_CONTAINER || launch->place == LAUNCH_PODMANS_CONTAINER;
}

static int make_container(const struct launch *launch, struct fcvm_error *err)
{
	/* Only now is the process in the cgroup that is to be the namespace's root. */
	if (unshare(CLONE_NEWCGROUP) < 0)
		return fcvm_fail_errno(err, "make a cgroup namespace");
	int r = rootfs_enter(launch->is_privileged, launch->container, err);
	if (r == 0)
		preload_common_files();
	return r;
}

/*
 * Some of what the kernel holds for a task is charged to nobody, so thousands of them can exhaust
 * the guest before their cgroup. A command beside them then counts as smaller by a tenth of the
 * memory.
 */
static void shield_from_container(void)
{
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", "-100");
}

static int enter_vm(const struct fcvm_process *process, struct fcvm_error *err)
{
	shield_from_container();
	int r = process->flags & FCVM_PROCESS_SYNCS ? sync_scratch_disk() : 0;

	return r < 0 ? fcvm_fail_code(err, r, "write the disk out") : 0;
}

static int confine(const struct launch *launch, struct fcvm_error *err)
{
	uint64_t capabilities = fcvm_container_capabilities(launch->container);

	int r = launch->container->flags & FCVM_CONTAINER_UNFILTERED
			? 0
			: syscall_filter_apply(capabilities, err);

	return r < 0 || launch->has_all_capabilities ? r : privileges_bound(capabilities, err);
}

static int enter_place(const struct launch *launch, struct fcvm_error *err)
{
	int r = 0;

	if (launch->place == LAUNCH_PODMANS_CONTAINER)
		return 0;
	if (launch->place == LAUNCH_NEW_CONTAINER)
		r = make_container(launch, err);
	else if (launch->place == LAUNCH_IN_VM)
		r = enter_vm(launch->process, err);
	else if (setns(launch->workload_pidfd, CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWCGROUP) < 0)
		r = fcvm_fail_errno(err, "enter the container");
	return r < 0 || launch->is_privileged ? r : confine(launch, err);
}

/*
 * Says that the container is ready, and waits to hear the terminal's number, the process and any
 * reason not to run it.
 */
static int await_orders(struct launch *launch, struct fcvm_error *ret_refusal)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer orders = { 0 };

	int r = fcvm_write_all(launch->orders, "", 1)
			?: fcvm_read_to_end(launch->orders, SIZE_MAX - 1, &orders);
	if (r < 0 || orders.length < sizeof(launch->terminal_number))
		return -EPROTO;
	memcpy(&launch->terminal_number, orders.data, sizeof(launch->terminal_number));
	fcvm_buffer_consume(&orders, sizeof(launch->terminal_number));
	fcvm_get_text(fcvm_bytes_of(&orders), FCVM_FIELD_MESSAGE, ret_refusal->message,
		      sizeof(ret_refusal->message));
	r = fcvm_process_decode(fcvm_bytes_of(&orders), launch->process);
	launch->container = &launch->process->container;
	if (!(launch->process->flags & FCVM_PROCESS_STDIN))
		fcvm_close(&launch->streams[STDIN_FILENO]);
	return r;
}

/* A container that could not be made says so only when its workload is to start. */
static int arrive(struct launch *launch, struct fcvm_error *err)
{
	struct fcvm_error refusal = { "" };
	int r = enter_place(launch, err);

	if (!is_workload(launch))
		return r;
	if (await_orders(launch, &refusal) < 0)
		return fcvm_fail(err, -EPROTO, "the container was not told its command");
	if (r == 0 && refusal.message[0])
		return fcvm_fail(err, -EIO, "%s", refusal.message);
	const char *directory = launch->process->directory;

	if (r == 0 && directory && fcvm_make_directories(directory, 0755) < 0)
		return fcvm_fail_errno(err, "make the working directory %s", directory);
	if (r == 0 && (launch->container->flags & FCVM_CONTAINER_READ_ONLY))
		return rootfs_make_read_only(err);
	return r;
}

/* Opened by name in the new root, so that ttyname(3) finds it. */
static int open_terminal(int number)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/pts/%d", number);
	int fd = open(path, O_RDWR | O_CLOEXEC);

	return fd < 0 || ioctl(fd, TIOCSCTTY, 0) < 0 ? -1 : fd;
}

int launch_connect_streams(const struct launch *launch, uid_t owner, struct fcvm_error *err)
{
	int terminal = -1;

	/* Podman's container has one already. */
	if (launch->place != LAUNCH_PODMANS_CONTAINER && setsid() < 0)
		return fcvm_fail_errno(err, "start a session");
	if (launch->terminal_number >= 0 && (terminal = open_terminal(launch->terminal_number)) < 0)
		return fcvm_fail_errno(err, "open the terminal");

	for (int stream = 0; stream < FCVM_STREAM_COUNT; stream++) {
		int fd = terminal >= 0 ? terminal : launch->streams[stream];

		/* The user must own the streams to open /dev/stdout, as many servers do. */
		if (fd >= 0 && owner != 0 && fchown(fd, owner, (gid_t)-1) < 0)
			return fcvm_fail_errno(err, "hand over the standard streams");
		if (fd < 0)
			fd = open("/dev/null", O_RDWR | O_CLOEXEC);
		if (fd < 0 || dup2(fd, stream) < 0)
			return fcvm_fail_errno(err, "connect the standard streams");
	}
	return 0;
}

static void complete_environment(struct fcvm_process *process, const struct account *account)
{
	char hostname[HOST_NAME_MAX + 1] = "";

	gethostname(hostname, sizeof(hostname));
	fcvm_env_default(&process->env, "PATH", FCVM_USUAL_PATH);
	fcvm_env_default(&process->env, "HOSTNAME", hostname);
	if (process->flags & FCVM_PROCESS_TERMINAL)
		fcvm_env_default(&process->env, "TERM", "xterm");
	fcvm_env_default(&process->env, "HOME", account->home);
}

/* It matters to an init, which executes nothing, and to the search for the command. */
static int shed_capabilities(const struct launch *launch, uid_t user, struct fcvm_error *err)
{
	if (user != 0 || launch->has_all_capabilities || !launch->container->toggled_capabilities)
		return 0;
	return privileges_shed(fcvm_container_capabilities(launch->container), err);
}

static int prepare(const struct launch *launch, struct fcvm_error *err)
{
	struct fcvm_process *process = launch->process;
	const char *directory = process->directory ?: "/";
	struct account account;

	int r = account_look_up(process->user ?: "", &launch->container->groups, &account, err);
	if (r == 0)
		r = launch_connect_streams(launch, account.uid, err);
	if (r == 0 && launch->place != LAUNCH_IN_VM && launch->place != LAUNCH_TOOL)
		r = trust_authority(process, err);
	if (r < 0)
		return r;
	if (process->directory && chdir(directory) < 0)
		return fcvm_fail_errno(err, "enter the working directory %s", directory);

	complete_environment(process, &account);
	if (process->env.failed)
		return fcvm_fail_memory(err);
	r = privileges_become(&account, launch->container, NULL, err)
		    ?: shed_capabilities(launch, account.uid, err);
	if (r == 0 && (process->flags & FCVM_PROCESS_UNDER_INIT))
		r = init_fork(launch->terminal_number >= 0, err);
	return r;
}

int launch_search(const struct fcvm_process *process, launch_attempt *attempt)
{
	char *const *argv = process->argv.items;
	int r = -ENOENT;

	if (strchr(argv[0], '/'))
		return attempt(argv[0], argv, process->env.items) < 0 ? fcvm_errno() : 0;
	for (const char *next = fcvm_env_get(&process->env, "PATH") ?: FCVM_USUAL_PATH;
	     next && argv[0][0];) {
		size_t length = strcspn(next, ":");
		char path[PATH_MAX];

		if (length > 0 && length + strlen(argv[0]) + 2 <= sizeof(path)) {
			stpcpy(stpcpy(mempcpy(path, next, length), "/"), argv[0]);
			/* A failed execve(2) costs far more than a failed look-up. */
			if (access(path, F_OK) == 0 && attempt(path, argv, process->env.items) == 0)
				return 0;
			if (errno != ENOENT && errno != ENOTDIR && errno != EACCES)
				return fcvm_errno();
			if (errno == EACCES && access(path, F_OK) == 0)
				r = -EACCES;
		}
		next = next[length] ? next + length + 1 : NULL;
	}
	return r;
}

static int execute_tool(int busybox, const struct fcvm_process *process)
{
	fexecve(busybox, process->argv.items, process->env.items);
	return fcvm_errno();
}

/* The closing of its descriptors tells the agent that it has started, as an exec would. */
static _Noreturn void idle(void)
{
	close_range(0, ~0U, 0);
	for (;;)
		pause();
}

/* Returns only if the command cannot be run, with the status for that. */
static int try_launch(struct launch *launch, struct fcvm_error *err)
{
	/* Opened while the guest's own root is still in reach. */
	int busybox = launch->place == LAUNCH_TOOL ? open("/bin/busybox", O_PATH | O_CLOEXEC) : -1;
	sigset_t none;

	if (arrive(launch, err) < 0)
		return FCVM_EXIT_FAILURE;
	if (launch->process->flags & FCVM_PROCESS_IDLE)
		idle();
	if (prepare(launch, err) < 0)
		return FCVM_EXIT_CANNOT_RUN;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	int r = launch->place == LAUNCH_TOOL ? execute_tool(busybox, launch->process)
					     : launch_search(launch->process, execve);
	const char *command = launch->process->argv.items[0];

	if (r == -ENOENT && !strchr(command, '/'))
		fcvm_error_set(err, "%s: command not found in PATH", command);
	else
		fcvm_error_set_code(err, r, "cannot run %s", command);
	return r == -ENOENT ? FCVM_EXIT_NOT_FOUND : FCVM_EXIT_CANNOT_RUN;
}

_Noreturn void launch_command(struct launch *launch, int outcome_fd)
{
	struct fcvm_error err = { "" };
	int status = try_launch(launch, &err);

	fcvm_write_all(outcome_fd, &err, sizeof(err));
	_exit(status);
}
