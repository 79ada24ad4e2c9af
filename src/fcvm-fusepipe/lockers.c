#include "lockers.h"

#include <string.h>

#include "core/error.h"
#include "core/io.h"
#include "core/lock.h"
#include "export.h"
#include "nodes.h"

#define MAX_LOCKERS 16384

/* Added to a presence byte, for the one that stands in. No program is likely to lock there. */
#define STAND_IN_BASE ((off_t)0x4663766d << 32)
#define STAND_IN_ROOM 4096

static const struct {
	const char *suffix;
	off_t byte;
} presence_bytes[] = {
	{ "-shm", 128 },    /* SQLite in WAL mode */
	{ "lock.mdb", 0 },  /* LMDB */
	{ ".mdb-lock", 0 }, /* the same, with no directory of its own */
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct locker *lockers;
static size_t locker_count;

static struct locker *find(uint64_t node, uint64_t id)
{
	struct locker *locker = lockers;

	while (locker && (locker->node != node || locker->id != id))
		locker = locker->next;
	return locker;
}

static int open_for_writing(const struct handle *handle)
{
	return export.is_read_only ? -1 : open(fcvm_fd_path(handle->fd).text, O_RDWR | O_CLOEXEC);
}

/* It may come to lock through another handle, so it gets all the access that there is. */
static struct locker *add(const struct handle *handle, uint64_t id)
{
	struct locker *locker = locker_count < MAX_LOCKERS ? malloc(sizeof(*locker)) : NULL;

	if (!locker)
		return NULL;
	int fd = open_for_writing(handle);

	if (fd < 0)
		fd = open(fcvm_fd_path(handle->fd).text, (handle->flags & O_ACCMODE) | O_CLOEXEC);
	if (fd < 0) {
		free(locker);
		return NULL;
	}
	*locker = (struct locker){ lockers, handle->node, id, .fd = fd, .claim = -1 };
	locker_count++;
	return lockers = locker;
}

/* Negative unless the client has the presence byte of that file. */
static int claim_on(uint64_t node)
{
	for (const struct locker *locker = lockers; locker; locker = locker->next)
		if (locker->node == node && locker->claim >= 0)
			return locker->claim;
	return -1;
}

static bool is_presence_byte(uint64_t node, const struct flock *range)
{
	for (size_t i = 0; i < FCVM_COUNT(presence_bytes) && range->l_len == 1; i++) {
		if (range->l_start != presence_bytes[i].byte)
			continue;
		FCVM_AUTO_FREE char *path = nodes_path(node);
		size_t length = strlen(path ?: ""), suffix = strlen(presence_bytes[i].suffix);

		if (path && length >= suffix &&
		    strcmp(path + length - suffix, presence_bytes[i].suffix) == 0)
			return true;
	}
	return false;
}

/* The byte is free again when the last copy is closed. */
static int join_claim(struct locker *locker, const struct handle *handle, off_t at)
{
	struct flock byte = { F_WRLCK, SEEK_SET, at, 1 };
	int held = claim_on(locker->node);

	if (locker->claim >= 0)
		return 0;
	FCVM_AUTO_CLOSE int fd =
		held >= 0 ? fcntl(held, F_DUPFD_CLOEXEC, 0) : open_for_writing(handle);

	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &byte) < 0)
		return -EAGAIN;
	locker->claim = fcvm_take_fd(&fd);
	return 0;
}

int lockers_join(const struct handle *handle, uint64_t id, struct flock *range,
		 struct locker **ret_locker)
{
	FCVM_LOCK(&list_lock);
	struct locker *locker = *ret_locker = find(handle->node, id) ?: add(handle, id);

	if (!locker)
		return -ENOLCK;
	locker->attempts++;
	locker->handle = handle->id;
	locker->pid = range->l_pid ?: locker->pid;
	range->l_pid = 0;
	if (is_presence_byte(handle->node, range)) {
		if (range->l_type != F_UNLCK && join_claim(locker, handle, range->l_start) < 0)
			return -EAGAIN;
		range->l_start += STAND_IN_BASE;
	}
	int fd = fcntl(locker->fd, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -ENOLCK : fd;
}

void lockers_leave(struct locker *locker)
{
	FCVM_LOCK(&list_lock);

	locker->attempts--;
}

bool lockers_is_stand_in(const struct flock *range)
{
	return range->l_start >= STAND_IN_BASE && range->l_start < STAND_IN_BASE + STAND_IN_ROOM &&
	       range->l_len == 1;
}

void lockers_move_back(struct flock *range)
{
	if (lockers_is_stand_in(range))
		range->l_start -= STAND_IN_BASE;
}

/* The holder is the one to whom that lock is no obstacle. */
static pid_t holder_of(uint64_t node, const struct flock *held)
{
	for (const struct locker *locker = lockers; locker; locker = locker->next) {
		struct flock probe = { F_WRLCK, SEEK_SET, held->l_start, held->l_len };

		if (locker->node == node && fcntl(locker->fd, F_OFD_GETLK, &probe) == 0 &&
		    probe.l_type == F_UNLCK)
			return locker->pid;
	}
	return 0;
}

int lockers_find_obstacle(const struct handle *handle, uint64_t id, struct flock *range)
{
	FCVM_LOCK(&list_lock);
	const struct locker *locker = find(handle->node, id);
	bool is_presence = is_presence_byte(handle->node, range);
	bool is_claimed = is_presence && claim_on(handle->node) >= 0;

	range->l_pid = 0;
	if (is_claimed)
		range->l_start += STAND_IN_BASE;
	if (fcntl(locker ? locker->fd : handle->fd, F_OFD_GETLK, range) < 0)
		return fcvm_errno();
	range->l_pid = range->l_type == F_UNLCK ? 0 : holder_of(handle->node, range);
	lockers_move_back(range);
	/* Another kernel has the database open, and SQLite would join a reader. */
	if (is_presence && !is_claimed && range->l_type == F_RDLCK)
		range->l_type = F_WRLCK;
	return 0;
}

/* Either `id` on `node`, or all who locked through `handle`. */
static void drop(uint64_t node, uint64_t id, uint64_t handle)
{
	FCVM_LOCK(&list_lock);

	for (struct locker **slot = &lockers, *locker; (locker = *slot);) {
		bool is_meant =
			(locker->node == node && locker->id == id) || locker->handle == handle;

		if (is_meant) {
			fcntl(locker->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
			fcvm_close(&locker->claim);
		}
		if (!is_meant || locker->attempts > 0) {
			slot = &locker->next;
			continue;
		}
		*slot = locker->next;
		locker_count--;
		close(locker->fd);
		free(locker);
	}
}

void lockers_drop(uint64_t node, uint64_t id)
{
	drop(node, id, 0);
}

void lockers_drop_handle(uint64_t handle)
{
	drop(0, 0, handle);
}

bool lockers_exist(void)
{
	FCVM_LOCK(&list_lock);

	return lockers;
}

const struct locker *lockers_first(void)
{
	return lockers;
}
