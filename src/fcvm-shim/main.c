/*
 * containerd-shim-fcvm-v2: containerd's stock shim, with a proxy in front that takes Stats from the
 * guest. The stock shim would report the host's process that stands in for a container.
 */
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "bootstrap.h"
#include "child/program.h"
#include "cli/report.h"
#include "command.h"
#include "config.h"
#include "core/io.h"
#include "core/protocol.h"
#include "members.h"
#include "orphan.h"
#include "proxy.h"
#include "ttrpc.h"

#define PROGRAM "containerd-shim-fcvm-v2"
#define STOCK_SHIM "containerd-shim-runc-v2"

/* In the bundle: symbolic links by which `start` tells `delete` where things are. */
#define SOCKET_LINK "fcvm-shim.sock"
#define ROOT_LINK "fcvm-shim.root"

static const char *value_of(char **argv, const char *flag)
{
	for (; argv[0] && argv[1]; argv++)
		if (strcmp(argv[0], flag) == 0)
			return argv[1];
	return "";
}

static int ensure_proxy(const char *path, const char *runtime_root, struct fcvm_error *err)
{
	AUTO_SOCKETS struct sockets sockets = SOCKETS_INIT;

	int r = sockets_open(path, &sockets, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int lock = sockets_lock(&sockets);
	if (lock < 0)
		return fcvm_fail_code(err, lock, "lock the directory of %s", path);
	/* Then an earlier container of the pod has started both. */
	if (sockets_are_taken_over(&sockets))
		return 0;
	if (orphan_exists(&sockets))
		orphan_kill(&sockets);
	r = proxy_start(&sockets, runtime_root, err);
	if (r < 0)
		orphan_kill_new(&sockets);
	return r;
}

static int start(char **argv, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 }, output = { 0 };

	int r = fcvm_read_to_end(STDIN_FILENO, TTRPC_MAX_MESSAGE, &input);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the runtime's options");
	FCVM_AUTO_FREE char *root = bootstrap_runtime_root(&input, value_of(argv, "-namespace"));
	if (!root)
		return fcvm_fail(err, -EBADMSG, "the runtime's options are malformed");
	r = command_run(argv, &input, &output, err);
	if (r < 0)
		return r;
	FCVM_AUTO_FREE char *path = bootstrap_socket_path(&output);
	if (!path)
		return fcvm_fail(err, -EBADMSG, "the stock shim has named no Unix socket");
	r = ensure_proxy(path, root, err);
	if (r < 0)
		return r;
	if (symlink(path, SOCKET_LINK) < 0 || symlink(root, ROOT_LINK) < 0)
		return fcvm_fail_errno(err, "make a link in the bundle");
	r = fcvm_write_all(STDOUT_FILENO, output.data, output.length);
	return r < 0 ? fcvm_fail_code(err, r, "write to standard output") : 0;
}

static void end_any_orphan(const char *path, const char *runtime_root, struct fcvm_list *members)
{
	AUTO_SOCKETS struct sockets sockets = SOCKETS_INIT;
	struct fcvm_error ignored;
	FCVM_AUTO_CLOSE int lock = sockets_open(path, &sockets, &ignored) ?: sockets_lock(&sockets);

	if (lock < 0 || !orphan_exists(&sockets))
		return;
	members_find(&sockets, runtime_root, members);
	orphan_kill(&sockets);
}

static int become_stock_shim(char **argv, struct fcvm_error *err)
{
	execvp(STOCK_SHIM, argv);
	return fcvm_fail_errno(err, "run " STOCK_SHIM);
}

/* containerd runs this whenever a connection ends, also while the rest of the pod lives on. */
static int clean_up(char **argv, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list members = { 0 };
	char path[PATH_MAX] = "", root[PATH_MAX] = "";

	if (readlink(SOCKET_LINK, path, sizeof(path) - 1) > 0 &&
	    readlink(ROOT_LINK, root, sizeof(root) - 1) > 0)
		end_any_orphan(path, root, &members);
	for (size_t i = 0; i < members.count; i++)
		if (strcmp(members.items[i], value_of(argv, "-id")) != 0 &&
		    members_delete(root, members.items[i], err) < 0)
			cli_report("%s", err->message);
	return become_stock_shim(argv, err);
}

/*
 * containerd passes a runtime's name only to its own shim. The stock one then looks for "runc",
 * which in this directory is fcvm-oci.
 */
static int offer_runtime(struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *runtime = fcvm_find_companion(FCVM_LIBEXEC_FROM_BIN "/shim/runc");
	FCVM_AUTO_BUFFER struct fcvm_buffer path = { 0 };

	/* Without it, the containers would run on the host. */
	if (!runtime || access(runtime, X_OK) < 0)
		return fcvm_fail_errno(err, "find %s", runtime ?: "fcvm-oci");
	fcvm_buffer_printf(&path, "%s:%s", dirname(runtime), getenv("PATH") ?: "/usr/bin");
	if (!fcvm_buffer_text(&path) || setenv("PATH", fcvm_buffer_text(&path), true) < 0)
		return fcvm_fail_memory(err);
	return 0;
}

static int print(const char *text, struct fcvm_error *err)
{
	return puts(text) < 0 || fflush(stdout) != 0
		       ? fcvm_fail_errno(err, "write to standard output")
		       : 0;
}

/* The flags are the stock shim's, and containerd puts the action after them. */
static int dispatch(char **argv, const char *action, struct fcvm_error *err)
{
	if (strcmp(action, "start") == 0)
		return offer_runtime(err) ?: start(argv, err);
	if (strcmp(action, "delete") == 0)
		return offer_runtime(err) ?: clean_up(argv, err);
	if (strcmp(action, "-info") == 0 || strcmp(action, "-v") == 0)
		return offer_runtime(err) ?: become_stock_shim(argv, err);
	if (strcmp(action, "--version") == 0)
		return print(PROGRAM " " FCVM_VERSION, err);
	if (strcmp(action, "--help") == 0)
		return print("Usage: " PROGRAM " FLAG... start|delete\n\n"
			     "containerd runs this for fcvm-oci, to have each container's use of "
			     "CPU and\n"
			     "memory from its guest. See " PROGRAM "(1).",
			     err);
	return fcvm_fail(err, -EINVAL, "this is for containerd to run; see " PROGRAM "(1)");
}

int main(int argc, char **argv)
{
	struct fcvm_error err;

	cli_report_init(PROGRAM);
	argv[0] = STOCK_SHIM;
	if (dispatch(argv, argc > 1 ? argv[argc - 1] : "", &err) == 0)
		return EXIT_SUCCESS;
	cli_report("%s", err.message);
	return FCVM_EXIT_FAILURE;
}
