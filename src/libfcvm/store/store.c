#include "store/store.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disk/tree.h"
#include "store/record.h"
#include "text/env.h"
#include "text/format.h"
#include "text/parse.h"

#define STORE_RECORD "store.json"
#define STORE_FORMAT 1

/* The XDG rules say to ignore a relative value. */
static const char *absolute_variable(const char *name)
{
	const char *value = getenv(name);

	return value && value[0] == '/' ? value : NULL;
}

static int choose_path(struct fcvm_buffer *path, struct fcvm_error *err)
{
	const char *chosen = fcvm_getenv("FCVM_BASE_DIR");

	if (chosen)
		fcvm_buffer_append_text(path, chosen);
	else if (absolute_variable("XDG_DATA_HOME"))
		fcvm_buffer_printf(path, "%s/fcvm", absolute_variable("XDG_DATA_HOME"));
	else if (geteuid() == 0)
		fcvm_buffer_append_text(path, "/var/lib/fcvm");
	else if (absolute_variable("HOME"))
		fcvm_buffer_printf(path, "%s/.local/share/fcvm", absolute_variable("HOME"));
	else
		return fcvm_fail(err, -ENOENT, "HOME is not set; set it, or FCVM_BASE_DIR");
	return fcvm_buffer_text(path) ? 0 : fcvm_fail_memory(err);
}

/* The record comes last, so a store that has it is complete. */
static int lay_out(const struct fcvm_store *store, struct fcvm_error *err)
{
	static const char *const areas[] = {
		FCVM_STORE_TMP,	      FCVM_STORE_GUESTS, FCVM_STORE_IMAGES,
		FCVM_STORE_SNAPSHOTS, FCVM_STORE_VMS,
	};
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(STORE_FORMAT);
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, ".", err);

	if (lock < 0)
		return lock;
	for (size_t i = 0; i < FCVM_COUNT(areas); i++)
		if (mkdirat(store->fd, areas[i], 0700) < 0 && errno != EEXIST)
			return fcvm_fail_errno(err, "make %s", areas[i]);
	return fcvm_record_save(store->fd, STORE_RECORD, record, true, err);
}

int fcvm_store_open(struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer chosen = { 0 };

	return choose_path(&chosen, err)
		       ?: fcvm_store_open_at(fcvm_buffer_text(&chosen), store, err);
}

int fcvm_store_open_at(const char *path, struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = NULL;

	store->fd = fcvm_open_dir(AT_FDCWD, path);
	if (store->fd == -ENOENT)
		store->fd = fcvm_make_directories(path, 0700) ?: fcvm_open_dir(AT_FDCWD, path);
	store->path = store->fd < 0 ? NULL : realpath(path, NULL);
	if (!store->path)
		return fcvm_fail_errno(err, "open the store at %s (FCVM_BASE_DIR moves it)", path);

	int r = fcvm_record_load(store->fd, STORE_RECORD, STORE_FORMAT, &record, err);
	if (r == -ENOENT)
		r = lay_out(store, err);
	return r < 0 ? fcvm_fail_within(err, r, "the store at %s", path) : 0;
}

void fcvm_store_close(struct fcvm_store *store)
{
	fcvm_close(&store->fd);
	free(FCVM_TAKE(store->path));
}

struct object_path {
	char text[NAME_MAX];
};

static struct object_path object_path(const char *area, const char *name)
{
	struct object_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", area, name);
	return path;
}

int fcvm_store_open_object(const struct fcvm_store *store, const char *area, const char *name)
{
	return fcvm_is_valid_name(name) ? fcvm_open_dir(store->fd, object_path(area, name).text)
					: -ENOENT;
}

bool fcvm_store_is_locked(int object_fd)
{
	if (flock(object_fd, LOCK_SH | LOCK_NB) < 0)
		return true;
	flock(object_fd, LOCK_UN);
	return false;
}

int fcvm_store_lock(const struct fcvm_store *store, const char *area, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(store->fd, area);

	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
		return fcvm_fail_errno(err, "lock %s/%s", store->path, area);
	return fcvm_take_fd(&fd);
}

static int name_in_tmp(char *path)
{
	return fcvm_random_hex(stpcpy(path, FCVM_STORE_TMP "/"), 16);
}

static bool still_names(const struct fcvm_store *store, const char *path, int fd)
{
	struct stat named, opened;

	return fstatat(store->fd, path, &named, 0) == 0 && fstat(fd, &opened) == 0 &&
	       named.st_ino == opened.st_ino;
}

bool fcvm_store_still_has(const struct fcvm_store *store, const char *area, const char *name,
			  int object_fd)
{
	return still_names(store, object_path(area, name).text, object_fd);
}

bool fcvm_store_find_name(const struct fcvm_store *store, const char *area, int object_fd,
			  char *name, size_t size)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (fcvm_store_still_has(store, area, name, object_fd))
		return true;
	fcvm_list_dir(store->fd, area, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (fcvm_store_still_has(store, area, names.items[i], object_fd)) {
			snprintf(name, size, "%s", names.items[i]);
			return true;
		}
	}
	return false;
}

