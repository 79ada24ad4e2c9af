#include "helper.h"

#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "bounds.h"
#include "core/error.h"
#include "core/io.h"

int helper_run(char *const *argv, const char *input, struct fcvm_buffer *answer)
{
	FCVM_AUTO_CLOSE int question = memfd_create("question", MFD_CLOEXEC);
	FCVM_AUTO_CLOSE int output = memfd_create("answer", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	if (question < 0 || output < 0 || fcvm_pwrite_all(question, input, strlen(input), 0) < 0)
		return fcvm_errno();
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, question, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	int r = -posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (r < 0)
		return r;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || lseek(output, 0, SEEK_SET) < 0)
		return fcvm_errno();
	return fcvm_read_to_end(output, MAX_DOCUMENT_SIZE, answer) ?: status;
}
