#include "catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/lock.h"

#define BATCH_SIZE (64 * FCVM_KIB)

/* For readers that are under way. One whose catalog has gone has the directory read again. */
#define MAX_KEPT 16

struct catalog {
	struct inode_key key;
	uint64_t node, serial;
	struct fcvm_buffer entries, names;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct catalog kept[MAX_KEPT];

/* A catalog that was begun before another reader's start may lack what that one must see. */
static uint64_t last_serial, newest_serials[256];

static void free_catalog(struct catalog *catalog)
{
	fcvm_buffer_free(&catalog->entries);
	fcvm_buffer_free(&catalog->names);
	catalog->node = catalog->serial = 0;
}

/* FNV-1a. Snapshots hold these numbers, so they never change. */
static int64_t position_after(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325;

	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return (int64_t)strlen(name);
	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
	return (int64_t)((hash ^ hash >> 62) & (((uint64_t)1 << 62) - 1)) + 3;
}

static int compare(const void *a, const void *b)
{
	const struct catalog_entry *first = a, *second = b;

	return (first->position > second->position) - (first->position < second->position);
}

static size_t count_of(const struct catalog *catalog)
{
	return catalog->entries.length / sizeof(struct catalog_entry);
}

static int read_catalog(struct catalog *catalog, const struct file *directory)
{
	FCVM_AUTO_CLOSE int fd = file_reopen(directory, O_RDONLY | O_DIRECTORY);
	FCVM_AUTO_FREE char *batch = malloc(BATCH_SIZE);
	ssize_t size;

	if (fd < 0 || !batch)
		return fd < 0 ? fd : -ENOMEM;
	while ((size = getdents64(fd, batch, BATCH_SIZE)) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *found = (const void *)(batch + at);
			const struct catalog_entry entry = { position_after(found->d_name),
							     found->d_ino, catalog->names.length,
							     found->d_type };

			fcvm_buffer_append(&catalog->entries, &entry, sizeof(entry));
			fcvm_buffer_append(&catalog->names, found->d_name,
					   strlen(found->d_name) + 1);
			at += found->d_reclen;
		}
	}
	if (size < 0 || catalog->entries.failed || catalog->names.failed)
		return size < 0 ? fcvm_errno() : -ENOMEM;
	if (count_of(catalog) > 0)
		qsort(catalog->entries.data, count_of(catalog), sizeof(struct catalog_entry),
		      compare);
	return 0;
}

/* It is the caller's own until it is put back. Without one, it gets an empty one to fill. */
static bool take(struct catalog *catalog, bool wants_fresh)
{
	FCVM_LOCK(&lock);

	for (struct catalog *each = kept; each < kept + MAX_KEPT; each++) {
		if (each->node != catalog->node)
			continue;
		if (!wants_fresh && inode_key_compare(&each->key, &catalog->key) == 0) {
			*catalog = *each;
			*each = (struct catalog){ 0 };
			return true;
		}
		free_catalog(each);
	}
	catalog->serial = newest_serials[catalog->node % FCVM_COUNT(newest_serials)] =
		++last_serial;
	return false;
}

static void put_back(struct catalog *catalog)
{
	FCVM_LOCK(&lock);
	struct catalog *oldest = kept;

	if (catalog->serial != newest_serials[catalog->node % FCVM_COUNT(newest_serials)])
		return;
	for (struct catalog *each = kept; each < kept + MAX_KEPT; each++)
		if (each->serial < oldest->serial)
			oldest = each;
	free_catalog(oldest);
	*oldest = *catalog;
	*catalog = (struct catalog){ 0 };
}

static size_t find_first_after(const struct catalog *catalog, int64_t position)
{
	const struct catalog_entry *entries = (const void *)catalog->entries.data;
	size_t low = 0, high = count_of(catalog);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].position <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int catalog_walk(uint64_t node, const struct file *directory, int64_t position,
		 catalog_visitor *visit, void *context)
{
	FCVM_CLEANUP(free_catalog) struct catalog catalog = { directory->key, node };

	int r = take(&catalog, position == 0) ? 0 : read_catalog(&catalog, directory);
	if (r < 0)
		return r;
	const struct catalog_entry *entries = (const void *)catalog.entries.data;
	size_t first = find_first_after(&catalog, position);

	for (size_t i = first; i < count_of(&catalog); i++)
		if (!visit(context, (const char *)catalog.names.data + entries[i].name_at,
			   &entries[i]))
			break;
	if (first < count_of(&catalog))
		put_back(&catalog);
	return 0;
}
