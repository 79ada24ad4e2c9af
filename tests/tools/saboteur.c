/*
 * Usage: saboteur DIRECTORY COMMAND...
 *
 * Runs COMMAND, and counts the steps that it and all its descendants take: the system calls that
 * make, move or send something. It stays behind for as long as any of them lives.
 *
 * Saboteurs with one DIRECTORY share the file `plan` there, which holds "STEPS VICTIM". Each step
 * lowers the number. From zero on, the process that takes a step waits while a descendant whose
 * name starts with VICTIM is killed, as soon as there is one. The victim "caller" is that process
 * itself, and "disk" fills the file system of the link `disk`. The plan then reads "0 done".
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "saboteur"

static const char *const steps[] = {
	"execve",   "mkdir",	 "mkdirat",   "rename",	   "renameat", "renameat2", "linkat",
	"unlinkat", "symlinkat", "bind",      "connect",   "accept4",  "sendmsg",   "sendto",
	"fsync",    "fdatasync", "ftruncate", "fallocate", "flock",
};

static void must(bool has_worked, const char *what)
{
	if (!has_worked)
		err(125, "%s", what);
}

/* Returns its parent, or 0 if it has ended. */
static pid_t look_at(pid_t pid, char name[16])
{
	char path[32], text[128] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	int fd = open(path, O_RDONLY);
	bool is_read = read(fd, text, sizeof(text) - 1) > 0;
	const char *start = strchr(text, '('), *end = strrchr(text, ')');

	close(fd);
	if (!is_read || !start || !end || end[2] == 'Z')
		return 0;
	snprintf(name, 16, "%.*s", (int)(end - start - 1), start + 1);
	return (pid_t)strtol(end + 4, NULL, 10);
}

static bool works_here(pid_t pid)
{
	struct stat theirs, ours;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
	return stat(path, &theirs) == 0 && stat(".", &ours) == 0 && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

static bool is_watched(pid_t pid)
{
	char name[16] = "";

	for (pid_t parent; (parent = look_at(pid, name)) > 0; pid = parent)
		if (strcmp(name, NAME) == 0 && works_here(pid))
			return true;
	return false;
}

/* A victim that ends in $ is a whole name. */
static bool is_called(const char *name, const char *victim)
{
	char whole[18];

	snprintf(whole, sizeof(whole), "%s$", name);
	return strncmp(whole, victim, strlen(victim)) == 0;
}

static bool kill_one_called(const char *victim, unsigned choice)
{
	DIR *processes = opendir("/proc");
	pid_t found[64];
	unsigned count = 0;
	char name[16];

	must(processes, "/proc");
	for (struct dirent *entry; count < 64 && (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && look_at(pid, name) > 0 && is_called(name, victim) && is_watched(pid))
			found[count++] = pid;
	}
	closedir(processes);
	return count > 0 && kill(found[choice % count], SIGKILL) == 0;
}

static bool fill_disk(void)
{
	int fd = open("disk/filler", O_WRONLY | O_CREAT, 0600);
	struct statvfs disk;

	must(fd >= 0 && fstatvfs(fd, &disk) == 0, "disk/filler");
	/* Others are writing meanwhile. */
	for (off_t size = (off_t)(disk.f_bavail * disk.f_frsize), end = 0; size >= 4096;)
		if (fallocate(fd, 0, end, size) == 0)
			end += size;
		else
			size /= 2;
	close(fd);
	return true;
}

static bool strike(const char *victim, const struct seccomp_notif *step)
{
	if (strcmp(victim, "disk") == 0)
		return fill_disk();
	if (strcmp(victim, "caller") == 0)
		return kill((pid_t)step->pid, SIGKILL) == 0;
	return kill_one_called(victim, (unsigned)step->data.nr);
}

static void follow_plan(const struct seccomp_notif *step)
{
	int fd = open("plan", O_RDWR);
	char text[64] = "", *victim;

	if (fd < 0)
		return;
	must(flock(fd, LOCK_EX) == 0 && read(fd, text, sizeof(text) - 1) > 0, "plan");
	long left = strtol(text, &victim, 10);

	victim += strspn(victim, " ");
	victim[strcspn(victim, " \n")] = '\0';
	bool is_done = strcmp(victim, "done") == 0 || (left == 0 && strike(victim, step));

	must(lseek(fd, 0, SEEK_SET) == 0 &&
		     dprintf(fd, "%ld %-40s\n", left - (left > 0), is_done ? "done" : victim) > 0,
	     "plan");
	close(fd);
}

static void allow_step(int listener)
{
	struct seccomp_notif step = { 0 };

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &step) < 0)
		return;
	follow_plan(&step);
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ step.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

/* It tells its parent the listener's number, and stops until that has been taken. */
static _Noreturn void become_command(char **argv, int report)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
		seccomp_rule_add(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(steps[i]),
				 0);
	must(seccomp_load(filter) == 0, "load the filter");
	int listener = seccomp_notify_fd(filter);

	must(write(report, &listener, sizeof(listener)) > 0 && raise(SIGSTOP) == 0, "report");
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

static int start(char **argv, pid_t *ret_command)
{
	int ends[2], number;

	must(pipe2(ends, O_CLOEXEC) == 0 && (*ret_command = fork()) >= 0, "fork");
	if (*ret_command == 0)
		become_command(argv, ends[1]);
	close(ends[1]);
	must(read(ends[0], &number, sizeof(number)) > 0 &&
		     waitpid(*ret_command, NULL, WUNTRACED) > 0,
	     "hear from the command");
	int listener = pidfd_getfd(pidfd_open(*ret_command, 0), number, 0);

	must(listener >= 0, "take the listener");
	return listener;
}

/* Returns false when it has no descendant left. */
static bool reap(pid_t command, int outcome)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == command)
			must(write(outcome, &status, sizeof(status)) > 0 || errno == EPIPE,
			     "report");
	return pid == 0;
}

static void watch(const char *directory, char **argv, int outcome)
{
	struct signalfd_siginfo heard;
	sigset_t ends;
	pid_t command = 0;

	must(prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0, "adopt orphans");
	int listener = start(argv, &command);

	sigemptyset(&ends);
	sigaddset(&ends, SIGCHLD);
	sigprocmask(SIG_BLOCK, &ends, NULL);
	signal(SIGPIPE, SIG_IGN);
	struct pollfd awaited[] = { { listener, POLLIN }, { signalfd(-1, &ends, 0), POLLIN } };

	must(chdir(directory) == 0, directory);
	for (int fd = 0, log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600); fd < 3; fd++)
		dup2(log, fd);
	kill(command, SIGCONT);
	while (poll(awaited, 2, -1) > 0) {
		if (awaited[0].revents & POLLIN)
			allow_step(listener);
		if (awaited[1].revents && read(awaited[1].fd, &heard, sizeof(heard)) > 0 &&
		    !reap(command, outcome))
			return;
	}
}

int main(int argc, char **argv)
{
	int outcome[2], status;

	must(argc > 2 && pipe2(outcome, O_CLOEXEC) == 0, "start");
	if (fork() == 0) {
		watch(argv[1], argv + 2, outcome[1]);
		return 0;
	}
	close(outcome[1]);
	must(read(outcome[0], &status, sizeof(status)) > 0, "hear how the command ended");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
