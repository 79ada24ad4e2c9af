#include "shared.h"

#define FUSE_USE_VERSION 312

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "confine/user_namespace.h"
#include "thread.h"

#define MAX_THREADS 16
#define FOREVER_S 1e9
#define REGULAR_FILE_MODE "100000"

/* Beyond this many reads ahead, the kernel would make one clone wait for another's. */
#define MAX_BACKGROUND_READS 1024

/* The pages of a running VM are copied for each fork, so few are read that nobody asked for. */
#define LIVE_READAHEAD (16 * FCVM_KIB)

/* Each of libfuse's threads keeps a buffer between requests. */
static pthread_key_t room_key;

static void free_room(void *room)
{
	fcvm_buffer_free(room);
	free(room);
}

static uint8_t *own_room(size_t size)
{
	struct fcvm_buffer *room = pthread_getspecific(room_key);

	if (!room && (room = calloc(1, sizeof(*room))))
		pthread_setspecific(room_key, room);
	return room ? fcvm_buffer_reserve(room, size) : NULL;
}

static void on_init(void *object, struct fuse_conn_info *connection)
{
	const struct shared *shared = object;

	if (shared->source->memory.pool)
		connection->max_readahead = LIVE_READAHEAD;
	connection->max_background = connection->congestion_threshold = MAX_BACKGROUND_READS;
	/* Else the kernel would drop the pages that were stored when it learns the size. */
	connection->want |= connection->capable & FUSE_CAP_EXPLICIT_INVAL_DATA;
	/* The contents never change, and requests have no data to splice. */
	connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
}

static uint64_t size_of(const struct source *source)
{
	return source->memory.page_count * FCVM_PAGE_SIZE;
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	const struct stat status = {
		.st_ino = inode,
		.st_mode = S_IFREG | 0666, /* only a descriptor leads here */
		.st_nlink = 1,
		.st_uid = geteuid(),
		.st_gid = getegid(),
		.st_size = (off_t)size_of(((struct shared *)fuse_req_userdata(request))->source),
	};

	(void)file;
	fuse_reply_attr(request, &status, FOREVER_S);
}

/* A QEMU with no jail opens it for writing, though it never writes. */
static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode;
	/* Otherwise each clone would throw its siblings' pages out. */
	file->keep_cache = true;
	file->noflush = true;
	fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	struct fcvm_batch batch = { &source_rings };
	const struct shared *shared = fuse_req_userdata(request);
	struct source *source = shared->source;
	uint64_t start = MIN((uint64_t)offset, size_of(source));
	uint64_t end = MIN(start + size, size_of(source)), page = start / FCVM_PAGE_SIZE;
	size_t count = howmany(end, FCVM_PAGE_SIZE) - page;
	uint8_t *pages = own_room(count * FCVM_PAGE_SIZE + 1);

	(void)inode, (void)file;
	if (pages)
		fcvm_memory_read(&source->memory, &batch, page, count, pages);
	if (source_check(source, pages ? fcvm_batch_flush(&batch) : -ENOMEM) < 0) {
		/* The clone is to hear why, and not to crash first. */
		if (source->announce_failure)
			fuse_reply_err(request, EIO);
		else
			fuse_reply_none(request);
		return;
	}
	fuse_reply_buf(request, (const char *)pages + start % FCVM_PAGE_SIZE, end - start);
	if (shared->note_read)
		shared->note_read(page, count);
	else if (count > 0)
		working_set_note(source->working_set, page, count);
}

static void *serve_requests(void *session)
{
	struct fuse_loop_config *config = fuse_loop_cfg_create();

	fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
	fuse_session_loop_mt(session, config);
	fuse_loop_cfg_destroy(config);
	return NULL;
}

/*
 * Only as far as this process. Storing pages in the kernel's cache could wait for a read that is
 * in progress, and a server that was killed then would never end.
 */
static void *prefetch(void *object)
{
	struct source *source = object;
	size_t count;
	const struct page_run *runs = working_set_runs(source->working_set, &count);

	for (size_t i = 0; i < count; i++)
		fcvm_memory_prefetch(&source->memory, runs[i].first, runs[i].count);
	return NULL;
}

static int set_text(int context, const char *key, const char *value)
{
	return fsconfig(context, FSCONFIG_SET_STRING, key, value, 0);
}

static int set_number(int context, const char *key, unsigned number)
{
	char value[16];

	snprintf(value, sizeof(value), "%u", number);
	return set_text(context, key, value);
}

