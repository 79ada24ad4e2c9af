#include "core/errand.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/io.h"

/* The kernel's FILEID_INO64_GEN. */
#define FUSE_HANDLE_TYPE 0x81

int fcvm_errands_open(struct fcvm_errands *errands)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_errno();
	*errands = (struct fcvm_errands){ .fd = ends[0] };
	return ends[1];
}

static void send_next(struct fcvm_errands *errands)
{
	if (errands->is_busy || errands->queue.length == 0)
		return;
	send(errands->fd, errands->queue.data, sizeof(struct fcvm_errand), MSG_NOSIGNAL);
	fcvm_buffer_consume(&errands->queue, sizeof(struct fcvm_errand));
	errands->is_busy = true;
}

void fcvm_errands_add(struct fcvm_errands *errands, struct fcvm_errand errand)
{
	fcvm_buffer_append(&errands->queue, &errand, sizeof(errand));
	send_next(errands);
}

static void read_report(void *object, short events)
{
	struct fcvm_errands *errands = object;

	(void)events;
	if (recv(errands->fd, &errands->report, sizeof(errands->report), 0) <= 0)
		fcvm_close(&errands->fd);
	errands->has_reported = true;
	errands->is_busy = false;
	send_next(errands);
}

void fcvm_errands_watch(struct fcvm_errands *errands, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &errands->fd, POLLIN, read_report, errands);
}

bool fcvm_errands_are_done(const struct fcvm_errands *errands)
{
	return !errands->is_busy;
}

bool fcvm_errand_await(int fd, struct fcvm_errand *ret_errand)
{
	return TEMP_FAILURE_RETRY(recv(fd, ret_errand, sizeof(*ret_errand), 0)) ==
	       sizeof(*ret_errand);
}

/* Either write fails if the kernel has lost interest, and then nothing is left to do. */
static void refresh(int device, struct fcvm_fuse_refresh what)
{
	const struct {
		struct fuse_out_header header;
		struct fuse_notify_inval_inode_out file;
	} notice = { { sizeof(notice), FUSE_NOTIFY_INVAL_INODE }, { what.node } };
	const struct fuse_out_header success = { sizeof(success), 0, what.unique };

	fcvm_write_all(device, &notice, sizeof(notice));
	if (what.unique != 0)
		fcvm_write_all(device, &success, sizeof(success));
}

/* A file's handle is the one way from its node to a descriptor. It takes root. */
static int open_node(int mount, struct fcvm_fuse_resized file)
{
	const uint32_t words[] = { (uint32_t)(file.node >> 32), (uint32_t)file.node,
				   (uint32_t)file.generation };
	union {
		struct file_handle handle;
		uint8_t room[sizeof(struct file_handle) + sizeof(words)];
	} name = { .handle = { sizeof(words), FUSE_HANDLE_TYPE } };
	FCVM_AUTO_CLOSE int root = fcvm_open_dir(mount, ".");

	memcpy(name.room + sizeof(name.handle), words, sizeof(words));
	return root < 0 ? -1 : open_by_handle_at(root, &name.handle, O_PATH | O_CLOEXEC);
}

static void learn_size(int mount, struct fcvm_fuse_resized file)
{
	FCVM_AUTO_CLOSE int fd = file.node == FUSE_ROOT_ID ? -1 : open_node(mount, file);
	struct statx ignored;

	statx(fd < 0 ? mount : fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &ignored);
}

int fcvm_remount(int mount, bool makes_read_only)
{
	FCVM_AUTO_CLOSE int context = fspick(mount, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);

	if (context < 0 ||
	    (makes_read_only && fsconfig(context, FSCONFIG_SET_FLAG, "ro", NULL, 0) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
		return fcvm_errno();
	return 0;
}

void fcvm_errand_run(const struct fcvm_errand *errand)
{
	if (errand->kind == FCVM_ERRAND_REFRESH)
		refresh(errand->device, errand->refresh);
	else if (errand->kind == FCVM_ERRAND_PRUNE)
		fcvm_remount(errand->mount, false);
	else if (errand->kind == FCVM_ERRAND_RESIZE)
		learn_size(errand->mount, errand->resized);
}

void fcvm_errand_report(int fd, const struct fcvm_error *failure)
{
	const char *message = failure ? failure->message : "";

	send(fd, message, strlen(message) + 1, MSG_NOSIGNAL);
}
