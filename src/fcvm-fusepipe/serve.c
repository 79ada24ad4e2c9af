/* The command that serves: its settings, its start, and its orders from a runner. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>

#include "cli/process.h"
#include "commands.h"
#include "control/control.h"
#include "core/io.h"
#include "export.h"
#include "nodes.h"
#include "patrol.h"
#include "powers.h"
#include "readers.h"
#include "ring.h"
#include "session.h"
#include "state.h"
#include "store/volume.h"
#include "stream.h"
#include "text/env.h"
#include "text/volume_settings.h"
#include "trace.h"

struct export export = { .owners_fd = -1 };

static int64_t stream_fd = -1, control_fd = -1, state_fd = -1, chosen_trace_fd = STDERR_FILENO;
static const char *owners_path;

static int open_root(const char *path, struct fcvm_error *err)
{
	AUTO_FILE(root);

	int r = file_adopt(&root, open(path, O_PATH | O_CLOEXEC));
	if (r < 0)
		return fcvm_fail_code(err, r, "open %s", path);
	if (!S_ISDIR(root.real.st_mode) && !S_ISREG(root.real.st_mode))
		return fcvm_fail(err, -EINVAL, "%s is neither a directory nor a regular file",
				 path);
	export.device = root.real.st_dev;
	return nodes_init(&root) < 0 ? fcvm_fail_memory(err) : 0;
}

/* Without a store it still serves, and only cannot give links and the like another owner. */
static int open_owners(struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;

	if (owners_path) {
		export.owners_fd = fcvm_open_dir(AT_FDCWD, owners_path);
		return export.owners_fd < 0 ? fcvm_fail_errno(err, "open %s", owners_path) : 0;
	}
	if (fcvm_store_open(&store, err) == 0)
		export.owners_fd = fcvm_volume_open_owners(store.fd);
	return 0;
}

/* False once the runner has gone. */
static bool take_order(void)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { { -1 } };
	FCVM_AUTO_BUFFER struct fcvm_buffer order = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct fcvm_error err;

	if (fcvm_socket_receive((int)control_fd, &order, &passed) <= 0)
		return false;
	readers_pause();
	int r = state_save(passed.fds[0], &err);

	readers_resume();
	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, r < 0 ? err.message : NULL);
	fcvm_control_send((int)control_fd, r < 0 ? FCVM_FRAME_FAILED : FCVM_FRAME_DONE, &fields,
			  NULL);
	return true;
}

static int await_end(int ended_fd, int patrol_fd, struct fcvm_error *err)
{
	struct pollfd awaited[] = { { ended_fd, POLLIN },
				    { (int)control_fd, POLLIN },
				    { patrol_fd, POLLIN } };

	for (;;) {
		if (TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), -1)) < 0)
			return fcvm_fail_errno(err, "wait for the client");
		if (awaited[0].revents)
			return readers_result(err);
		if (awaited[1].revents && !take_order())
			return 0;
		if (awaited[2].revents)
			patrol_make_round();
	}
}

static int prepare(const char *path, const struct fcvm_volume_settings *settings,
		   struct fcvm_error *err)
{
	export.own_uid = geteuid();
	export.own_gid = getegid();
	export.is_root = export.own_uid == 0;
	export.is_delegated &= settings->allows_writeback;
	export.drops_privileges = settings->has_xattr_fast_path;
	trace_fd = (int)chosen_trace_fd;

	int r = open_root(path, err) ?: open_owners(err);
	if (r < 0)
		return r;
	fcvm_close_strays((int[]){ (int)stream_fd, (int)control_fd, (int)state_fd, trace_fd,
				   export.owners_fd, nodes_get(FUSE_ROOT_ID)->pin },
			  6);
	cli_allow_many_files();
	umask(0);
	if (stream_fd >= 0)
		stream_open((int)stream_fd, (int)stream_fd);
	else
		stream_open(STDIN_FILENO, STDOUT_FILENO);
	ring_prepare();
	return session_open(err) ?: powers_settle(nodes_get(FUSE_ROOT_ID)->pin, err);
}

static int serve(char **operands, struct fcvm_error *err)
{
	struct fcvm_volume_settings settings;

	int r = fcvm_volume_settings_read(&settings, err) ?: prepare(operands[0], &settings, err);
	if (r == 0 && state_fd >= 0)
		r = state_restore((int)state_fd, err);
	if (r < 0)
		return r;
	int patrol_fd = patrol_open();

	if (patrol_fd < 0)
		return fcvm_fail_errno(err, "make a timer");
	patrol_wake();
	int ended_fd = readers_start(settings.readers, err);

	return ended_fd < 0 ? ended_fd : await_end(ended_fd, patrol_fd, err);
}

static const struct cli_option options[] = {
	{ "fd", "FD", "the stream (default: standard input and output)", cli_number, &stream_fd, 0,
	  INT_MAX },
	{ "read-only", NULL, "refuse every change", cli_flag, &export.is_read_only },
	{ "delegated", NULL, "let the client cache writes; it must be the only writer", cli_flag,
	  &export.is_delegated },
	{ "suid", NULL, "let it make real set-uid files and capabilities", cli_flag,
	  &export.allows_setuid },
	{ "dev", NULL, "let it make real device nodes", cli_flag, &export.allows_devices },
	{ "owners", "DIR", "keep the owners of links and the like here", cli_text, &owners_path },
	{ "control-fd", "FD", "save the state when this socket asks", cli_number, &control_fd, 3,
	  INT_MAX },
	{ "state-fd", "FD", "go on from this saved state", cli_number, &state_fd, 3, INT_MAX },
	{ "trace-fd", "FD", "print traces here", cli_number, &chosen_trace_fd, 2, INT_MAX },
	{ 0 },
};

const struct cli_command serve_command = {
	"serve", "PATH", "Serve a directory or a file until the client goes.", options, 1, 1, serve,
};
