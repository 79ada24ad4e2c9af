/* The command that serves: its settings, its start, and its orders from a runner. */
#include <limits.h>
#include <poll.h>

#include "changes.h"
#include "cli/process.h"
#include "commands.h"
#include "confinement.h"
#include "control/control.h"
#include "copy.h"
#include "core/io.h"
#include "export.h"
#include "nodes.h"
#include "numbers.h"
#include "polling.h"
#include "readers.h"
#include "ring.h"
#include "session.h"
#include "stamps.h"
#include "state.h"
#include "stream.h"
#include "text/volume_settings.h"
#include "trace.h"

static int64_t stream_fd = -1, control_fd = -1, state_fd = -1, numbers_fd = -1;
static int64_t chosen_trace_fd = STDERR_FILENO, kept_fd = -1;
static const char *owners_path;
static bool keeps_stamps;

static void answer(int result, const struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, result < 0 ? err->message : NULL);
	fcvm_put_number(&fields, FCVM_FIELD_STATUS, (uint64_t)-result);
	fcvm_control_send((int)control_fd, result < 0 ? FCVM_FRAME_FAILED : FCVM_FRAME_DONE,
			  &fields, NULL);
}

/* False once the runner has gone. */
static bool take_order(void)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { { -1 } };
	FCVM_AUTO_BUFFER struct fcvm_buffer order = { 0 };
	struct fcvm_frame frame;
	struct fcvm_error err;

	if (fcvm_socket_receive((int)control_fd, &order, &passed) <= 0 ||
	    fcvm_frame_parse(fcvm_bytes_of(&order), &frame) <= 0)
		return false;
	readers_pause();
	int r = state_save(passed.fds[0], fcvm_get_number(frame.payload, FCVM_FIELD_FLAGS, 0),
			   &err);

	if (r == 0 && passed.count > 1)
		r = copy_pack(passed.fds[1], &err);
	readers_resume();
	answer(r, &err);
	return true;
}

static int await_end(int ended_fd, int polling_fd, struct fcvm_error *err)
{
	struct pollfd awaited[3 + CHANGES_AWAITED] = { { ended_fd, POLLIN },
						       { (int)control_fd, POLLIN },
						       { polling_fd, POLLIN } };

	for (;;) {
		changes_await(awaited + 3);
		if (TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), -1)) < 0)
			return fcvm_fail_errno(err, "wait for the client");
		if (awaited[0].revents)
			return readers_result(err);
		if (awaited[1].revents && !take_order())
			return 0;
		if (awaited[2].revents)
			polling_run();
		changes_heed(awaited + 3);
	}
}

static int prepare(const char *path, const struct fcvm_volume_settings *settings,
		   struct fcvm_error *err)
{
	export.is_copy = numbers_fd >= 0;
	export.is_delegated &= settings->allows_writeback;
	export.drops_privileges = settings->has_xattr_fast_path;
	trace_fd = (int)chosen_trace_fd;

	int r = export_open(path, owners_path, err)
			?: export.is_copy ? numbers_load((int)numbers_fd, err)
					  : 0;
	if (r < 0)
		return r;
	fcvm_close_strays((int[]){ (int)stream_fd, (int)control_fd, (int)state_fd, trace_fd,
				   export.owners_fd, nodes_get(FUSE_ROOT_ID)->pin, (int)kept_fd },
			  7);
	cli_allow_many_files();
	if (keeps_stamps)
		stamps_begin(nodes_get(FUSE_ROOT_ID)->pin);
	if (stream_fd >= 0)
		stream_open((int)stream_fd, (int)stream_fd);
	else
		stream_open(STDIN_FILENO, STDOUT_FILENO);
	ring_prepare();
	if (changes_prepare() < 0)
		return fcvm_fail_errno(err, "make a timer");
	return session_open(err) ?: confinement_enter(-1, err);
}

/* The runner hears how it went before the client hears anything. */
static int resume(struct fcvm_error *err)
{
	int r = state_restore((int)state_fd, err);

	if (control_fd >= 0)
		answer(r, err);
	if (r == 0)
		state_announce();
	return r;
}

static int serve(char **operands, struct fcvm_error *err)
{
	struct fcvm_volume_settings settings;

	int r = fcvm_volume_settings_read(&settings, err) ?: prepare(operands[0], &settings, err);
	if (r == 0 && state_fd >= 0)
		r = resume(err);
	if (r < 0)
		return r;
	int polling_fd = polling_open();

	if (polling_fd < 0)
		return fcvm_fail_errno(err, "make a timer");
	polling_wake();
	int ended_fd = readers_start(settings.readers, err);

	return ended_fd < 0 ? ended_fd : await_end(ended_fd, polling_fd, err);
}

static const struct fcvm_option options[] = {
	{ "fd", "FD", "the stream (default: standard input and output)", fcvm_as_number, &stream_fd,
	  0, INT_MAX },
	{ "read-only", NULL, "refuse every change", fcvm_as_flag, &export.is_read_only },
	{ "delegated", NULL, "let the client cache writes; it must be the only writer",
	  fcvm_as_flag, &export.is_delegated },
	{ "suid", NULL, "let it make real set-uid files and capabilities", fcvm_as_flag,
	  &export.allows_setuid },
	{ "dev", NULL, "let it make real device nodes", fcvm_as_flag, &export.allows_devices },
	{ "acl", NULL, "let it use access control lists", fcvm_as_flag, &export.has_acls },
	{ "owners", "DIR", "keep the owners of links and the like here", fcvm_as_text,
	  &owners_path },
	{ "control-fd", "FD", "save the state when this socket asks", fcvm_as_number, &control_fd,
	  3, INT_MAX },
	{ "state-fd", "FD", "go on from this saved state", fcvm_as_number, &state_fd, 3, INT_MAX },
	{ "numbers-fd", "FD", "PATH is from unpack, which wrote this", fcvm_as_number, &numbers_fd,
	  3, INT_MAX },
	{ "keep-fd", "FD", "keep this open, as a tree of mounts needs", fcvm_as_number, &kept_fd, 3,
	  INT_MAX },
	{ "stamps", NULL, "note what the client reads, for a state that depends on it",
	  fcvm_as_flag, &keeps_stamps },
	{ "trace-fd", "FD", "print traces here", fcvm_as_number, &chosen_trace_fd, 2, INT_MAX },
	{ 0 },
};

const struct cli_command serve_command = {
	"serve", "PATH", "Serve a directory or a file until the client goes.", options, 1, 1, serve,
};
