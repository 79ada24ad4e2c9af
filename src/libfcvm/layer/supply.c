#include "layer/supply.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#include "core/io.h"
#include "core/lock.h"
#include "core/passing.h"

/* Of one reader. A clone that runs on has long stopped starting by then. */
#define MAX_TRACED 65536

bool fcvm_file_is_partial(int dirfd, const char *path)
{
	struct stat status;

	return fstatat(dirfd, path, &status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && (status.st_mode & FCVM_PARTIAL_MODE);
}

int fcvm_refuse_partial(const char *name, struct fcvm_error *err)
{
	return fcvm_fail(err, FCVM_UNSUPPLIED,
			 "its file %s has not all arrived; finish with `fcvm snapshot pull`", name);
}

bool fcvm_need_parse(const char *line, struct fcvm_need *ret_need)
{
	size_t length = strcspn(line, " \n");
	char *rest = NULL;

	*ret_need = (struct fcvm_need){ 0 };
	if (length >= sizeof(ret_need->file.text) || line[length] != ' ')
		return false;
	memcpy(ret_need->file.text, line, length);
	ret_need->range.start = strtoull(line + length, &rest, 10);
	ret_need->range.end = strtoull(rest, &rest, 10);
	return (*rest == '\n' || !*rest) && ret_need->range.start <= ret_need->range.end;
}

static void spell(const struct fcvm_need *need, struct fcvm_buffer *line)
{
	fcvm_buffer_printf(line, "%s %" PRIu64 " %" PRIu64 "\n", need->file.text, need->range.start,
			   need->range.end);
}

int fcvm_need_write(int fd, const struct fcvm_need *need)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	spell(need, &line);
	return line.failed ? -ENOMEM : fcvm_write_all(fd, line.data, line.length);
}

static int has_ended(struct fcvm_error *err)
{
	return fcvm_fail(err, -EPIPE,
			 "the process that was fetching it has ended; finish with `fcvm snapshot "
			 "pull`");
}

/* Each request brings a socket for its answer, so threads and processes can share a connection. */
int fcvm_need_send(int fetcher, const struct fcvm_need *need, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	FCVM_AUTO_CLOSE int ours = -1, theirs = fcvm_open_socket_pair(SOCK_SEQPACKET, &ours);

	spell(need, &line);
	int r = theirs < 0 ? theirs
			   : fcvm_socket_send(fetcher, &line,
					      &(struct fcvm_passed_fds){ { theirs }, 1 });
	if (r == -EPIPE || r == -ECONNRESET)
		return has_ended(err);
	return r < 0 ? fcvm_fail_code(err, r, "ask its fetcher") : fcvm_take_fd(&ours);
}

/* An answer is an errno in one byte, and then any message. */
void fcvm_need_answer(int socket, int code, const struct fcvm_error *failure)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };

	fcvm_buffer_append(&answer, &(uint8_t){ (uint8_t)-code }, 1);
	fcvm_buffer_append_text(&answer, code < 0 ? failure->message : "");
	fcvm_socket_send(socket, &answer, NULL);
}

int fcvm_need_hear(int socket, struct fcvm_error *err)
{
	uint8_t answer[1 + sizeof(err->message)];
	ssize_t size = TEMP_FAILURE_RETRY(read(socket, answer, sizeof(answer)));

	if (size <= 0)
		return has_ended(err);
	return answer[0] ? fcvm_fail(err, -answer[0], "%.*s", (int)size - 1, answer + 1) : 0;
}

int fcvm_need_await(int fetcher, const struct fcvm_need *need, int interrupt_fd,
		    struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int socket = fcvm_need_send(fetcher, need, err);
	struct pollfd awaited[] = { { socket, POLLIN }, { interrupt_fd, POLLIN } };

	if (socket < 0)
		return socket;
	TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), -1));
	return awaited[1].revents ? fcvm_fail(err, -ECANCELED, "the VM is ending")
				  : fcvm_need_hear(socket, err);
}

int fcvm_supply_await(struct fcvm_supply *supply, int fd, const struct fcvm_need *need)
{
	struct fcvm_error why;

	if (fcvm_need_await(supply->fetcher, need, -1, &why) == 0 || !fcvm_file_is_partial(fd, ""))
		return 0;
	FCVM_LOCK(&supply->lock);

	supply->failure = why;
	return FCVM_UNSUPPLIED;
}

/* It is only a hint, so a write that fails does not fail the read. */
void fcvm_supply_trace(struct fcvm_supply *supply, const struct fcvm_need *need)
{
	FCVM_LOCK(&supply->lock);

	if (supply->traced_count++ < MAX_TRACED)
		fcvm_need_write(supply->trace, need);
}

int fcvm_supply_explain(struct fcvm_supply *supply, struct fcvm_error *err)
{
	FCVM_LOCK(&supply->lock);

	*err = supply->failure;
	return FCVM_UNSUPPLIED;
}
