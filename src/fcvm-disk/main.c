/* fcvm-disk: serves a disk that is a stack of layers as one file, or writes it out as one. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "confine/confine.h"
#include "core/io.h"
#include "server.h"
#include "store/rights.h"
#include "store/snapshot.h"

static int64_t control_fd = -1, wish_fd = -1, store_fd = -1, fetcher_fd = -1, trace_fd = -1;
static bool is_read_only, is_temporary, is_unordered, reads_ahead;

/* Threads use these until the process ends. */
static struct server server;
static struct fcvm_supply supply = FCVM_SUPPLY_INIT;

static int open_directory(const char *path, struct fcvm_error *err)
{
	int dirfd = fcvm_open_dir(AT_FDCWD, path);

	return dirfd < 0 ? fcvm_fail_code(err, dirfd, "open %s", path) : dirfd;
}

/* The lock that a runner takes for its server. */
static int claim(int dirfd, const char *path, int operation, struct fcvm_error *err)
{
	return flock(dirfd, operation | LOCK_NB) < 0
		       ? fcvm_fail(err, -EBUSY, "%s is in use; stop its VM first", path)
		       : 0;
}

static int confine(int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	FCVM_AUTO_STORE struct fcvm_store store = { (int)store_fd };

	fcvm_view_add(&view, dirfd, "", is_read_only ? FCVM_MAY_READ : FCVM_MAY_MANAGE);
	/* To link layers into snapshots. It can read none of those. */
	if (store.fd >= 0)
		fcvm_view_add(&view, store.fd, FCVM_STORE_TMP,
			      FCVM_MAY(MAKE_REG) | FCVM_MAY(REFER));
	return fcvm_confine(&view, &fcvm_filter_disk_server, fcvm_store_capabilities(&store), err);
}

static enum fcvm_stack_mode choose_mode(void)
{
	if (is_read_only)
		return FCVM_STACK_READ_ONLY;
	if (is_temporary)
		return FCVM_STACK_TEMPORARY;
	return is_unordered ? FCVM_STACK_UNORDERED : FCVM_STACK_DURABLE;
}

static int open_stack(int dirfd, const char *name, struct fcvm_error *err)
{
	struct fcvm_stack_files files;

	int r = fcvm_stack_find(dirfd, name, &files, err);
	if (r < 0)
		return r;
	supply.fetcher = (int)fetcher_fd;
	supply.trace = (int)trace_fd;
	files.supply = fcvm_supply_is_used(&supply) ? &supply : NULL;
	return fcvm_stack_open(&server.stack, &files, choose_mode(), err);
}

static int start(const char *path, const char *name, struct fcvm_error *err)
{
	int dirfd = open_directory(path, err);

	int r = dirfd < 0 || server.has_runner ? MIN(dirfd, 0) : claim(dirfd, path, LOCK_EX, err);
	if (r < 0)
		return r;
	if (!is_read_only && faccessat(dirfd, FCVM_SNAPSHOT_RECORD, F_OK, 0) == 0)
		return fcvm_fail(err, -EROFS, "%s is a snapshot, which must not change", path);
	server.requests =
		(struct requests){ &server.stack, &server.trimmer, (int)wish_fd, reads_ahead };
	server.merger.stack = &server.stack;
	if (requests_open(&server.requests, err) < 0)
		return -ENOTSUP;
	r = confine(dirfd, err) ?: open_stack(dirfd, name, err);
	if (r == 0)
		r = trimmer_open(&server.trimmer, &server.stack, (int)wish_fd, err);
	return r ?: requests_start(&server.requests, err);
}

static int serve(char **operands, struct fcvm_error *err)
{
	signal(SIGPIPE, SIG_IGN);
	server.has_runner = control_fd >= 0;
	server.control = server.has_runner ? (int)control_fd : STDIN_FILENO;

	int r = start(operands[0], operands[1], err);
	int mount = r < 0 ? -1 : server.requests.file.mount;

	if (server.has_runner)
		server_answer(server.control, r, err, mount);
	else if (r == 0 && (printf("/proc/%d/fd/%d\n", getpid(), mount) < 0 || fflush(stdout) != 0))
		r = fcvm_fail_errno(err, "write to standard output");
	return r ?: server_run(&server, err);
}

static int flatten(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	FCVM_AUTO_CLOSE int dirfd = open_directory(operands[0], err);
	struct fcvm_stack_files files;
	struct stat output;

	if (dirfd < 0)
		return dirfd;
	if (fstat(STDOUT_FILENO, &output) < 0 || !S_ISREG(output.st_mode) || output.st_size > 0 ||
	    (fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND))
		return fcvm_fail(err, -EINVAL, "the output must be an empty file, as after >");
	fcvm_view_add(&view, dirfd, "", FCVM_MAY_READ);
	int r = fcvm_confine(&view, &fcvm_filter_disk_server, FCVM_CAP(DAC_OVERRIDE), err)
			?: claim(dirfd, operands[0], LOCK_SH, err);
	if (r == 0)
		r = fcvm_stack_find(dirfd, operands[1], &files, err);
	return r ?: fcvm_stack_flatten(&files, STDOUT_FILENO, err);
}

static int check(char **operands, struct fcvm_error *err)
{
	(void)operands;
	return requests_open(&server.requests, err);
}

static const struct fcvm_option serve_options[] = {
	{ "read-only", NULL, "take no writes", fcvm_as_flag, &is_read_only },
	{ "temporary", NULL, "ignore flushes", fcvm_as_flag, &is_temporary },
	{ "unordered", NULL, "keep the files up to date with no flush", fcvm_as_flag,
	  &is_unordered },
	{ "read-ahead", NULL, "for a reader whose requests are small", fcvm_as_flag, &reads_ahead },
	{ "control-fd", "FD", "take a runner's requests on this socket", fcvm_as_number,
	  &control_fd, 3, INT_MAX },
	{ "wish-fd", "FD", "ask the runner on this socket", fcvm_as_number, &wish_fd, 3, INT_MAX },
	{ "fetcher-fd", "FD", "ask on this socket for what has not arrived", fcvm_as_number,
	  &fetcher_fd, 3, INT_MAX },
	{ "trace-fd", "FD", "note each read of a sealed layer in this file", fcvm_as_number,
	  &trace_fd, 3, INT_MAX },
	{ "store-fd", "FD", "seal into this store", fcvm_as_number, &store_fd, 3, INT_MAX },
	{ 0 },
};

static const struct cli_command serve_command = {
	"serve",
	"DIRECTORY NAME",
	"Print a path to the disk, and serve it until the input ends.",
	serve_options,
	2,
	2,
	serve,
};
static const struct cli_command flatten_command = {
	"flatten", "DIRECTORY NAME", "Write a plain image of the disk.", NULL, 2, 2, flatten,
};
static const struct cli_command check_command = {
	"check",
	"",
	"Fail, and say why, if no disk can be served here.",
	.run = check,
};

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = { &serve_command, &flatten_command,
							      &check_command, NULL };

	(void)argc;
	return cli_main("fcvm-disk", commands, argv);
}
