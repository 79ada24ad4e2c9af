#include "command.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "core/io.h"
#include "core/process.h"

#define MAX_OUTPUT FCVM_MIB

static int run_with_streams(char **argv, int input, int output, struct fcvm_error *err)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int status;

	posix_spawn_file_actions_init(&actions);
	int failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)
			      ?: posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (failure == 0)
		failure = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (failure != 0)
		return fcvm_fail_code(err, -failure, "run %s", argv[0]);
	if (waitpid(pid, &status, 0) < 0)
		return fcvm_fail_errno(err, "wait for %s", argv[0]);
	if (status != 0)
		return fcvm_fail(err, -EIO, "%s ended with status %d", argv[0],
				 fcvm_status_of(status));
	return 0;
}

int command_run(char **argv, const struct fcvm_buffer *input, struct fcvm_buffer *output,
		struct fcvm_error *err)
{
	/* Unlike pipes, files never make either side wait. */
	FCVM_AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
	FCVM_AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);

	int r = in < 0 || out < 0 ? fcvm_errno()
				  : fcvm_pwrite_all(in, input->data, input->length, 0);
	if (r < 0)
		return fcvm_fail_code(err, r, "make the streams of %s", argv[0]);
	r = run_with_streams(argv, in, out, err);
	if (r < 0)
		return r;
	lseek(out, 0, SEEK_SET);
	r = fcvm_read_to_end(out, MAX_OUTPUT, output);
	return r < 0 ? fcvm_fail_code(err, r, "read the output of %s", argv[0]) : 0;
}
