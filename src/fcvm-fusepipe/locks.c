/*
 * Requests for locks, which are taken on the host's file and so hold against everyone. A lock of
 * flock(2) belongs to a handle, and one of fcntl(2) to a locker.
 */
#include <pthread.h>
#include <sys/file.h>

#include "core/error.h"
#include "export.h"
#include "lockers.h"
#include "nodes.h"
#include "operations.h"
#include "polling.h"
#include "replay.h"
#include "stream.h"
#include "waiters.h"

struct attempt {
	struct waiter waiter;
	fuse_req_t request;
	struct handle *handle;
	struct locker *locker;
};

/* The kernel says nothing else of the end of an open file description's locks. */
void locks_drop_handle(uint64_t id, bool had_flock)
{
	AUTO_HANDLE(handle, had_flock ? id : 0);

	/* Another thread may keep its descriptor open for a moment more. */
	if (handle)
		flock(handle->fd, LOCK_UN);
	lockers_drop_handle(id);
}

/*
 * A lock's last holder may have changed the file, and the new one must see that. To expire the size
 * is not enough: the kernel goes on with the old one if another notice crosses its question.
 */
static void grant(const struct attempt *attempt, bool was_replayed)
{
	struct fcvm_fuse_refresh refresh = { attempt->handle->node, attempt->waiter.unique };
	struct node node;
	struct file file = { attempt->handle->fd };
	unsigned stale = export.is_delegated || file_examine(&file) < 0
				 ? STALE_NOTHING
				 : nodes_revalidate(refresh.node, &file);

	if (was_replayed)
		stale |= STALE_ATTRIBUTES;
	/* So may a database's last user have changed the database and its log, which are open. */
	if (lockers_is_stand_in(&attempt->waiter.range) && !export.is_delegated) {
		polling_look_now();
		stale = STALE_PAGES;
	}
	if (stale == STALE_NOTHING || !nodes_copy(refresh.node, &node)) {
		reply_result(attempt->request, 0);
		return;
	}
	const struct fcvm_fuse_resized resized = { node.id, node.generation };

	if (!(stale & STALE_PAGES)) {
		attributes_expire(node.id);
		refresh.node = 0;
	}
	stream_send(0, FCVM_FUSE_RESIZED, &resized, sizeof(resized));
	stream_send(0, FCVM_FUSE_REFRESH, &refresh, sizeof(refresh));
	fuse_reply_none(attempt->request);
}

static void release(struct attempt *attempt)
{
	handles_put(&attempt->handle);
	free(attempt);
}

static void *grant_after_replay(void *object)
{
	struct attempt *attempt = object;

	replay_make_way(attempt->handle->node);
	grant(attempt, true);
	release(attempt);
	return NULL;
}

/* This thread may be the one that would read the report of the replay's end. */
static bool put_off_grant(struct attempt *attempt)
{
	pthread_t thread;

	return replay_is_editing(attempt->handle->node) &&
	       pthread_create(&thread, NULL, grant_after_replay, attempt) == 0 &&
	       pthread_detach(thread) == 0;
}

static void finish(struct waiter *waiter, int result)
{
	struct attempt *attempt = (struct attempt *)waiter;

	fcvm_close(&waiter->fd);
	if (attempt->locker)
		lockers_leave(attempt->locker);
	if (result != 0 || waiter->operation == LOCK_UN || waiter->range.l_type == F_UNLCK)
		reply_result(attempt->request, result);
	else if (put_off_grant(attempt))
		return;
	else
		grant(attempt, false);
	release(attempt);
}

/* Returns a copy of the descriptor to lock. */
static int descriptor_for(struct attempt *attempt, uint64_t owner)
{
	struct handle *handle = attempt->handle;

	if (!attempt->waiter.operation)
		return lockers_join(handle, owner, &attempt->waiter.range, &attempt->locker);
	handle->has_tried_flock = true;
	int fd = fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -ENOLCK : fd;
}

static void attempt_lock(fuse_req_t request, const struct fuse_file_info *info, int operation,
			 struct flock range, bool waits)
{
	struct attempt *attempt = malloc(sizeof(*attempt));

	if (!attempt) {
		reply_result(request, -ENOLCK);
		return;
	}
	struct waiter *waiter = &attempt->waiter;

	*attempt = (struct attempt){ { current_request->unique, -1, operation, range, finish },
				     request,
				     handles_get(info->fh) };
	waiter->fd = handle_check(attempt->handle) ?: descriptor_for(attempt, info->lock_owner);
	int r = waiter->fd < 0 ? waiter->fd : waiter_try(waiter, false);

	if (r != -EAGAIN || waiter->fd < 0 || !waits || (r = waiters_add(waiter)) < 0)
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

static void on_getlk(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info,
		     struct flock *range)
{
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	int r = handle_check(handle) ?: lockers_find_obstacle(handle, info->lock_owner, range);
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
