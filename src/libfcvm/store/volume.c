#include "store/volume.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/tree.h"
#include "store/snapshot.h"
#include "store/timed_lock.h"
#include "store/vmdir.h"
#include "text/format.h"
#include "text/labels.h"
#include "text/parse.h"

#define RECORD "volume.json"
#define OWNERS "owners"
#define SEEDED "seeded"
#define TENTATIVE "tentative"

/* A release that knows no disks would take one for a directory, and so must refuse its record. */
#define LOCAL_FORMAT 1
#define FORMAT 2

#define DEFAULT_DISK_BYTES ((int64_t)(16 * FCVM_GIB))

/* Its holder only renames. */
#define LOCK_LIMIT_MS 60000

static int64_t whole_mib(int64_t bytes)
{
	return (int64_t)roundup((uint64_t)bytes, FCVM_MIB);
}

int fcvm_volume_disk_size(int volume_fd, int64_t *ret_bytes, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;

	int r = fcvm_record_load(volume_fd, RECORD, FORMAT, &record, err);
	if (r < 0)
		return r;
	const char *driver = fcvm_json_text(record, "driver");
	int64_t bytes = fcvm_json_number(record, "size_bytes");

	if (!*driver || strcmp(driver, "local") == 0)
		bytes = 0;
	else if (strcmp(driver, "disk") != 0 || bytes <= 0 || bytes != whole_mib(bytes))
		return fcvm_fail(err, -EBADMSG, RECORD " is damaged");
	*ret_bytes = bytes;
	return 0;
}

static int check_agrees(int fd, const char *name, const struct fcvm_volume_order *order,
			struct fcvm_error *err)
{
	int64_t bytes;

	if (order->driver == FCVM_VOLUME_ANY)
		return 0;
	int r = fcvm_volume_disk_size(fd, &bytes, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "volume %s", name);
	if ((bytes > 0) != (order->driver == FCVM_VOLUME_DISK))
		return fcvm_fail(err, -EEXIST, "volume %s exists, with the driver %s", name,
				 bytes > 0 ? "disk" : "local");
	if (order->size_bytes && whole_mib(order->size_bytes) != bytes)
		return fcvm_fail(err, -EEXIST, "volume %s exists, with a size of %lld MiB", name,
				 (long long)(bytes >> 20));
	return 0;
}

static cJSON *new_record(const struct fcvm_volume_order *order)
{
	bool is_disk = order->driver == FCVM_VOLUME_DISK;
	cJSON *record = fcvm_record_new(is_disk ? FORMAT : LOCAL_FORMAT);

	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(record, "driver", is_disk ? "disk" : "local");
	fcvm_labels_add(cJSON_AddObjectToObject(record, "labels"), &order->labels);
	if (is_disk)
		fcvm_json_set_number(record, "size_bytes",
				     whole_mib(order->size_bytes ?: DEFAULT_DISK_BYTES));
	return record;
}

static int make(const struct fcvm_store *store, const char *name,
		const struct fcvm_volume_order *order, bool is_tentative, struct fcvm_error *err)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_JSON cJSON *record = new_record(order);
	bool is_disk = order->driver == FCVM_VOLUME_DISK;

	int r = fcvm_check_name(name, err) ?: fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	if (mkdirat(stage.fd, is_disk ? FCVM_VOLUME_LAYERS : FCVM_VOLUME_DATA, 0700) < 0 ||
	    (!is_disk && fchmodat(stage.fd, FCVM_VOLUME_DATA, 0755, 0) < 0) ||
	    (is_tentative && mknodat(stage.fd, TENTATIVE, S_IFREG | 0600, 0) < 0))
		return fcvm_fail_errno(err, "make volume %s", name);
	return fcvm_record_save(stage.fd, RECORD, record, false, err)
		       ?: fcvm_stage_publish(&stage, FCVM_STORE_VOLUMES, name, true, err);
}

int fcvm_volume_make(const struct fcvm_store *store, const char *name,
		     const struct fcvm_volume_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);

	if (fd < 0) {
		int r = make(store, name, order, false, err);
		if (r != -EEXIST)
			return r;
		/* Another has just made it, perhaps otherwise. */
		fd = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);
	}
	if (fd < 0)
		return fcvm_fail_code(err, fd, "open volume %s", name);
	unlinkat(fd, TENTATIVE, 0);
	return check_agrees(fd, name, order, err);
}

int fcvm_volume_ensure(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);
	int r = fd >= 0 ? -EEXIST : make(store, name, &(struct fcvm_volume_order){ 0 }, true, err);

	return r == -EEXIST ? 0 : r ?: 1;
}

void fcvm_volume_confirm(const struct fcvm_store *store, const char *name)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_VOLUMES, name);

	if (fd >= 0)
		unlinkat(fd, TENTATIVE, 0);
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
	/* So a prune that is waiting for its answer learns of this use. */
	futimens(fd, NULL);
	return load_record(fd, name, &record, err) ?: fcvm_take_fd(&fd);
}

int fcvm_volume_open_owners(int dirfd)
{
	mkdirat(dirfd, OWNERS, 0700);
	return fcvm_open_dir(dirfd, OWNERS);
}

static bool is_empty(int dirfd, const char *path)
{
	int fd = fcvm_open_dir(dirfd, path);
	FCVM_AUTO_DIR DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	unsigned count = 0;

	/* There are always . and .. */
	while (directory && count <= 2 && readdir(directory))
		count++;
	return directory && count <= 2;
}

/*
 * Others may have the data directory open, so it cannot be replaced. Once a whole seed lies beside
 * it, whoever comes next finishes moving that in.
 */
