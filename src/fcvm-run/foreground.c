#include "foreground.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cli/keyboard.h"
#include "cli/terminal.h"
#include "core/clock.h"
#include "core/io.h"

static int stay_in_foreground(pid_t runner, struct cli_keyboard *keyboard, int signals, int leash,
			      struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	FCVM_AUTO_CLOSE int pidfd = pidfd_open(runner, 0);
	bool has_ended = false, has_signal = false;
	int r = pidfd < 0 ? fcvm_errno() : 0, wait_status;

	while (r == 0 && !has_ended && !keyboard->wants_detach) {
		fcvm_loop_watch(&loop, &pidfd, POLLIN, fcvm_loop_set_flag, &has_ended);
		fcvm_loop_watch(&loop, &signals, POLLIN, fcvm_loop_set_flag, &has_signal);
		cli_keyboard_watch(keyboard, &loop);
		r = fcvm_loop_turn(&loop, FCVM_NEVER);
		for (int number; has_signal && (number = cli_signals_next(signals));)
			kill(runner, number);
		has_signal = false;
	}
	if (r < 0)
		return fcvm_fail_code(err, r, "wait for the runner");
	if (!has_ended && fcvm_write_all(leash, "", 1) == 0)
		return 0;
	return waitpid(runner, &wait_status, 0) < 0 ? fcvm_fail_errno(err, "wait for the runner")
						    : fcvm_status_of(wait_status);
}

int foreground_split(const char *detach_keys, int *runners_fd, int *ret_leash,
		     struct fcvm_error *err)
{
	FCVM_CLEANUP(cli_keyboard_close) struct cli_keyboard keyboard = CLI_KEYBOARD_INIT;
	FCVM_AUTO_CLOSE int keys = cli_keyboard_open(&keyboard, detach_keys, err);
	FCVM_AUTO_CLOSE int signals = keys < 0 ? keys : cli_signals_open(err);
	int ends[2];

	if (signals < 0)
		return signals;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int held = ends[0];
	FCVM_AUTO_CLOSE int leash = ends[1];

	/*
	 * Before the fork, so that either process can restore the terminal if the other is killed.
	 */
	cli_terminal_take();
	pid_t runner = fork();

	if (runner == 0) {
		setsid();
		dup2(keys, STDIN_FILENO);
		/* It keeps this end too, so the input stays open for whoever attaches later. */
		keyboard.relay = -1;
		*ret_leash = fcvm_take_fd(&held);
		return 0;
	}
	fcvm_close(&held);
	fcvm_close(runners_fd);
	int r = runner < 0 ? fcvm_fail_errno(err, "start the runner")
			   : stay_in_foreground(runner, &keyboard, signals, leash, err);

	cli_terminal_restore();
	return r;
}