void shared_prepare(void)
{
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);

	if (context < 0 && errno == EPERM)
		fcvm_unshare_as_user(CLONE_NEWNS);
	pthread_key_create(&room_key, free_room);
}

/* The device must be opened in the user namespace that mounts it. */
static int mount_file(int *ret_device, struct fcvm_error *err)
{
	if (access(FUSE_DEVICE, R_OK | W_OK) < 0)
		return fcvm_fail(err, -ENODEV,
				 "open " FUSE_DEVICE
				 ": %s; run `sudo modprobe fuse && sudo chmod 666 " FUSE_DEVICE "`",
				 strerror(errno));
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);

	*ret_device = context < 0 ? -1 : open(FUSE_DEVICE, O_RDWR | O_CLOEXEC);
	if (*ret_device < 0 || set_number(context, "fd", (unsigned)*ret_device) < 0 ||
	    set_text(context, "rootmode", REGULAR_FILE_MODE) < 0 ||
	    set_number(context, "user_id", geteuid()) < 0 ||
	    set_number(context, "group_id", getegid()) < 0 ||
	    /* Root's VMMs are other users. */
	    (geteuid() == 0 && fsconfig(context, FSCONFIG_SET_FLAG, "allow_other", NULL, 0) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return fcvm_fail_errno(err, "make a FUSE file system");
	int mount = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOATIME);

	return mount < 0 ? fcvm_fail_errno(err, "mount a FUSE file system") : mount;
}

/* Takes `*device` if it succeeds. */
static struct fuse_session *open_session(struct shared *shared, int *device)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = on_init,
		.getattr = on_getattr,
		.open = on_open,
		.read = on_read,
	};
	struct fuse_args arguments = FUSE_ARGS_INIT(1, (char *[]){ "fcvm-uffd" });
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof(operations), shared);
	char mounted[32];

	fuse_opt_free_args(&arguments);
	snprintf(mounted, sizeof(mounted), "/dev/fd/%d", *device);
	if (session && fuse_session_mount(session, mounted) < 0)
		fuse_session_destroy(FCVM_TAKE(session));
	if (session)
		*device = -1;
	return session;
}

/* The kernel takes no pages before it has had its answer. */
static int answer_first_request(struct fuse_session *session)
{
	struct fuse_buf request = { 0 };
	int r = fuse_session_receive_buf(session, &request);

	if (r > 0)
		fuse_session_process_buf(session, &request);
	free(request.mem);
	return r > 0 ? 0 : -EIO;
}

static int give_up(struct shared *shared, struct fcvm_error *err)
{
	fcvm_close(&shared->mount);
	if (shared->session)
		fuse_session_destroy(FCVM_TAKE(shared->session));
	return fcvm_fail(err, -EIO, "cannot serve the FUSE file system");
}

int shared_open(struct shared *shared, struct source *source, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int device = -1;
	int mount = mount_file(&device, err);

	if (mount < 0)
		return mount;
	shared->mount = mount;
	shared->source = source;
	shared->session = open_session(shared, &device);
	if (!shared->session || answer_first_request(shared->session) < 0)
		return give_up(shared, err);
	return 0;
}

int shared_store(const struct shared *shared, uint64_t page, size_t count)
{
	struct fcvm_batch batch = { 0 };
	FCVM_AUTO_FREE uint8_t *pages = malloc(count * FCVM_PAGE_SIZE);
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(count * FCVM_PAGE_SIZE);

	if (!pages)
		return -ENOMEM;
	bytes.buf[0].mem = pages;
	fcvm_memory_peek(&shared->source->memory, &batch, page, count, pages);
	return fcvm_batch_flush(&batch)
		       ?: fuse_lowlevel_notify_store(shared->session, FUSE_ROOT_ID,
						     (off_t)(page * FCVM_PAGE_SIZE), &bytes,
						     FUSE_BUF_NO_SPLICE);
}

int shared_start(struct shared *shared, struct fcvm_error *err)
{
	pthread_t prefetcher;

	if (thread_start(&shared->thread, "reads", serve_requests, shared->session) < 0)
		return give_up(shared, err);
	if (shared->source->working_set &&
	    thread_start(&prefetcher, "prefetch", prefetch, shared->source) == 0)
		pthread_detach(prefetcher);
	return 0;
}

/* The kernel ends the session with the last use of the mount. */
void shared_stop(struct shared *shared)
{
	if (!shared->session)
		return;
	fcvm_close(&shared->mount);
	pthread_join(shared->thread, NULL);
	fuse_session_destroy(FCVM_TAKE(shared->session));
}
