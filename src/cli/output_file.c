#include "cli/output_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int cli_output_file_open(struct cli_output_file *file, const char *path, struct fcvm_error *err)
{
	bool is_stdout = !path || strcmp(path, "-") == 0;
	struct stat status;

	file->path = is_stdout ? "standard output" : path;
	if (is_stdout && isatty(STDOUT_FILENO))
		return fcvm_fail(err, -EINVAL,
				 "an archive is not for a terminal; use -o, or a pipe");
	if (is_stdout) {
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		/* A link may be /dev/stdout, which a rename would replace. */
		file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	} else {
		fcvm_buffer_printf(&file->draft, "%s.XXXXXX", path);
		if (!fcvm_buffer_text(&file->draft))
			return fcvm_fail_memory(err);
		file->fd = mkostemp(fcvm_buffer_text(&file->draft), O_CLOEXEC);
	}
	return file->fd < 0 ? fcvm_fail_errno(err, "write %s", file->path) : 0;
}

int cli_output_file_close(struct cli_output_file *file, int result, struct fcvm_error *err)
{
	const char *draft =
		file->fd >= 0 && file->draft.length ? fcvm_buffer_text(&file->draft) : NULL;

	if (draft && result == 0 && (fsync(file->fd) < 0 || rename(draft, file->path) < 0))
		result = fcvm_fail_errno(err, "write %s", file->path);
	if (draft && result < 0)
		unlink(draft);
	fcvm_close(&file->fd);
	fcvm_buffer_free(&file->draft);
	return result;
}
