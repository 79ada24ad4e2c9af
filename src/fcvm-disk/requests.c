#include "requests.h"

#include "cli/report.h"
#include "wish.h"

/* From this size on, saving a copy is worth the two further calls of a splice. */
#define MIN_SPLICED_READ (32 * FCVM_KIB)

/* With its header it must fit in a pipe, which for a user has at most 1 MiB. */
#define MAX_REQUEST_SIZE (1008 * FCVM_KIB)

#define MAX_CACHED (32 * FCVM_MIB)

/* A guest that got an error would go on with a file system that has lost writes. */
static void check(const struct fcvm_stack *stack, int result, const char *action)
{
	struct fcvm_error err;

	if (result >= 0)
		return;
	if (result == FCVM_UNSUPPLIED)
		fcvm_supply_explain(stack->table.supply, &err);
	else
		fcvm_error_set_code(&err, result == -ENODATA ? -EBADMSG : result,
				    "%s the host's disk", action);
	cli_report("%s", err.message);
	_exit(FCVM_EXIT_FAILURE);
}

static struct fcvm_stack *stack_of(fuse_req_t request)
{
	return ((struct requests *)fuse_req_userdata(request))->stack;
}

static void on_init(void *object, struct fuse_conn_info *connection)
{
	(void)object;
	connection->max_write = MAX_REQUEST_SIZE;
	connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
	connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode, (void)file;
	served_file_reply_size(request, stack_of(request)->size);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	const struct requests *requests = fuse_req_userdata(request);

	(void)inode;
	file->direct_io = !requests->reads_ahead;
	file->noflush = true;
	fuse_reply_open(request, file);
}

/*
 * The layers' cache is shared by all who have them, and the file's would be one more copy for each
 * VM. The runner drops it, since a server that waits for its own file can never be killed.
 */
static void note_cached(struct requests *requests, size_t size)
{
	if (requests->reads_ahead && (requests->bytes_cached += size) % MAX_CACHED < size)
		wish_for(requests->wish_fd, FCVM_WISH_DROP_CACHE);
}

static void reply_from_file(void *request, int fd, size_t size, uint64_t offset)
{
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(size);

	bytes.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY;
	bytes.buf[0].fd = fd;
	bytes.buf[0].pos = (off_t)offset;
	fuse_reply_data(request, &bytes, 0);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	struct fcvm_stack *stack = stack_of(request);
	uint64_t start = MIN((uint64_t)offset, stack->size);

	(void)inode, (void)file;
	size = MIN(size, stack->size - start);
	note_cached(fuse_req_userdata(request), size);
	int lent = size < MIN_SPLICED_READ
			   ? 0
			   : fcvm_stack_lend(stack, size, start, reply_from_file, request);

	check(stack, lent, "read from");
	if (lent > 0)
		return;
	uint8_t *bytes = served_file_buffer(size);

	check(stack, bytes ? fcvm_stack_read(stack, bytes, size, start) : -ENOMEM, "read from");
	fuse_reply_buf(request, (const char *)bytes, size);
}

static void on_write(fuse_req_t request, fuse_ino_t inode, const char *bytes, size_t size,
		     off_t offset, struct fuse_file_info *file)
{
	struct requests *requests = fuse_req_userdata(request);

	(void)inode, (void)file;
	if (requests->stack->mode == FCVM_STACK_READ_ONLY) {
		fuse_reply_err(request, EROFS);
		return;
	}
	if ((uint64_t)offset + size > requests->stack->size) {
		fuse_reply_err(request, EFBIG);
		return;
	}
	check(requests->stack,
	      fcvm_stack_write(requests->stack, (const uint8_t *)bytes, size, (uint64_t)offset),
	      "write to");
	fuse_reply_write(request, size);
	note_cached(requests, size);
	trimmer_note_write(requests->trimmer);
}

static void on_fsync(fuse_req_t request, fuse_ino_t inode, int is_data_only,
		     struct fuse_file_info *file)
{
	(void)inode, (void)is_data_only, (void)file;
	check(stack_of(request), fcvm_stack_flush(stack_of(request)), "flush to");
	fuse_reply_err(request, 0);
}

int requests_open(struct requests *requests, struct fcvm_error *err)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = on_init,
		.getattr = on_getattr,
		.open = on_open,
		.read = on_read,
		.write = on_write,
		.fsync = on_fsync,
	};

	served_file_prepare();
	return served_file_open(&requests->file, &operations, requests, err);
}

int requests_start(struct requests *requests, struct fcvm_error *err)
{
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, served_file_serve, &requests->file);

	return failure ? fcvm_fail_code(err, -failure, "start a thread") : 0;
}
