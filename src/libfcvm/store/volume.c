#include "store/volume.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "text/format.h"
#include "text/parse.h"

#define RECORD "volume.json"
#define FORMAT 1
#define OWNERS "owners"
#define SEEDING "seeding"

int fcvm_volume_create(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int existing = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FORMAT);

	if (existing >= 0)
		return 0;
	int r = fcvm_check_name(name, err) ?: fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	if (mkdirat(stage.fd, FCVM_VOLUME_DATA, 0700) < 0 ||
	    fchmodat(stage.fd, FCVM_VOLUME_DATA, 0755, 0) < 0)
		return fcvm_fail_errno(err, "make volume %s", name);
	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	r = fcvm_record_save(stage.fd, RECORD, record, false, err)
		    ?: fcvm_stage_publish(&stage, FCVM_STORE_VOLUMES, name, true, err);
	return r == -EEXIST ? 0 : r;
}

static int is_missing(const char *name, struct fcvm_error *err)
{
	return fcvm_fail(err, -ENOENT, "no volume %.200s; `fcvm volume ls` lists them", name);
}

static int open_directory(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	int fd = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);

	if (fd == -ENOENT)
		return is_missing(name, err);
	return fd < 0 ? fcvm_fail_code(err, fd, "open volume %s", name) : fd;
}

static int load_record(int fd, const char *name, cJSON **ret_record, struct fcvm_error *err)
{
	int r = fcvm_record_load(fd, RECORD, FORMAT, ret_record, err);

	return r < 0 ? fcvm_fail_within(err, r, "volume %s", name) : 0;
}

int fcvm_volume_use(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open_directory(store, name, err);
	FCVM_AUTO_JSON cJSON *record = NULL;

	if (fd < 0)
		return fd;
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) < 0)
		return fcvm_fail_errno(err, "lock volume %s", name);
	if (!fcvm_store_still_has(store, FCVM_STORE_VOLUMES, name, fd))
		return is_missing(name, err);
	return load_record(fd, name, &record, err) ?: fcvm_take_fd(&fd);
}

int fcvm_volume_open_owners(int dirfd)
{
	mkdirat(dirfd, OWNERS, 0700);
	return fcvm_open_dir(dirfd, OWNERS);
}

static bool is_empty(int volume_fd)
{
	int fd = fcvm_open_dir(volume_fd, FCVM_VOLUME_DATA);
	FCVM_AUTO_DIR DIR *data = fd < 0 ? NULL : fdopendir(fd);
	unsigned count = 0;

	/* There are always . and .. */
	while (data && count <= 2 && readdir(data))
		count++;
	return data && count <= 2;
}

/* In this order, so that another's seeding is seen at any moment of it. */
static bool needs_seeding(int volume_fd)
{
	return is_empty(volume_fd) || faccessat(volume_fd, SEEDING, F_OK, 0) == 0;
}

int fcvm_volume_begin_seeding(int volume_fd)
{
	if (!needs_seeding(volume_fd))
		return -EEXIST;
	FCVM_AUTO_CLOSE int lock = openat(volume_fd, RECORD, O_RDONLY | O_CLOEXEC);

	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
		return fcvm_errno();
	if (!needs_seeding(volume_fd))
		return -EEXIST;
	if (mknodat(volume_fd, SEEDING, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
		return fcvm_errno();
	return fcvm_take_fd(&lock);
}

void fcvm_volume_end_seeding(int volume_fd, int *lock, bool is_complete)
{
	if (*lock < 0)
		return;
	if (is_complete || is_empty(volume_fd))
		unlinkat(volume_fd, SEEDING, 0);
	flock(*lock, LOCK_UN);
	fcvm_close(lock);
}

/* Under the area's lock, or two who ask at once would each see the other as a user. */
static bool take_if_unused(const struct fcvm_store *store, int fd, bool keeps)
{
	struct fcvm_error ignored;
	FCVM_AUTO_CLOSE int area = fcvm_store_lock(store, FCVM_STORE_VOLUMES, &ignored);

	return area >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && (keeps || flock(fd, LOCK_UN) == 0);
}

int fcvm_volume_describe(const struct fcvm_store *store, const char *name, cJSON **ret_record,
			 struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open_directory(store, name, err);
	FCVM_AUTO_BUFFER struct fcvm_buffer path = { 0 };

	int r = fd < 0 ? fd : load_record(fd, name, ret_record, err);
	if (r < 0)
		return r;
	fcvm_buffer_printf(&path, "%s/" FCVM_STORE_VOLUMES "/%s/" FCVM_VOLUME_DATA, store->path,
			   name);
	fcvm_json_set_text(*ret_record, "name", name);
	fcvm_json_set_text(*ret_record, "mountpoint", fcvm_buffer_text(&path));
	fcvm_json_set_flag(*ret_record, "in_use", !take_if_unused(store, fd, false));
	return 0;
}

int fcvm_volume_remove(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open_directory(store, name, err);

	if (fd < 0)
		return fd;
	if (!take_if_unused(store, fd, true))
		return fcvm_fail(err, -EBUSY,
				 "volume %s is in use; stop the VMs that have it first", name);
	return fcvm_store_remove(store, FCVM_STORE_VOLUMES, name, fd, err);
}
