#include "stand_in.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <utmp.h>

#include "cli/terminal.h"
#include "confine/confine.h"
#include "confine/filters.h"
#include "control/socket.h"
#include "core/io.h"

struct outcome {
	int result;
	struct fcvm_error error;
};

pid_t stand_in_fork(int *ret_socket, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int parents = -1, childs = fcvm_open_socket_pair(SOCK_SEQPACKET, &parents);
	pid_t pid = childs < 0 ? -1 : fork();

	if (pid < 0)
		return fcvm_fail_errno(err, "start a process");
	if (pid == 0)
		setsid();
	*ret_socket = fcvm_take_fd(pid == 0 ? &childs : &parents);
	return pid;
}

int stand_in_tell(int socket, int result, struct fcvm_error *err)
{
	struct outcome outcome = { result };

	if (result < 0)
		outcome.error = *err;
	if (send(socket, &outcome, sizeof(outcome), MSG_NOSIGNAL) < 0 && result >= 0)
		return fcvm_fail(err, -EPIPE, "the other process of the runtime was killed");
	return result;
}

int stand_in_hear(int socket, struct fcvm_error *err)
{
	struct outcome outcome;

	if (TEMP_FAILURE_RETRY(recv(socket, &outcome, sizeof(outcome), 0)) != sizeof(outcome))
		return fcvm_fail(err, -EPIPE, "the other process of the runtime was killed");
	if (outcome.result < 0)
		*err = outcome.error;
	return outcome.result;
}

/* An engine may be watching for the file, so it appears whole. */
int stand_in_write_pid(const char *path, pid_t pid, struct fcvm_error *err)
{
	char draft[PATH_MAX];

	if (!path)
		return 0;
	snprintf(draft, sizeof(draft), "%s.new", path);
	FCVM_AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd >= 0 && dprintf(fd, "%d", pid) > 0 && rename(draft, path) == 0)
		return 0;
	int r = fcvm_fail_errno(err, "write %s", path);

	unlink(draft);
	return r;
}

static int send_master(const char *path, int master)
{
	FCVM_AUTO_FREE char *copy = strdup(path);
	FCVM_AUTO_BUFFER struct fcvm_buffer name = { 0 };
	FCVM_AUTO_CLOSE int dirfd = copy ? fcvm_open_dir(AT_FDCWD, dirname(copy)) : -ENOMEM;
	const char *slash = strrchr(path, '/');
	FCVM_AUTO_CLOSE int fd =
		dirfd < 0 ? dirfd : fcvm_socket_connect(dirfd, slash ? slash + 1 : path);

	fcvm_buffer_append_text(&name, "/dev/ptmx");
	return fd < 0 ? fd
		      : fcvm_socket_send(fd, &name, &(struct fcvm_passed_fds){ { master }, 1 });
}

/* It is raw, since the guest has a terminal of its own for the editing. */
static int open_console(const struct fcvm_process *process, const char *socket_path,
			struct fcvm_error *err)
{
	struct winsize size = { .ws_row = process->rows, .ws_col = process->columns };
	FCVM_AUTO_CLOSE int master = -1;
	struct termios mode;
	int slave;

	if (openpty(&master, &slave, NULL, NULL, &size) < 0 || tcgetattr(slave, &mode) < 0)
		return fcvm_fail_errno(err, "make a terminal");
	cfmakeraw(&mode);
	if (tcsetattr(slave, TCSANOW, &mode) < 0 || login_tty(slave) < 0)
		return fcvm_fail_errno(err, "take the terminal");
	int r = send_master(socket_path, master);

	return r < 0 ? fcvm_fail_code(err, r, "send the terminal to %s", socket_path) : 0;
}

int stand_in_prepare(struct stand_in *stand_in, const struct process *process,
		     const char *console_socket, struct fcvm_error *err)
{
	static const int own[] = { SIGABRT, SIGBUS,  SIGCHLD, SIGFPE, SIGILL,
				   SIGPIPE, SIGSEGV, SIGSYS,  SIGTRAP };
	sigset_t passed_on;

	sigfillset(&passed_on);
	for (size_t i = 0; i < FCVM_COUNT(own); i++)
		sigdelset(&passed_on, own[i]);
	sigprocmask(SIG_BLOCK, &passed_on, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);

	stand_in->has_terminal = process_has_terminal(process);
	stand_in->signals = signalfd(-1, &passed_on, SFD_NONBLOCK | SFD_CLOEXEC);
	if (stand_in->signals < 0)
		return fcvm_fail_errno(err, "take over the signals");
	return console_socket ? open_console(&process->order, console_socket, err) : 0;
}

/* The runner has the streams, and their other ends must see it close them. A terminal has a size.
 */
static void let_go_of_streams(const struct stand_in *stand_in)
{
	FCVM_AUTO_CLOSE int null =
		stand_in->has_terminal ? -1 : open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
}

int stand_in_start(struct stand_in *stand_in, const struct fcvm_buffer *fields,
		   struct fcvm_error *err)
{
	static const int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };

	int r = fcvm_control_start_in_pod(&stand_in->control, fields, streams, err);
	if (r == 0)
		let_go_of_streams(stand_in);
	return r;
}

int stand_in_confine(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	/* The bundle must stay free to unmount. */
	if (chdir("/") < 0)
		return fcvm_fail_errno(err, "leave the working directory");
	return fcvm_confine(&view, &fcvm_filter_stand_in, 0, err);
}

static void pass_signal_on(const struct stand_in *stand_in, int number)
{
	uint16_t rows, columns;

	if (number != SIGWINCH || !stand_in->has_terminal)
		fcvm_control_signal(&stand_in->control, number);
	else if (cli_terminal_size(&rows, &columns))
		fcvm_control_resize(&stand_in->control, rows, columns);
}

struct fcvm_exit stand_in_wait(struct stand_in *stand_in, int alarm)
{
	struct pollfd awaited[] = { { stand_in->control.fd, POLLIN },
				    { alarm, POLLIN },
				    { stand_in->signals, POLLIN } };
	/* Without its VM, the process is as good as killed. */
	struct fcvm_exit lost = { FCVM_EXIT_SIGNALLED + SIGKILL }, exit;

	while (stand_in->control.input.length == 0 && !awaited[0].revents) {
		if (awaited[1].revents)
			return lost;
		for (int number; (number = cli_signals_next(stand_in->signals)) != 0;)
			pass_signal_on(stand_in, number);
		poll(awaited, FCVM_COUNT(awaited), -1);
	}
	return fcvm_control_await_exit(&stand_in->control, &exit, &lost.error) < 0 ? lost : exit;
}