int fcvm_store_rename(const struct fcvm_store *store, const char *area, const char *name,
		      int object_fd, const char *new_name, struct fcvm_error *err)
{
	struct object_path path = object_path(area, name);
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, area, err);

	if (lock < 0)
		return lock;
	if (!still_names(store, path.text, object_fd))
		return fcvm_fail(err, -ENOENT, "%s has just been removed or renamed", name);
	/* No object is an empty directory, so this never replaces one. */
	if (renameat(store->fd, path.text, store->fd, object_path(area, new_name).text) < 0)
		return fcvm_fail_code(err, errno == ENOTEMPTY ? -EEXIST : fcvm_errno(),
				      "rename %s/%s", store->path, path.text);
	return 0;
}

/* Frees the name at once, and then `lock` if it is open, before the slow part. */
static int discard(const struct fcvm_store *store, const char *path, int *lock,
		   struct fcvm_error *err)
{
	char rubbish[32];

	/* A full disk may refuse the rename, and is just when removal has to work. */
	if (name_in_tmp(rubbish) == 0 && renameat(store->fd, path, store->fd, rubbish) == 0) {
		fcvm_close(lock);
		path = rubbish;
	}
	int r = fcvm_remove_tree(store->fd, path);

	return r < 0 ? fcvm_fail_code(err, r, "remove %s/%s", store->path, path) : 0;
}

int fcvm_store_remove(const struct fcvm_store *store, const char *area, const char *name,
		      int object_fd, struct fcvm_error *err)
{
	struct object_path path = object_path(area, name);
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, area, err);

	if (lock < 0)
		return lock;
	return still_names(store, path.text, object_fd) ? discard(store, path.text, &lock, err) : 0;
}

int fcvm_store_find_and_remove(const struct fcvm_store *store, const char *area, const char *name,
			       int object_fd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, area, err);
	char present[FCVM_MAX_NAME_LENGTH + 1];

	if (lock < 0)
		return lock;
	snprintf(present, sizeof(present), "%s", name);
	if (!fcvm_store_find_name(store, area, object_fd, present, sizeof(present)))
		return 0;
	return discard(store, object_path(area, present).text, &lock, err) ?: 1;
}

int fcvm_store_remove_locked(const struct fcvm_store *store, const char *area, const char *name,
			     struct fcvm_error *err)
{
	int no_lock = -1;

	return discard(store, object_path(area, name).text, &no_lock, err);
}

void fcvm_store_sweep(const struct fcvm_store *store)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_list_dir(store->fd, FCVM_STORE_TMP, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct object_path path = object_path(FCVM_STORE_TMP, names.items[i]);
		FCVM_AUTO_CLOSE int fd = fcvm_open_dir(store->fd, path.text);

		/* By path and not by descriptor: the stage may have been published meanwhile. */
		if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0)
			fcvm_remove_tree(store->fd, path.text);
	}
}

int fcvm_stage_begin(const struct fcvm_store *store, struct fcvm_stage *stage,
		     struct fcvm_error *err)
{
	stage->store = store;
	/* A sweep may take the directory between its making and its locking. Then make another. */
	do {
		fcvm_close(&stage->fd);
		if (name_in_tmp(stage->path) < 0 || mkdirat(store->fd, stage->path, 0700) < 0)
			return fcvm_fail_errno(err, "make a directory in %s", store->path);
		stage->fd = fcvm_open_dir(store->fd, stage->path);
		if (stage->fd != -ENOENT &&
		    (stage->fd < 0 || TEMP_FAILURE_RETRY(flock(stage->fd, LOCK_EX)) < 0))
			return fcvm_fail_errno(err, "lock %s/%s", store->path, stage->path);
	} while (!still_names(store, stage->path, stage->fd));
	return 0;
}

int fcvm_stage_reopen(const struct fcvm_store *store, int stage_fd, struct fcvm_error *err)
{
	char path[PATH_MAX] = "";

	if (readlinkat(AT_FDCWD, fcvm_fd_path(stage_fd).text, path, sizeof(path) - 1) < 0)
		return fcvm_fail_errno(err, "find the directory to save in");
	const char *name = basename(path);
	int fd = fcvm_store_still_has(store, FCVM_STORE_TMP, name, stage_fd)
			 ? fcvm_store_open_object(store, FCVM_STORE_TMP, name)
			 : fcvm_open_dir(stage_fd, ".");

	return fd < 0 ? fcvm_fail_code(err, fd, "open the directory to save in") : fd;
}

int fcvm_stage_publish(struct fcvm_stage *stage, const char *area, const char *name, bool durable,
		       struct fcvm_error *err)
{
	const struct fcvm_store *store = stage->store;
	struct object_path path = object_path(area, name);
	int r = durable ? fcvm_sync_contents(stage->fd) : 0;

	/* Some areas appear with their first objects. */
	mkdirat(store->fd, area, 0700);
	/* No object is an empty directory, so this never replaces one. */
	if (r == 0 && renameat(store->fd, stage->path, store->fd, path.text) < 0)
		r = errno == ENOTEMPTY ? -EEXIST : fcvm_errno();
	if (r == 0) {
		stage->path[0] = '\0';
		r = durable ? fcvm_sync_file(store->fd, area) : 0;
	}
	return r < 0 ? fcvm_fail_code(err, r, "write %s/%s", store->path, path.text) : 0;
}

void fcvm_stage_end(struct fcvm_stage *stage)
{
	if (stage->fd >= 0 && stage->path[0])
		fcvm_remove_tree(stage->store->fd, stage->path);
	fcvm_close(&stage->fd);
}
