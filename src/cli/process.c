#include "cli/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

void cli_close_streams(void)
{
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
}

void cli_announce_failure(int ready_fd, int status)
{
	if (ready_fd >= 0)
		dprintf(ready_fd, "failed %d\n", status);
}

void cli_allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}
