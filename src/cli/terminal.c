#include "cli/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

static struct termios original;
static int taken = -1;

int cli_signals_open(struct fcvm_error *err)
{
	/* These are about this process itself. */
	static const int own[] = {
		SIGCHLD, SIGPIPE, SIGURG, SIGTSTP, SIGTTIN, SIGTTOU, SIGABRT,
		SIGBUS,	 SIGFPE,  SIGILL, SIGSEGV, SIGSYS,  SIGTRAP, SIGXFSZ,
	};
	struct sigaction hang_up;
	sigset_t set;

	sigfillset(&set);
	for (size_t i = 0; i < FCVM_COUNT(own); i++)
		sigdelset(&set, own[i]);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup(1). */
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	int fd = sigprocmask(SIG_BLOCK, &set, NULL) < 0
			 ? -1
			 : signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);

	return fd < 0 ? fcvm_fail_errno(err, "catch signals") : fd;
}

int cli_signals_next(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

bool cli_signals_insist(int number)
{
	static unsigned interrupts;

	return (number == SIGINT || number == SIGTERM) && ++interrupts >= 3;
}

bool cli_terminal_size(uint16_t *ret_rows, uint16_t *ret_columns)
{
	const int preferred[] = { taken, STDOUT_FILENO, STDIN_FILENO, STDERR_FILENO };
	struct winsize size;

	for (size_t i = 0; i < FCVM_COUNT(preferred); i++) {
		if (ioctl(preferred[i], TIOCGWINSZ, &size) == 0) {
			*ret_rows = size.ws_row;
			*ret_columns = size.ws_col;
			return true;
		}
	}
	return false;
}

bool cli_terminal_is_wanted(const struct fcvm_process *process)
{
	const uint64_t both = FCVM_PROCESS_STDIN | FCVM_PROCESS_TERMINAL;

	return (process->flags & both) == both;
}

int cli_terminal_offer(struct fcvm_process *process, bool types, struct fcvm_error *err)
{
	if (types && !isatty(STDIN_FILENO))
		return fcvm_fail(err, -ENOTTY, "standard input is not a terminal; drop -t, or -i");
	if (process->flags & FCVM_PROCESS_TERMINAL)
		cli_terminal_size(&process->rows, &process->columns);
	return 0;
}

void cli_terminal_take(void)
{
	if (tcgetattr(STDIN_FILENO, &original) == 0)
		taken = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	cli_terminal_retake();
}

void cli_terminal_retake(void)
{
	struct termios raw = original;

	cfmakeraw(&raw);
	if (taken >= 0)
		tcsetattr(taken, TCSANOW, &raw);
}

void cli_terminal_restore(void)
{
	if (taken >= 0)
		tcsetattr(taken, TCSANOW, &original);
	cli_terminal_forget();
}

void cli_terminal_forget(void)
{
	fcvm_close(&taken);
}
