#include "ops/runner.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/channel.h"
#include "core/clock.h"
#include "core/io.h"

/* Longer than a runner waits for its guest to write out its mounts. One that is starting has none.
 */
#define END_LIMIT_MS 150000
#define CANCEL_LIMIT_MS 1000

_Static_assert(FCVM_ERROR_FD < FCVM_MAX_SUBPROCESS_FDS, "fcvm_subprocess_start() passes them all");

/* `fds` are those that the chain would get. */
static int claim_member(struct fcvm_runner *runner, const struct fcvm_chain *chain, const int *fds,
			struct fcvm_error *why)
{
	struct fcvm_claim claim = *chain->claim;

	int r = fcvm_subprocess_open_messages(&runner->process, why);
	if (r < 0)
		return r;
	for (int i = 0; i < FCVM_STREAM_COUNT; i++)
		claim.fds[FCVM_CLAIM_INPUT + i] = fds[FCVM_INPUT_FD + i];
	claim.fds[FCVM_CLAIM_MESSAGES] = runner->process.messages;
	claim.fds[FCVM_CLAIM_READY] = fds[FCVM_READY_FD];
	claim.fds[FCVM_CLAIM_LEASH] = fds[FCVM_LEASH_FD];
	claim.fds[FCVM_CLAIM_RECORD] = fds[FCVM_RECORD_FD];
	FCVM_AUTO_CLOSE int connection =
		fcvm_claim_make(chain->pool_fd, &claim, &runner->process.pidfd, why);

	return MIN(connection, 0);
}

int fcvm_runner_start(struct fcvm_runner *runner, const struct fcvm_chain *chain,
		      struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int ready = fcvm_open_socket_pair(SOCK_STREAM, &runner->ready);
	bool has_leash = chain->streams && !chain->has_no_leash;
	FCVM_AUTO_CLOSE int leash =
		has_leash ? fcvm_open_socket_pair(SOCK_STREAM, &runner->leash) : -1;

	if (chain->streams)
		runner->last_record = memfd_create("record", MFD_CLOEXEC);
	if (ready < 0 || (has_leash && leash < 0) || (chain->streams && runner->last_record < 0))
		return fcvm_fail_errno(err, "make a runner's descriptors");
	int fds[FCVM_ERROR_FD + 1] = {
		-1, -1, -1, chain->source_fd, ready, leash, runner->last_record
	};

	if (chain->streams)
		memcpy(&fds[FCVM_INPUT_FD], chain->streams, 3 * sizeof(*fds));
	int r = chain->claim ? claim_member(runner, chain, fds,
					    chain->argv ? &(struct fcvm_error){ "" } : err)
			     : -ENOENT;

	if (r == 0 || !chain->argv)
		return r;
	return fcvm_subprocess_start(&runner->process, chain->argv, chain->environment, fds,
				     chain->streams ? FCVM_COUNT(fds) : FCVM_READY_FD + 1, err);
}

int fcvm_runner_await(struct fcvm_runner *runner)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	FCVM_AUTO_CLOSE int ready = fcvm_take_fd(&runner->ready);
	struct fcvm_error ignored;
	int64_t status = -EPIPE;

	while (fcvm_buffer_read(&line, ready, FCVM_KIB) > 0 &&
	       !memchr(line.data, '\n', line.length))
		continue;
	char *rest = fcvm_buffer_text(&line);
	const char *text = strsep(&rest, "\n") ?: "", *id = fcvm_after_prefix(text, "ready ");

	if (id) {
		snprintf(runner->id, sizeof(runner->id), "%s", id);
		return 0;
	}
	fcvm_parse_number(fcvm_after_prefix(text, "failed ") ?: "", 1, 255, &status, &ignored);
	return (int)status;
}

bool fcvm_runner_await_hold(const struct fcvm_runner *runner)
{
	char line[sizeof(FCVM_HELD_LINE)] = "";

	TEMP_FAILURE_RETRY(recv(runner->ready, line, sizeof(line) - 1, MSG_PEEK));
	return strcmp(line, FCVM_HELD_LINE) == 0 && read(runner->ready, line, sizeof(line) - 1) > 0;
}

void fcvm_runner_release(const struct fcvm_runner *runner)
{
	send(runner->ready, "", 1, MSG_NOSIGNAL);
}

/* If its output could not all be written, it has left a second. */
cJSON *fcvm_runner_last_record(const struct fcvm_runner *runner)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	const char *line = runner->last_record < 0
				   ? ""
				   : fcvm_read_memory_file(runner->last_record, &contents);
	const char *second = strstr(line, "\n{");

	return *line ? cJSON_Parse(second ?: line) : NULL;
}

int fcvm_chain_become(char *const *argv, int source_fd, int ready_fd, struct fcvm_error *err)
{
	/* Out of the way first, as either may have the other's number. */
	FCVM_AUTO_CLOSE int source = fcntl(source_fd, F_DUPFD_CLOEXEC, FCVM_READY_FD + 1);
	FCVM_AUTO_CLOSE int ready = fcntl(ready_fd, F_DUPFD_CLOEXEC, FCVM_READY_FD + 1);

	if (dup2(source, FCVM_SOURCE_FD) >= 0 && dup2(ready, FCVM_READY_FD) >= 0)
		execvp(argv[0], argv);
	return fcvm_fail_errno(err, "run %s", argv[0]);
}

void fcvm_chain_name_streams(bool has_leash, struct fcvm_list *argv)
{
	if (has_leash)
		fcvm_list_printf(argv, "--leash-fd=%d", FCVM_LEASH_FD);
	fcvm_list_printf(argv, "--record-fd=%d", FCVM_RECORD_FD);
	fcvm_list_printf(argv, "--input-fd=%d", FCVM_INPUT_FD);
	fcvm_list_printf(argv, "--output-fd=%d", FCVM_OUTPUT_FD);
	fcvm_list_printf(argv, "--error-fd=%d", FCVM_ERROR_FD);
}

/* Closing is not enough, as the caller may have forked. */
void fcvm_runner_dismiss(const struct fcvm_runner *runner)
{
	shutdown(runner->leash, SHUT_RDWR);
}

void fcvm_runner_end(struct fcvm_runner *runner, const struct fcvm_store *store)
{
	if (runner->process.pidfd < 0)
		return;
	fcvm_runner_dismiss(runner);
	fcvm_wait_fd(runner->process.pidfd, POLLIN,
		     fcvm_now_ms() + (runner->id[0] ? END_LIMIT_MS : CANCEL_LIMIT_MS));
	fcvm_subprocess_close(&runner->process);
	/* One that wrote no record was killed, and has left its directory behind. */
	if (lseek(runner->last_record, 0, SEEK_END) <= 0)
		fcvm_vmdir_sweep(store);
}

void fcvm_runner_close(struct fcvm_runner *runner)
{
	if (runner->process.pidfd >= 0 && fcvm_wait_fd(runner->process.pidfd, POLLIN, 0) < 0)
		fcvm_close(&runner->process.pidfd);
	fcvm_subprocess_close(&runner->process);
	fcvm_close(&runner->ready);
	fcvm_close(&runner->leash);
	fcvm_close(&runner->last_record);
}
