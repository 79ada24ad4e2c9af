#include "store/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/image.h"
#include "text/env.h"
#include "text/parse.h"

#define DEFAULT_LIMIT ((int64_t)10 << 30)
#define CLAIMS "cache.lock"

/* As many digits of a key as make an offset to lock. */
#define CLAIM_DIGITS 15

int fcvm_cache_limit(int64_t *ret_bytes, struct fcvm_error *err)
{
	const char *text = fcvm_getenv("FCVM_CACHE_SIZE");

	*ret_bytes = DEFAULT_LIMIT;
	if (text && fcvm_parse_size(text, 0, INT64_C(1) << 50, ret_bytes, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "FCVM_CACHE_SIZE");
	return 0;
}

void fcvm_cache_discard(const struct fcvm_store *store, const struct fcvm_cache_key *key,
			int entry_fd)
{
	struct fcvm_error ignored;

	if (entry_fd >= 0)
		fcvm_store_remove(store, FCVM_STORE_CACHE, key->digits, entry_fd, &ignored);
}

int fcvm_cache_open(const struct fcvm_store *store, const struct fcvm_cache_key *key,
		    struct fcvm_snapshot *entry)
{
	struct fcvm_error ignored;

	entry->fd = fcvm_store_open_object(store, FCVM_STORE_CACHE, key->digits);
	int r = entry->fd < 0 || TEMP_FAILURE_RETRY(flock(entry->fd, LOCK_SH)) < 0
			? -ENOENT
			: fcvm_snapshot_load(entry, &ignored);
	if (r == -EBADMSG)
		fcvm_cache_discard(store, key, entry->fd);
	if (r < 0) {
		fcvm_snapshot_close(entry);
		return -ENOENT;
	}
	futimens(entry->fd, NULL);
	return 0;
}

int fcvm_cache_claim(const struct fcvm_store *store, const struct fcvm_cache_key *key, bool waits)
{
	FCVM_AUTO_CLOSE int fd = openat(store->fd, CLAIMS, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct flock range = { .l_type = F_WRLCK, .l_len = 1 };

	range.l_start = strtoll(key->digits + FCVM_CACHE_KEY_LENGTH - CLAIM_DIGITS, NULL, 16);
	if (fd < 0 || fcntl(fd, waits ? F_OFD_SETLKW : F_OFD_SETLK, &range) < 0)
		return fcvm_errno();
	return fcvm_take_fd(&fd);
}

/* Closing is not enough, since a child may have a copy. */
void fcvm_cache_release(int *claim)
{
	if (*claim >= 0)
		fcntl(*claim, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	fcvm_close(claim);
}

int fcvm_cache_publish(struct fcvm_stage *stage, const struct fcvm_cache_key *key,
		       struct fcvm_error *err)
{
	int r = fcvm_stage_publish(stage, FCVM_STORE_CACHE, key->digits, true, err);

	flock(stage->fd, LOCK_SH);
	return r == -EEXIST ? 0 : r;
}

struct file {
	ino_t inode;
	int64_t bytes;
	size_t entry;
};

struct use {
	struct timespec time;
	size_t entry;
};

/* The image is left out, being the store's already. */
static void note_files(int dirfd, size_t entry, struct fcvm_buffer *files)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct stat status;

	fcvm_list_dir(dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++) {
		if (strcmp(names.items[i], FCVM_IMAGE_DISK) == 0 ||
		    fstatat(dirfd, names.items[i], &status, 0) < 0)
			continue;
		struct file file = { status.st_ino, status.st_blocks * 512, entry };

		fcvm_buffer_append(files, &file, sizeof(file));
	}
}

static int compare_inodes(const void *a, const void *b)
{
	const struct file *first = a, *second = b;

	return (first->inode > second->inode) - (first->inode < second->inode);
}

static int compare_uses(const void *a, const void *b)
{
	const struct timespec *first = a, *second = b;

	if (first->tv_sec != second->tv_sec)
		return first->tv_sec > second->tv_sec ? 1 : -1;
	return (int)(first->tv_nsec - second->tv_nsec);
}

/* Entries share layers, and each counts once. One that is gone has an empty name. */
static int64_t total_size(const struct fcvm_buffer *sorted, const struct fcvm_list *names)
{
	const struct file *files = (const void *)sorted->data, *counted = NULL;
	int64_t total = 0;

	for (size_t i = 0; i < sorted->length / sizeof(*files); i++) {
		if (!*names->items[files[i].entry] || (counted && counted->inode == files[i].inode))
			continue;
		counted = &files[i];
		total += counted->bytes;
	}
	return total;
}

static void evict_if_unused(const struct fcvm_store *store, char *name)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_CACHE, name);
	struct fcvm_error ignored;

	if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 &&
		       fcvm_store_remove(store, FCVM_STORE_CACHE, name, fd, &ignored) == 0))
		name[0] = '\0';
}

void fcvm_cache_trim(const struct fcvm_store *store, int64_t limit)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer files = { 0 };
	struct stat status;

	fcvm_list_dir(store->fd, FCVM_STORE_CACHE, &names);
	FCVM_AUTO_FREE struct use *uses = calloc(names.count + 1, sizeof(*uses));

	for (size_t i = 0; uses && i < names.count; i++) {
		FCVM_AUTO_CLOSE int fd =
			fcvm_store_open_object(store, FCVM_STORE_CACHE, names.items[i]);

		uses[i].entry = i;
		if (fd >= 0 && fstat(fd, &status) == 0) {
			uses[i].time = status.st_mtim;
			note_files(fd, i, &files);
		}
	}
	if (!uses || files.length == 0)
		return;
	qsort(files.data, files.length / sizeof(struct file), sizeof(struct file), compare_inodes);
	qsort(uses, names.count, sizeof(*uses), compare_uses);
	for (size_t i = 0; i < names.count && total_size(&files, &names) > limit; i++)
		evict_if_unused(store, names.items[uses[i].entry]);
}

void fcvm_cache_forget_image(const struct fcvm_store *store, const char *image_id)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_error ignored;

	fcvm_list_dir(store->fd, FCVM_STORE_CACHE, &names);
	for (size_t i = 0; i < names.count; i++) {
		FCVM_AUTO_SNAPSHOT struct fcvm_snapshot entry = {
			fcvm_store_open_object(store, FCVM_STORE_CACHE, names.items[i]),
		};

		if (fcvm_snapshot_read_record(&entry, &ignored) == 0 &&
		    strcmp(fcvm_json_text(fcvm_json_get(entry.record, "config"), "image_id"),
			   image_id) == 0)
			fcvm_store_remove(store, FCVM_STORE_CACHE, names.items[i], entry.fd,
					  &ignored);
	}
}