static int move_seed_in(int volume_fd)
{
	FCVM_AUTO_CLOSE int seed = fcvm_open_dir(volume_fd, FCVM_VOLUME_SEED);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (seed < 0)
		return seed == -ENOENT ? 0 : seed;
	FCVM_AUTO_CLOSE int data = fcvm_open_dir(volume_fd, FCVM_VOLUME_DATA);
	int r = data < 0 ? data : fcvm_list_dir(seed, ".", &names);

	for (size_t i = 0; i < names.count && r == 0; i++)
		if (renameat2(seed, names.items[i], data, names.items[i], RENAME_NOREPLACE) < 0 &&
		    errno != EEXIST)
			r = fcvm_errno();
	if (r == 0 && mknodat(volume_fd, SEEDED, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
		r = fcvm_errno();
	return r ?: fcvm_remove_tree(volume_fd, FCVM_VOLUME_SEED);
}

/* Returns 1 if it is fresh. `*ret_lock` keeps others from seeding it meanwhile. */
static int examine_locked(int volume_fd, int *ret_lock)
{
	*ret_lock = openat(volume_fd, RECORD, O_RDONLY | O_CLOEXEC);
	int r = *ret_lock < 0 ? fcvm_errno() : fcvm_lock_within(*ret_lock, LOCK_EX, LOCK_LIMIT_MS);

	return r ?: move_seed_in(volume_fd) ?: faccessat(volume_fd, SEEDED, F_OK, 0) < 0 &&
				  is_empty(volume_fd, FCVM_VOLUME_DATA);
}

int fcvm_volume_is_fresh(int volume_fd)
{
	FCVM_AUTO_CLOSE int lock = -1;

	return examine_locked(volume_fd, &lock);
}

int fcvm_volume_take_seed(int volume_fd, int dirfd)
{
	FCVM_AUTO_CLOSE int lock = -1;

	int r = is_empty(dirfd, FCVM_VOLUME_SEED) ? 0 : examine_locked(volume_fd, &lock);
	if (r <= 0)
		return r;
	if (renameat(dirfd, FCVM_VOLUME_SEED, volume_fd, FCVM_VOLUME_SEED) < 0)
		return fcvm_errno();
	return move_seed_in(volume_fd);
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
	if (strcmp(fcvm_json_text(*ret_record, "driver"), "disk") == 0) {
		fcvm_json_set_text(*ret_record, "mountpoint", NULL);
	} else {
		fcvm_json_set_text(*ret_record, "driver", "local");
		fcvm_json_set_text(*ret_record, "size_bytes", NULL);
		fcvm_json_set_text(*ret_record, "mountpoint", fcvm_buffer_text(&path));
	}
	if (!cJSON_IsObject(fcvm_json_get(*ret_record, "labels")))
		fcvm_json_set(*ret_record, "labels", cJSON_CreateObject());
	fcvm_json_set_flag(*ret_record, "in_use", !take_if_unused(store, fd, false));
	return 0;
}

/* A VM that fcvm 0.2 has left cannot start again, and has no "start_count". */
bool fcvm_volume_is_needed_by(const cJSON *record, const char *name)
{
	const cJSON *config = fcvm_json_get(record, "config");
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts mounts = { 0 };
	struct fcvm_error ignored;

	if (!fcvm_json_get(record, "start_count"))
		return false;
	fcvm_mounts_from_json(fcvm_json_get(config, "mounts"), &mounts, &ignored);
	for (size_t i = 0; i < mounts.count; i++)
		if (mounts.items[i].kind == FCVM_MOUNT_NAMED && !mounts.items[i].is_copy &&
		    strcmp(mounts.items[i].source, name) == 0)
			return true;
	return false;
}

static int check_no_vm_needs(const struct fcvm_store *store, const char *name,
			     struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const cJSON *record;

	int r = fcvm_vmdir_list(store, &records, err);

	cJSON_ArrayForEach(record, records)
		if (fcvm_volume_is_needed_by(record, name))
			return fcvm_fail(err, -EBUSY,
					 "VM %s needs volume %s; run `fcvm rm %s` first",
					 fcvm_json_text(record, "name"), name,
					 fcvm_json_text(record, "name"));
	return r;
}

static int discard(const struct fcvm_store *store, const char *name, bool only_if_tentative,
		   struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = open_directory(store, name, err);
	FCVM_AUTO_LIST struct fcvm_list users = { 0 };

	if (fd < 0)
		return fd;
	if (!take_if_unused(store, fd, true))
		return fcvm_fail(err, -EBUSY,
				 "volume %s is in use; remove the VMs that have it first", name);
	if (only_if_tentative && faccessat(fd, TENTATIVE, F_OK, 0) < 0)
		return 0;
	/* A transient VM whose runner was killed needs nothing. */
	fcvm_vmdir_sweep(store);
	int r = check_no_vm_needs(store, name, err)
			?: fcvm_snapshot_list_users(store, name, &users, err);
	if (r == 0 && users.count > 0)
		return fcvm_fail(err, -EBUSY,
				 "snapshot %s needs volume %s; run `fcvm snapshot rm %s` first",
				 users.items[0], name, users.items[0]);
	return r ?: fcvm_store_remove(store, FCVM_STORE_VOLUMES, name, fd, err);
}

int fcvm_volume_discard(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	return discard(store, name, false, err);
}

void fcvm_volume_withdraw(const struct fcvm_store *store, const char *name)
{
	struct fcvm_error ignored;

	discard(store, name, true, &ignored);
}
