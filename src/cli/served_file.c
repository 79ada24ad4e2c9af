#include "cli/served_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

#include "confine/user_namespace.h"
#include "core/buffer.h"

#define MAX_THREADS 16
#define MAX_STALLED_THREADS 512
#define FOREVER_S 1e9
#define REGULAR_FILE_MODE "100000"

/* Each of libfuse's threads keeps a buffer between requests. */
static pthread_key_t buffer_key;

static void free_buffer(void *buffer)
{
	fcvm_buffer_free(buffer);
	free(buffer);
}

uint8_t *served_file_buffer(size_t size)
{
	struct fcvm_buffer *buffer = pthread_getspecific(buffer_key);

	if (!buffer && (buffer = calloc(1, sizeof(*buffer))))
		pthread_setspecific(buffer_key, buffer);
	return buffer ? fcvm_buffer_reserve(buffer, size + 1) : NULL;
}

void served_file_reply_size(fuse_req_t request, uint64_t size)
{
	const struct stat status = {
		.st_ino = FUSE_ROOT_ID,
		.st_mode = S_IFREG | 0666, /* only a descriptor leads here */
		.st_nlink = 1,
		.st_uid = geteuid(),
		.st_gid = getegid(),
		.st_size = (off_t)size,
	};

	fuse_reply_attr(request, &status, FOREVER_S);
}

void *served_file_serve(void *object)
{
	const struct served_file *file = object;
	struct fuse_loop_config *config = fuse_loop_cfg_create();

	fuse_loop_cfg_set_max_threads(config, file->may_stall ? MAX_STALLED_THREADS : MAX_THREADS);
	fuse_session_loop_mt(file->session, config);
	fuse_loop_cfg_destroy(config);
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

void served_file_prepare(void)
{
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);

	/* Root's VMMs are other users, whom no mount of another user namespace lets in. */
	if (context < 0 && errno == EPERM && geteuid() != 0)
		fcvm_unshare_as_user(CLONE_NEWNS);
	pthread_key_create(&buffer_key, free_buffer);
	/* The C library loads this when libfuse cancels its threads, and by then could not. */
	dlopen("libgcc_s.so.1", RTLD_LAZY);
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
static struct fuse_session *open_session(const struct fuse_lowlevel_ops *operations, void *object,
					 int *device)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(1, (char *[]){ "fcvm" });
	struct fuse_session *session =
		fuse_session_new(&arguments, operations, sizeof(*operations), object);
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

void served_file_close(struct served_file *file)
{
	fcvm_close(&file->mount);
	if (file->session)
		fuse_session_destroy(FCVM_TAKE(file->session));
}

int served_file_open(struct served_file *file, const struct fuse_lowlevel_ops *operations,
		     void *object, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int device = -1;
	int mount = mount_file(&device, err);

	if (mount < 0)
		return mount;
	*file = (struct served_file){ mount, open_session(operations, object, &device) };
	if (file->session && answer_first_request(file->session) == 0)
		return 0;
	served_file_close(file);
	return fcvm_fail(err, -EIO, "cannot serve the FUSE file system");
}
