#include "own_disk.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "child/program.h"
#include "cli/report.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "layer/merge.h"

/* Merging and flushing may have gigabytes to write to a slow disk. */
#define SAVE_LIMIT_MS 1800000

static const char *const mode_options[] = {
	[FCVM_STACK_READ_ONLY] = "--read-only",
	[FCVM_STACK_TEMPORARY] = "--temporary",
	[FCVM_STACK_UNORDERED] = "--unordered",
};

int own_disk_start(struct own_disk *disk, const struct fcvm_store *store, struct fcvm_error *err)
{
	/* Each message arrives by itself, so some need no answer. */
	FCVM_AUTO_CLOSE int control = fcvm_open_socket_pair(SOCK_SEQPACKET, &disk->control);
	FCVM_AUTO_CLOSE int wishes =
		control < 0 ? -1 : fcvm_open_socket_pair(SOCK_SEQPACKET, &disk->wishes);
	FCVM_AUTO_FREE char *program = wishes < 0 ? NULL : fcvm_find_companion("fcvm-disk");
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const struct origin *origin = disk->origin;
	const int fds[] = {
		control, wishes, store->fd, disk->dirfd, origin->fetcher, origin->trace
	};

	if (!program)
		return fcvm_fail_errno(err, "start fcvm-disk");
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, "serve");
	fcvm_list_printf(&argv, "--control-fd=%d", control);
	fcvm_list_printf(&argv, "--wish-fd=%d", wishes);
	fcvm_list_printf(&argv, "--store-fd=%d", store->fd);
	if (origin->fetcher >= 0)
		fcvm_list_printf(&argv, "--fetcher-fd=%d", origin->fetcher);
	if (origin->trace >= 0)
		fcvm_list_printf(&argv, "--trace-fd=%d", origin->trace);
	if (disk->mode != FCVM_STACK_DURABLE)
		fcvm_list_add(&argv, mode_options[disk->mode]);
	if (disk->reads_ahead)
		fcvm_list_add(&argv, "--read-ahead");
	fcvm_list_add(&argv, fcvm_fd_path(disk->dirfd).text);
	fcvm_list_add(&argv, disk->name.text);
	disk->answers_owed = 1;
	return fcvm_child_start(&disk->server,
				&(struct fcvm_child_plan){ &argv, fds, FCVM_COUNT(fds) }, err);
}

static int note_end(struct own_disk *disk, struct fcvm_error *err)
{
	if (!disk->failure.message[0]) {
		fcvm_child_await_end(&disk->server);
		fcvm_child_describe_end(&disk->server, "its disk's server",
					fcvm_child_kill(&disk->server), &disk->failure);
		if (disk->target)
			fcvm_error_prefix(&disk->failure, "volume %.200s", disk->target);
	}
	*err = disk->failure;
	return -EIO;
}

/* Answers to requests that were given up are passed over. `ret_fd` may be NULL. */
static int hear(struct own_disk *disk, int64_t limit_ms, int interrupt_fd, int *ret_fd,
		struct fcvm_error *err)
{
	int64_t deadline_ms = fcvm_now_ms() + limit_ms;
	int r = 0;

	for (; disk->answers_owed > 0; disk->answers_owed--) {
		struct pollfd awaited[] = { { disk->control, POLLIN }, { interrupt_fd, POLLIN } };
		FCVM_AUTO_ANSWER struct fcvm_answer answer = { 0 };

		TEMP_FAILURE_RETRY(poll(awaited, FCVM_COUNT(awaited), fcvm_ms_until(deadline_ms)));
		if (awaited[1].revents)
			return fcvm_fail(err, -ECANCELED, "the VM is ending");
		r = fcvm_control_hear(disk->control, 0, &answer, err);
		if (r == -ETIMEDOUT)
			return fcvm_fail(err, r, "its disk's server does not answer within %g s",
					 (double)limit_ms / 1000);
		if (r == -EPIPE)
			return note_end(disk, err);
		if (r < 0)
			r = -(int)(fcvm_get_number(answer.fields, FCVM_FIELD_STATUS, 0) ?: EIO);
		else if (ret_fd)
			*ret_fd = fcvm_take_fd(&answer.passed.fds[0]);
	}
	return r;
}

static int open_plain(struct own_disk *disk, bool is_new, struct fcvm_error *err)
{
	struct fcvm_stack_files files;

	int r = fcvm_stack_find(disk->dirfd, disk->name.text, &files, err)
			?: fcvm_stack_make_plain(&files, !is_new, err);
	if (r < 0)
		return r;
	disk->fd = openat(disk->dirfd, disk->name.text, O_RDWR | O_CLOEXEC);
	return disk->fd < 0 ? fcvm_fail_errno(err, "open its disk") : 0;
}

