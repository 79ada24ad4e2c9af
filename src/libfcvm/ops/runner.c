#include "ops/runner.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/io.h"

/* Longer than a runner waits for its guest to write out its mounts. One that is starting has none.
 */
#define END_LIMIT_MS 150000
#define CANCEL_LIMIT_MS 1000

_Static_assert(FCVM_ERROR_FD < FCVM_MAX_SUBPROCESS_FDS, "fcvm_subprocess_start() passes them all");

/* Returns the runner's end. */
static int open_pair(int *ret_own)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*ret_own = ends[0];
	return ends[1];
}

int fcvm_runner_start(struct fcvm_runner *runner, const struct fcvm_chain *chain,
		      struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int ready = open_pair(&runner->ready);
	FCVM_AUTO_CLOSE int leash = chain->streams ? open_pair(&runner->leash) : -1;

	if (chain->streams)
		runner->last_record = memfd_create("record", MFD_CLOEXEC);
	if (ready < 0 || (chain->streams && (leash < 0 || runner->last_record < 0)))
		return fcvm_fail_errno(err, "make a runner's descriptors");
	int fds[FCVM_ERROR_FD + 1] = {
		-1, -1, -1, chain->point_fd, ready, leash, runner->last_record
	};

	if (chain->streams)
		memcpy(&fds[FCVM_INPUT_FD], chain->streams, 3 * sizeof(*fds));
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
