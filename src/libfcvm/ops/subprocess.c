#include "ops/subprocess.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/io.h"
#include "core/protocol.h"
#include "text/parse.h"

/* Of a longer file, only the end is read. */
#define MAX_READ (8 * FCVM_MIB)

/* By this seal a program knows that its standard error is the memory file, and adds this line. */
#define MESSAGES_SEAL F_SEAL_SHRINK
#define CAUSE_PREFIX "cause="
#define MAX_ERRNO 4095

/* Returns an errno, as do the functions that it calls. */
static int launch(char **argv, char *const *environment, const int *fds, size_t fd_count,
		  pid_t *ret_pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int code = 0;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* In its own session, it gets no signal from the caller's terminal. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < (int)fd_count && code == 0; fd++)
		code = fds[fd] >= 0 ? posix_spawn_file_actions_adddup2(&actions, fds[fd], fd)
				    : posix_spawn_file_actions_addopen(&actions, fd, "/dev/null",
								       O_RDWR, 0);
	if (code == 0)
		code = posix_spawn_file_actions_addclosefrom_np(&actions, (int)fd_count)
			       ?: posix_spawnp(ret_pid, argv[0], &actions, &attributes, argv,
					       environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

/* One that has ended and been reaped already gets a descriptor that is readable, as a pidfd would
 * be. */
static int open_pidfd(pid_t pid)
{
	int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0 && errno == ESRCH)
		pidfd = eventfd(1, EFD_CLOEXEC);
	return pidfd < 0 ? fcvm_errno() : pidfd;
}

int fcvm_subprocess_open_messages(struct fcvm_subprocess *child, struct fcvm_error *err)
{
	fcvm_close(&child->messages);
	child->messages = memfd_create("messages", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (child->messages < 0 || fcntl(child->messages, F_SETFL, O_APPEND) < 0 ||
	    fcntl(child->messages, F_ADD_SEALS, MESSAGES_SEAL) < 0)
		return fcvm_fail_errno(err, "make a memory file");
	return 0;
}

int fcvm_subprocess_start(struct fcvm_subprocess *child, const struct fcvm_list *argv,
			  char *const *environment, const int *fds, size_t fd_count,
			  struct fcvm_error *err)
{
	int copies[FCVM_MAX_SUBPROCESS_FDS] = { 0 }, r = 0;
	pid_t pid = 0;

	if (argv->failed)
		return fcvm_fail_memory(err);
	if ((r = fcvm_subprocess_open_messages(child, err)) < 0)
		return r;
	/* Out of the way first, as each may have another's number. */
	for (size_t i = 0; i < fd_count; i++) {
		int fd = i == STDERR_FILENO ? child->messages : fds[i];

		copies[i] = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FCVM_MAX_SUBPROCESS_FDS);
		if (fd >= 0 && copies[i] < 0)
			r = fcvm_errno();
	}
	r = r ?: -launch(argv->items, environment, copies, fd_count, &pid);
	for (size_t i = 0; i < fd_count; i++)
		fcvm_close(&copies[i]);

	child->pidfd = r ?: open_pidfd(pid);
	if (r == 0 && child->pidfd < 0 && kill(pid, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return child->pidfd < 0 ? fcvm_fail_code(err, child->pidfd, "start %s", argv->items[0]) : 0;
}

int fcvm_subprocess_reap(struct fcvm_subprocess *child)
{
	siginfo_t end = { 0 };

	if (child->pidfd >= 0)
		TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)child->pidfd, &end, WEXITED));
	fcvm_close(&child->pidfd);
	if (end.si_pid == 0)
		return -ECHILD;
	return end.si_status + (end.si_code == CLD_EXITED ? 0 : FCVM_EXIT_SIGNALLED);
}

char *fcvm_read_memory_file(int fd, struct fcvm_buffer *contents)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	size_t size = MIN((size_t)status.st_size, MAX_READ);
	uint8_t *room = fcvm_buffer_reserve(contents, size);

	if (room && fcvm_pread_all(fd, room, size, (uint64_t)status.st_size - size) == 0)
		contents->length += size;
	return fcvm_buffer_text(contents) ?: "";
}

/* Without the program's name. NULL for a line that is no message, or is a guest's console. */
static const char *message_in(const char *line)
{
	const char *colon = strstr(line, ": ");

	return colon && !fcvm_after_prefix(colon, ": console: ") ? colon + 2 : NULL;
}

void fcvm_subprocess_list_lines(const struct fcvm_subprocess *child, struct fcvm_list *lines)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	for (char *rest = fcvm_read_memory_file(child->messages, &contents), *line;
	     (line = strsep(&rest, "\n"));)
		if (*line && !fcvm_after_prefix(line, CAUSE_PREFIX))
			fcvm_list_add(lines, line);
}

/* Returns the last. The others are appended to `earlier`, unless it is NULL or has them. */
static const char *sort_messages(const struct fcvm_list *lines, struct fcvm_list *earlier)
{
	const char *last = NULL;

	for (size_t i = 0; i < lines->count; i++) {
		const char *message = message_in(lines->items[i]);

		if (message && last && earlier && !fcvm_list_has(earlier, last))
			fcvm_list_add(earlier, last);
		last = message ?: last;
	}
	return last;
}

void fcvm_subprocess_last_words(const struct fcvm_subprocess *child, const char *otherwise,
				struct fcvm_error *ret)
{
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };

	fcvm_subprocess_list_lines(child, &lines);
	fcvm_error_set(ret, "%s", sort_messages(&lines, NULL) ?: otherwise);
}

void fcvm_subprocess_list_warnings(const struct fcvm_subprocess *child, bool has_failed,
				   struct fcvm_list *warnings)
{
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };

	fcvm_subprocess_list_lines(child, &lines);
	const char *last = sort_messages(&lines, warnings);

	if (last && !has_failed && !fcvm_list_has(warnings, last))
		fcvm_list_add(warnings, last);
}

int fcvm_subprocess_cause(const struct fcvm_subprocess *child)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	struct fcvm_error ignored;
	int64_t code = 0;

	for (char *rest = fcvm_read_memory_file(child->messages, &contents), *line;
	     code == 0 && (line = strsep(&rest, "\n"));)
		fcvm_parse_number(fcvm_after_prefix(line, CAUSE_PREFIX) ?: "", 1, MAX_ERRNO, &code,
				  &ignored);
	return -(int)code;
}

void fcvm_subprocess_tell_cause(int code)
{
	char line[sizeof(CAUSE_PREFIX) + 16];
	int seals = fcntl(STDERR_FILENO, F_GET_SEALS);

	if (seals > 0 && (seals & MESSAGES_SEAL))
		fcvm_write_all(STDERR_FILENO, line,
			       (size_t)snprintf(line, sizeof(line), CAUSE_PREFIX "%d\n", -code));
}

void fcvm_subprocess_close(struct fcvm_subprocess *child)
{
	if (child->pidfd >= 0)
		pidfd_send_signal(child->pidfd, SIGKILL, NULL, 0);
	fcvm_subprocess_reap(child);
	fcvm_close(&child->messages);
}