int own_disk_await(struct own_disk *disk, bool is_new, int64_t limit_ms, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int path_fd = -1;

	int r = hear(disk, limit_ms, -1, &path_fd, err);
	if (r == 0 && (disk->fd = open(fcvm_fd_path(path_fd).text, O_RDONLY | O_CLOEXEC)) < 0)
		return own_disk_check(disk, err) ?: fcvm_fail_errno(err, "open its served disk");
	if (r != -ENOTSUP)
		return r;
	cli_log("copying its disk, for want of a server: %s", err->message);
	own_disk_close(disk);
	r = origin_await_all(disk->origin, -1, err);
	return r < 0 || disk->mode == FCVM_STACK_READ_ONLY ? r : open_plain(disk, is_new, err);
}

static int send_request(struct own_disk *disk, uint8_t type, int passed_fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, FCVM_FIELD_SOURCE, disk->name_in_snapshots.text);
	return fcvm_control_send(disk->control, type, &fields,
				 passed_fd < 0 ? NULL
					       : &(struct fcvm_passed_fds){ { passed_fd }, 1 });
}

static int ask(struct own_disk *disk, uint8_t type, int passed_fd, int64_t limit_ms,
	       int interrupt_fd, struct fcvm_error *err)
{
	int r = send_request(disk, type, passed_fd);

	if (r == -EPIPE || r == -ECONNRESET)
		return note_end(disk, err);
	if (r < 0)
		return fcvm_fail_code(err, r, "ask its disk's server");
	disk->answers_owed++;
	return hear(disk, limit_ms, interrupt_fd, NULL, err);
}

int own_disk_prepare_save(struct own_disk *disk, bool vmm_flushes, int interrupt_fd,
			  struct fcvm_error *err)
{
	if (own_disk_is_served(disk))
		return ask(disk, FCVM_FRAME_PREPARE_SEAL, -1, SAVE_LIMIT_MS, interrupt_fd, err);
	/* Else the pause would wait for it, since a reflink flushes its source too. */
	if (disk->mode != FCVM_STACK_TEMPORARY || vmm_flushes || fcvm_can_reflink(disk->dirfd))
		return own_disk_flush(disk, 0, -1, err);
	return 0;
}

int own_disk_save(struct own_disk *disk, int snapshot_fd, int interrupt_fd, struct fcvm_error *err)
{
	if (own_disk_is_served(disk))
		return ask(disk, FCVM_FRAME_SEAL, snapshot_fd, SAVE_LIMIT_MS, interrupt_fd, err);
	FCVM_AUTO_CLOSE int copy = fcvm_create_file(snapshot_fd, disk->name_in_snapshots.text);
	int r = copy < 0 ? copy : fcvm_copy_sparse(disk->fd, copy);

	return r < 0 ? fcvm_fail_code(err, r, "copy the disk") : 0;
}

int own_disk_flush(struct own_disk *disk, int64_t limit_ms, int interrupt_fd,
		   struct fcvm_error *err)
{
	if (own_disk_is_served(disk))
		return ask(disk, FCVM_FRAME_FLUSH, -1, limit_ms, interrupt_fd, err);
	return fdatasync(disk->fd) < 0 ? fcvm_fail_errno(err, "flush to the host's disk") : 0;
}

int own_disk_begin_trim(struct own_disk *disk)
{
	FCVM_AUTO_CLOSE int ours = -1;

	disk->wants_trim = false;
	/* A server that does not read its requests must not hold up the loop. */
	if (fcvm_wait_fd(disk->control, POLLOUT, 0) < 0)
		return -EAGAIN;
	FCVM_AUTO_CLOSE int theirs = fcvm_open_socket_pair(SOCK_STREAM, &ours);

	if (theirs < 0)
		return theirs;
	return send_request(disk, FCVM_FRAME_TRIM, theirs) ?: fcvm_take_fd(&ours);
}

static void on_wish(void *object, short events)
{
	struct own_disk *disk = object;
	char wish;

	(void)events;
	if (read(disk->wishes, &wish, 1) != 1)
		fcvm_close(&disk->wishes);
	else if (wish == FCVM_WISH_DROP_CACHE)
		posix_fadvise(disk->fd, 0, 0, POSIX_FADV_DONTNEED);
	else
		disk->wants_trim = true;
}

void own_disk_watch(struct own_disk *disk, struct fcvm_loop *loop)
{
	struct fcvm_child *server = &disk->server;

	fcvm_loop_watch(loop, &disk->wishes, POLLIN, on_wish, disk);
	fcvm_loop_watch(loop, &server->messages.fd, POLLIN, fcvm_tail_read, &server->messages);
	fcvm_loop_watch(loop, &server->pidfd, POLLIN, fcvm_loop_set_flag, &disk->has_ended);
}

int own_disk_check(struct own_disk *disk, struct fcvm_error *err)
{
	bool has_ended =
		disk->failure.message[0] ||
		(disk->server.pidfd >= 0 && fcvm_wait_fd(disk->server.pidfd, POLLIN, 0) == 0);

	return has_ended ? note_end(disk, err) : 0;
}

void own_disk_close(struct own_disk *disk)
{
	fcvm_child_close(&disk->server);
	fcvm_close(&disk->control);
	fcvm_close(&disk->wishes);
	fcvm_close(&disk->fd);
	disk->has_ended = false;
}
