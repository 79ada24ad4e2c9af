#include "session.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "changes.h"
#include "check.h"
#include "export.h"
#include "lockers.h"
#include "operations.h"
#include "replay.h"
#include "stream.h"
#include "trace.h"
#include "waiters.h"

/* How many reads ahead and writes behind the client's kernel may have under way. */
#define MAX_BACKGROUND 64

/* Linux 6.2. Before it, to invalidate a name was to unmount what is on it. */
#define MINOR_WITH_EXPIRY 38

_Thread_local const struct fcvm_fuse_request *current_request;

static struct fuse_session *session;
static struct fcvm_buffer greeting;
static bool is_resuming;

static void on_init(void *unused, struct fuse_conn_info *connection)
{
	const struct fuse_init_in *offer = current_body();

	(void)unused;
	/* Without these two, the kernel sends a SETATTR for each, and there is one way to do it. */
	connection->want &= ~(unsigned)(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_HANDLE_KILLPRIV);
	export.is_delegated &= (connection->capable & FUSE_CAP_WRITEBACK_CACHE) != 0;
	if (export.is_delegated)
		connection->want |= FUSE_CAP_WRITEBACK_CACHE;
	export.has_acls &= (connection->capable & FUSE_CAP_POSIX_ACL) != 0;
	if (export.has_acls)
		connection->want |= FUSE_CAP_POSIX_ACL | FUSE_CAP_DONT_MASK;
	connection->max_write = FCVM_FUSE_MAX_DATA;
	connection->max_background = MAX_BACKGROUND;

	export.drops_privileges &= (offer->flags & FUSE_HANDLE_KILLPRIV_V2) != 0;
	export.shown_uid = current_request->uid;
	export.shown_gid = current_request->gid;

	export.is_cached = (current_request->node & FCVM_FUSE_HEEDS_EXPIRY) &&
			   offer->minor >= MINOR_WITH_EXPIRY;
	/* A kernel that caches writes would take a repeated change of a file's time for its own. */
	export.is_replayed = export.is_cached && (current_request->node & FCVM_FUSE_REPLAYS) &&
			     !export.is_delegated;
	if (export.is_cached)
		changes_begin();
}

static ssize_t write_answer(struct iovec *parts, int count)
{
	const struct fuse_out_header *header = parts[0].iov_base;
	const struct fcvm_fuse_request *request = current_request;
	ssize_t size = header->len;

	/* libfuse 3.14 has no name for this flag. */
	if (request && request->opcode == FUSE_INIT && count > 1 && export.drops_privileges)
		((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_HANDLE_KILLPRIV_V2;
	changes_leave_request();
	if (request)
		trace_answer(request);
	if (!is_resuming)
		stream_write(parts, count);
	return size;
}

void reply_directly(const struct fcvm_fuse_request *request, int result, const void *body,
		    size_t size)
{
	changes_leave_request();
	trace_answer(request);
	stream_send(request->unique, result, body, size);
}

/*
 * libfuse answers with writev(2) on its session's descriptor, which is -1 since nothing is mounted.
 * This takes the C library's place, to catch those calls. fuse_session_custom_io() was made for the
 * purpose, but some builds of libfuse 3.18, such as Debian's, leave it out.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) ssize_t writev(int fd, const struct iovec *parts, int count)
{
	if (session && fd == fuse_session_fd(session))
		return write_answer((struct iovec *)parts, count);
	return syscall(SYS_writev, fd, parts, count);
}

int session_open(struct fcvm_error *err)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(1, (char *[]){ "fcvm-fusepipe" });
	struct fuse_lowlevel_ops operations = { .init = on_init };

	add_entry_operations(&operations);
	add_attribute_operations(&operations);
	add_file_operations(&operations);
	add_directory_operations(&operations);
	add_xattr_operations(&operations);
	add_lock_operations(&operations);
	session = fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
	fuse_opt_free_args(&arguments);
	return session ? 0 : fcvm_fail(err, -EIO, "libfuse cannot start a session");
}

int session_check(const struct fcvm_fuse_request *request, struct fcvm_error *err)
{
	return check_request(request, greeting.length == 0, export.is_read_only, err);
}

/*
 * An interrupt must find its request waiting already. The kernel does not wait for a release, and
 * yet the next process expects that its locks are gone.
 */
bool session_needs_order(const struct fcvm_fuse_request *request)
{
	const struct fuse_release_in *release = (const void *)(request + 1);

	switch (request->opcode) {
	case FUSE_INIT:
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_SETLKW:
	case FUSE_INTERRUPT:
	case FCVM_FUSE_BARRIER:
	case FCVM_FUSE_TRACE:
	case FCVM_FUSE_REPLAYED:
		return true;
	case FUSE_RELEASE:
		return (release->release_flags & FUSE_RELEASE_FLOCK_UNLOCK) || lockers_exist();
	default:
		return false;
	}
}

static void pass_to_libfuse(struct fcvm_fuse_request *request)
{
	/* libfuse changes a request as it reads it, so the start of it is kept. */
	struct {
		struct fcvm_fuse_request header;
		struct fuse_setattr_in largest_body;
	} original;

	memcpy(&original, request, MIN(request->length, sizeof(original)));
	current_request = &original.header;
	/* It has the same shape, and libfuse 3.14 does not know it. */
	if (request->opcode == FUSE_TMPFILE)
		request->opcode = FUSE_CREATE;
	fuse_session_process_buf(session,
				 &(struct fuse_buf){ .size = request->length, .mem = request });
	current_request = NULL;
}

static void dispatch(struct fcvm_fuse_request *request)
{
	switch (request->opcode) {
	case FCVM_FUSE_REPLAYED:
		replay_finish();
		break;
	case FUSE_INTERRUPT:
		waiters_interrupt(((const struct fuse_interrupt_in *)(request + 1))->unique);
		break;
	case FCVM_FUSE_TRACE:
		trace_report(request);
		break;
	case FCVM_FUSE_BARRIER:
	case FUSE_DESTROY:
		reply_directly(request, 0, NULL, 0);
		break;
	case FUSE_SETXATTR:
		xattrs_serve_set(request);
		break;
	case OPCODE_STATX:
		attributes_serve_statx(request);
		break;
	case FUSE_INIT:
		fcvm_buffer_append(&greeting, request, request->length);
		pass_to_libfuse(request);
		break;
	default:
		pass_to_libfuse(request);
	}
}

void session_serve(struct fcvm_fuse_request *request)
{
	trace_start(request);
	changes_enter_request(request);
	if (!request->is_replayed || !replay_answer(request))
		dispatch(request);
	changes_leave_request();
}

const struct fcvm_buffer *session_greeting(void)
{
	return &greeting;
}

int session_resume(const uint8_t *bytes, size_t size)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer aligned = { 0 };
	struct fcvm_error ignored;

	fcvm_buffer_append(&aligned, bytes, size);
	struct fcvm_fuse_request *request = (void *)aligned.data;

	if (aligned.length < sizeof(*request) || request->length != size || greeting.length > 0 ||
	    session_check(request, &ignored) != 0)
		return -EBADMSG;
	is_resuming = true;
	session_serve(request);
	is_resuming = false;
	return 0;
}
