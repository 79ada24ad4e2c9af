#include "shared.h"

#define FUSE_USE_VERSION 312

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "cli/process.h"

#define FUSE_DEVICE "/dev/fuse"
#define MAX_THREADS 16
#define FOREVER_S 1e9
#define REGULAR_FILE_MODE "100000"

/* Beyond this many reads ahead, the kernel would make one clone wait for another's. */
#define MAX_BACKGROUND_READS 1024

static void on_init(void *source, struct fuse_conn_info *connection)
{
	(void)source;
	connection->max_background = connection->congestion_threshold = MAX_BACKGROUND_READS;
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
		.st_mode = S_IFREG | 0600,
		.st_nlink = 1,
		.st_uid = geteuid(),
		.st_gid = getegid(),
		.st_size = (off_t)size_of(fuse_req_userdata(request)),
	};

	(void)file;
	fuse_reply_attr(request, &status, FOREVER_S);
}

/* QEMU opens it for writing, though it never writes. */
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
	static _Thread_local struct fcvm_batch batch;
	static _Thread_local struct fcvm_buffer room;
	struct source *source = fuse_req_userdata(request);
	uint64_t start = MIN((uint64_t)offset, size_of(source));
	uint64_t end = MIN(start + size, size_of(source)), page = start / FCVM_PAGE_SIZE;
	size_t count = howmany(end, FCVM_PAGE_SIZE) - page;
	uint8_t *pages = fcvm_buffer_reserve(&room, count * FCVM_PAGE_SIZE + 1);

	(void)inode, (void)file;
	if (pages)
		fcvm_memory_read(&source->memory, &batch, page, count, pages);
	if (source_check(source, pages ? fcvm_batch_flush(&batch) : -ENOMEM) < 0) {
		/* No answer: the clone is to hear why, and not to crash first. */
		fuse_reply_none(request);
		return;
	}
	fuse_reply_buf(request, (const char *)pages + start % FCVM_PAGE_SIZE, end - start);
	if (count > 0)
		working_set_note(&source->working_set, page, count);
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
	const struct page_run *runs = working_set_runs(&source->working_set, &count);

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

/* The device must be opened in the user namespace that mounts it. */
static int mount_file(int *ret_device, struct fcvm_error *err)
{
	if (access(FUSE_DEVICE, R_OK | W_OK) < 0)
		return fcvm_fail(err, -ENODEV,
				 "open " FUSE_DEVICE
				 ": %s; run `sudo modprobe fuse && sudo chmod 666 " FUSE_DEVICE "`",
				 strerror(errno));
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);

	if (context < 0 && errno == EPERM && cli_unshare_as_user(CLONE_NEWNS) == 0)
		context = fsopen("fuse", FSOPEN_CLOEXEC);
	*ret_device = context < 0 ? -1 : open(FUSE_DEVICE, O_RDWR | O_CLOEXEC);
	if (*ret_device < 0 || set_number(context, "fd", (unsigned)*ret_device) < 0 ||
	    set_text(context, "rootmode", REGULAR_FILE_MODE) < 0 ||
	    set_number(context, "user_id", geteuid()) < 0 ||
	    set_number(context, "group_id", getegid()) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return fcvm_fail_errno(err, "make a FUSE file system");
	int mount = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOATIME);

	return mount < 0 ? fcvm_fail_errno(err, "mount a FUSE file system") : mount;
}

int shared_start(struct source *source, struct fcvm_error *err)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = on_init,
		.getattr = on_getattr,
		.open = on_open,
		.read = on_read,
	};
	struct fuse_args arguments = FUSE_ARGS_INIT(1, (char *[]){ "fcvm-uffd" });
	int device = -1;
	FCVM_AUTO_CLOSE int mount = mount_file(&device, err);
	char mounted[32];
	pthread_t thread;

	if (mount < 0)
		return mount;
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof(operations), source);

	snprintf(mounted, sizeof(mounted), "/dev/fd/%d", device);
	if (!session || fuse_session_mount(session, mounted) < 0 ||
	    pthread_create(&thread, NULL, serve_requests, session) != 0)
		return fcvm_fail(err, -EIO, "cannot serve the FUSE file system");
	if (pthread_create(&thread, NULL, prefetch, source) == 0)
		pthread_detach(thread);
	return fcvm_take_fd(&mount);
}
