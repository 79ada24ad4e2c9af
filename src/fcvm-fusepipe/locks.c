/*
 * Requests for locks, which are taken on the host's file and so hold against everyone. A lock of
 * flock(2) belongs to a handle. For those of fcntl(2), each of the client's processes gets an open
 * file description of its own.
 */
#include <sys/file.h>

#include "core/error.h"
#include "core/io.h"
#include "core/lock.h"
#include "export.h"
#include "handles.h"
#include "nodes.h"
#include "operations.h"
#include "stream.h"
#include "waiters.h"

#define MAX_OWNERS 16384

struct owner {
	struct owner *next;
	fuse_ino_t node;
	uint64_t id, handle;
	pid_t pid;
	int fd;
	unsigned attempts; /* that are under way */
};

struct attempt {
	struct waiter waiter;
	fuse_req_t request;
	struct handle *handle;
	struct owner *owner;
};

static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static struct owner *owners;
static size_t owner_count;

static struct owner *find_owner(fuse_ino_t node, uint64_t id)
{
	struct owner *owner = owners;

	while (owner && (owner->node != node || owner->id != id))
		owner = owner->next;
	return owner;
}

/* It may come to lock through another handle, so it gets all the access that there is. */
static struct owner *add_owner(const struct handle *handle, uint64_t id)
{
	struct owner *owner = owner_count < MAX_OWNERS ? malloc(sizeof(*owner)) : NULL;
	struct fcvm_fd_path path = fcvm_fd_path(handle->fd);

	if (!owner)
		return NULL;
	int fd = export.is_read_only ? -1 : open(path.text, O_RDWR | O_CLOEXEC);

	fd = fd >= 0 ? fd : open(path.text, (handle->flags & O_ACCMODE) | O_CLOEXEC);
	if (fd < 0) {
		free(owner);
		return NULL;
	}
	*owner = (struct owner){ owners, handle->node, id, .fd = fd };
	owner_count++;
	return owners = owner;
}

