/* Claiming a member in place of running a chain, and standing in for its runner. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>

#include "cli/report.h"
#include "cli/terminal.h"
#include "commands.h"
#include "control/claim.h"
#include "core/clock.h"
#include "core/endpoint.h"
#include "core/io.h"
#include "core/loop.h"
#include "spec/options.h"
#include "store/server.h"

/* Takes one option of the chain, whose value may be the next word. Returns how many it took. */
static int read_option(char **words, struct fcvm_spec *spec, struct fcvm_claim *claim,
		       struct fcvm_error *why)
{
	const char *word = words[0] + strlen("--");
	const struct fcvm_spec_option *row = fcvm_spec_find(word, fcvm_is_for_start);
	bool takes_next = row && row->value_name && !fcvm_option_value(word) && words[1];
	const char *value = takes_next ? words[1] : fcvm_option_value(word);
	FCVM_AUTO_BUFFER struct fcvm_buffer joined = { 0 };

	fcvm_buffer_printf(&joined, takes_next ? "%s=%s" : "%s", word, value);
	bool is_own =
		fcvm_option_is_named(word, "server") || fcvm_option_is_named(word, "ready-fd");

	if (!row || !fcvm_buffer_text(&joined) ||
	    !(is_own || fcvm_claim_add_option(claim, fcvm_buffer_text(&joined), environ)))
		return fcvm_fail(why, -ENOTSUP, "a member cannot take --%.*s",
				 (int)strcspn(word, "="), word);
	int r = fcvm_spec_set(spec, row, value, why);

	/* Parsing that option has kept its descriptor from the chain. */
	fcntl(spec->launch.ready_fd, F_SETFD, 0);
	return r ?: 1 + takes_next;
}

/* The chain is fcvm-net and fcvm-run, each with its options and "--". */
static int read_chain(char **words, struct fcvm_spec *spec, struct fcvm_claim *claim,
		      struct fcvm_error *why)
{
	for (int program = 0; program < 2 && *words; program++) {
		for (words++; *words && fcvm_after_prefix(*words, "--") && (*words)[2];) {
			int count = read_option(words, spec, claim, why);
			if (count < 0)
				return count;
			words += count;
		}
		words += *words && strcmp(*words, "--") == 0;
	}
	if (*words || !spec->launch.server_pid)
		return fcvm_fail(why, -ENOTSUP, "the chain is not that of a served clone");
	/* In another session, the member would read a terminal even while this is in the
	 * background. */
	if (spec->process.is_interactive && isatty(STDIN_FILENO))
		return fcvm_fail(why, -ENOTSUP, "a member does not read a terminal");
	return 0;
}

static int ask(char **chain, struct fcvm_spec *spec, int *ret_pidfd, struct fcvm_error *why)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_CLAIM struct fcvm_claim claim = FCVM_CLAIM_INIT;

	int r = read_chain(chain, spec, &claim, why) ?: fcvm_store_open(&store, why);
	if (r < 0)
		return r;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		claim.fds[FCVM_CLAIM_INPUT + fd] = fcvm_endpoint_copy(fd, fd != STDIN_FILENO);
	claim.fds[FCVM_CLAIM_MESSAGES] = dup(STDERR_FILENO);
	claim.fds[FCVM_CLAIM_READY] = spec->launch.ready_fd < 0 ? -1 : dup(spec->launch.ready_fd);
	fcvm_claim_list_settings(environ, true, &claim.settings);
	FCVM_AUTO_CLOSE int home = fcvm_server_find(&store, (pid_t)spec->launch.server_pid);

	return fcvm_claim_make(home, &claim, ret_pidfd, why);
}

/* The member's last act is to send its status. If this process dies first, it ends its VM. */
static int stand_in(int connection, int runner, int signals, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	bool has_ended = false, has_signal = false;
	int last_signal = 0, r = 0;
	uint8_t status;

	while (r == 0 && !has_ended) {
		fcvm_loop_watch(&loop, &connection, POLLIN, fcvm_loop_set_flag, &has_ended);
		fcvm_loop_watch(&loop, &signals, POLLIN, fcvm_loop_set_flag, &has_signal);
		r = fcvm_loop_turn(&loop, FCVM_NEVER);
		for (int number; (number = cli_signals_next(signals)) != 0; last_signal = number)
			pidfd_send_signal(runner, number, NULL, 0);
	}
	if (r == 0 && read(connection, &status, 1) == 1)
		return status;
	/* That may have reached the member before the claim did. */
	if (last_signal == SIGINT || last_signal == SIGTERM || last_signal == SIGHUP)
		return FCVM_EXIT_SIGNALLED + last_signal;
	return fcvm_fail(err, -EPIPE, "the VM's runner was killed");
}

static int claim(char **chain, struct fcvm_error *err)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	FCVM_AUTO_CLOSE int runner = -1, connection = ask(chain, &spec, &runner, err);

	if (connection < 0) {
		cli_log("starting a plain clone: %s", err->message);
		execvp(chain[0], chain);
		return fcvm_fail_errno(err, "run %s", chain[0]);
	}
	if (spec.launch.is_detached)
		return 0;
	FCVM_AUTO_CLOSE int signals = cli_signals_open(err);

	/* Its writer learns from this that nobody reads any more. */
	close(STDIN_FILENO);
	fcvm_close(&spec.launch.ready_fd);
	return signals < 0 ? signals : stand_in(connection, runner, signals, err);
}

const struct cli_command claim_command = {
	"claim",
	"CHAIN...",
	"Claim a member of the pool that the chain's --server has, or else become the chain.",
	NULL,
	1,
	CLI_ANY_NUMBER,
	claim,
};