/* Either `id` on `node`, or all who locked through `handle`. */
static void drop_owners(fuse_ino_t node, uint64_t id, uint64_t handle)
{
	FCVM_LOCK(&owners_lock);

	for (struct owner **slot = &owners, *owner; (owner = *slot);) {
		bool is_meant = (owner->node == node && owner->id == id) || owner->handle == handle;

		if (is_meant)
			fcntl(owner->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
		if (!is_meant || owner->attempts > 0) {
			slot = &owner->next;
			continue;
		}
		*slot = owner->next;
		owner_count--;
		close(owner->fd);
		free(owner);
	}
}

void locks_drop_owner(fuse_ino_t node, uint64_t owner)
{
	drop_owners(node, owner, 0);
}

/* The kernel says nothing else of the end of an open file description's locks. */
void locks_drop_handle(uint64_t id, bool had_flock)
{
	AUTO_HANDLE(handle, had_flock ? id : 0);

	/* Another thread may keep its descriptor open for a moment more. */
	if (handle)
		flock(handle->fd, LOCK_UN);
	drop_owners(0, 0, id);
}

bool locks_have_owners(void)
{
	FCVM_LOCK(&owners_lock);

	return owners;
}

/* A lock's last holder may have changed the file, and the new one must see that. */
static void grant(const struct attempt *attempt)
{
	const struct fcvm_fuse_refresh refresh = { attempt->handle->node, attempt->waiter.unique };
	struct file file = { attempt->handle->fd };
	unsigned stale = export.is_delegated || file_examine(&file) < 0
				 ? STALE_NOTHING
				 : nodes_revalidate(refresh.node, &file);

	if (stale & STALE_PAGES) {
		stream_send(0, FCVM_FUSE_REFRESH, &refresh, sizeof(refresh));
		fuse_reply_none(attempt->request);
		return;
	}
	if (stale & STALE_ATTRIBUTES)
		attributes_expire(refresh.node);
	reply_result(attempt->request, 0);
}

static void finish(struct waiter *waiter, int result)
{
	struct attempt *attempt = (struct attempt *)waiter;

	fcvm_close(&waiter->fd);
	if (attempt->owner)
		FCVM_LOCKED(&owners_lock)
			attempt->owner->attempts--;
	if (result == 0 && waiter->operation != LOCK_UN && waiter->range.l_type != F_UNLCK)
		grant(attempt);
	else
		reply_result(attempt->request, result);
	handles_put(&attempt->handle);
	free(attempt);
}

/* Returns a copy of the descriptor to lock. */
static int join_owner(struct attempt *attempt, uint64_t id, pid_t pid)
{
	const struct handle *handle = attempt->handle;
	FCVM_LOCK(&owners_lock);
	struct owner *owner = attempt->owner =
		find_owner(handle->node, id) ?: add_owner(handle, id);

	if (!owner)
		return -1;
	owner->attempts++;
	owner->handle = handle->id;
	owner->pid = pid ?: owner->pid;
	return fcntl(owner->fd, F_DUPFD_CLOEXEC, 0);
}

static void attempt_lock(fuse_req_t request, const struct fuse_file_info *info, int operation,
			 struct flock range, bool waits)
{
	struct attempt *attempt = malloc(sizeof(*attempt));
	pid_t pid = range.l_pid;

	if (!attempt) {
		reply_result(request, -ENOLCK);
		return;
	}
	struct waiter *waiter = &attempt->waiter;

	range.l_pid = 0;
	*attempt = (struct attempt){ { current_request->unique, -1, operation, range, finish },
				     request,
				     handles_get(info->fh) };
	int r = handle_check(attempt->handle);
	if (r == 0) {
		waiter->fd = operation ? fcntl(attempt->handle->fd, F_DUPFD_CLOEXEC, 0)
				       : join_owner(attempt, info->lock_owner, pid);
		r = waiter->fd < 0 ? -ENOLCK : waiter_try(waiter, false);
	}
	if (r != -EAGAIN || !waits || (r = waiters_add(waiter)) < 0)
		finish(waiter, r);
}

static void on_setlk(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info,
		     struct flock *range, int waits)
{
	(void)node;
	attempt_lock(request, info, 0, *range, waits);
}

static void on_flock(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info,
		     int operation)
{
	(void)node;
	attempt_lock(request, info, operation & ~LOCK_NB, (struct flock){ 0 },
		     !(operation & LOCK_NB));
}

/*
 * The holder is the one to whom that lock is no obstacle. It is 0 if that is none of the client's.
 */
static pid_t holder_of(fuse_ino_t node, const struct flock *held)
{
	for (const struct owner *owner = owners; owner; owner = owner->next) {
		struct flock probe = { F_WRLCK, SEEK_SET, held->l_start, held->l_len };

		if (owner->node == node && fcntl(owner->fd, F_OFD_GETLK, &probe) == 0 &&
		    probe.l_type == F_UNLCK)
			return owner->pid;
	}
	return 0;
}

static int find_obstacle(const struct handle *handle, uint64_t id, struct flock *range)
{
	FCVM_LOCK(&owners_lock);
	const struct owner *owner = find_owner(handle->node, id);

	range->l_pid = 0;
	if (fcntl(owner ? owner->fd : handle->fd, F_OFD_GETLK, range) < 0)
		return fcvm_errno();
	range->l_pid = range->l_type == F_UNLCK ? 0 : holder_of(handle->node, range);
	return 0;
}

static void on_getlk(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info,
		     struct flock *range)
{
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	int r = handle_check(handle) ?: find_obstacle(handle, info->lock_owner, range);
	if (r < 0)
		reply_result(request, r);
	else
		fuse_reply_lock(request, range);
}

void add_lock_operations(struct fuse_lowlevel_ops *operations)
{
	operations->getlk = on_getlk;
	operations->setlk = on_setlk;
	operations->flock = on_flock;
}
