#include "overlay.h"

#include <search.h>
#include <string.h>

#include "bounds.h"
#include "core/frame.h"
#include "text/parse.h"

#define UPPER_DIRECTORY "upper"
#define OVERLAY_XATTRS "trusted.overlay."

/* A name's inode in each layer, or 0. */
struct layers {
	ext2_ino_t upper, lower;
};

struct member {
	struct layers inodes;
	char name[EXT2_NAME_LEN + 1];
};

/* A directory, or a file with several names. */
struct seen {
	ext2_filsys fs;
	ino_t number;
	char path[];
};

struct walk {
	ext2_filsys upper, lower;
	overlay_visitor *visit;
	void *object;
	void *seen;
	uint64_t count;
	bool shows_whiteouts;
	char path[PATH_MAX];
	struct fcvm_error *err;
};

static void close_xattrs(struct ext2_xattr_handle **handle)
{
	if (*handle)
		ext2fs_xattrs_close(handle);
}

static int open_xattrs(ext2_filsys fs, ino_t number, struct ext2_xattr_handle **ret_handle)
{
	return fcvm_ext4_result(ext2fs_xattrs_open(fs, (ext2_ino_t)number, ret_handle)
					?: ext2fs_xattrs_read(*ret_handle));
}

static int note_xattr(char *name, char *value, size_t size, void *names)
{
	(void)value, (void)size;
	if (!fcvm_after_prefix(name, OVERLAY_XATTRS))
		fcvm_list_add(names, name);
	return 0;
}

/* Each is asked for by name, since only that turns an ACL from the disk's form into the usual. */
int overlay_read_xattrs(const struct overlay_file *file, struct fcvm_list *names,
			struct fcvm_buffer *values)
{
	FCVM_CLEANUP(close_xattrs) struct ext2_xattr_handle *handle = NULL;

	int r = open_xattrs(file->fs, file->status.st_ino, &handle)
			?: fcvm_ext4_result(ext2fs_xattrs_iterate(handle, note_xattr, names));

	fcvm_list_sort(names);
	for (size_t i = 0; i < names->count && r == 0; i++) {
		FCVM_AUTO_FREE void *value = NULL;
		size_t size = 0;

		r = fcvm_ext4_result(ext2fs_xattr_get(handle, names->items[i], &value, &size));
		fcvm_put_bytes(values, 0, value, size);
	}
	return r == 0 && (names->failed || values->failed) ? -ENOMEM : r;
}

/* Returns NULL if it is not set. The caller frees it. */
static char *get_text_xattr(struct ext2_xattr_handle *handle, const char *name)
{
	FCVM_AUTO_FREE void *value = NULL;
	size_t size = 0;

	return ext2fs_xattr_get(handle, name, &value, &size) == 0 ? strndup(value ?: "", size)
								  : NULL;
}

/* It follows no link. Gives 0 for what is not there. */
static ext2_ino_t look_up(ext2_filsys fs, ext2_ino_t number, char *path)
{
	for (char *name; number != 0 && (name = strsep(&path, "/"));)
		if (*name && ext2fs_lookup(fs, number, name, (int)strlen(name), NULL, &number) != 0)
			number = 0;
	return number;
}

/* A directory that was made anew hides the lower one. One that was renamed says which was its. */
static int find_lower_directory(const struct walk *walk, struct layers parent,
				struct layers *inodes)
{
	FCVM_CLEANUP(close_xattrs) struct ext2_xattr_handle *handle = NULL;

	int r = open_xattrs(walk->upper, inodes->upper, &handle);
	if (r < 0)
		return r;
	FCVM_AUTO_FREE char *opaque = get_text_xattr(handle, OVERLAY_XATTRS "opaque");
	FCVM_AUTO_FREE char *redirect = get_text_xattr(handle, OVERLAY_XATTRS "redirect");

	if (opaque && strcmp(opaque, "y") == 0)
		inodes->lower = 0;
	else if (redirect)
		inodes->lower = look_up(walk->lower,
					*redirect == '/' ? EXT2_ROOT_INO : parent.lower, redirect);
	if (inodes->lower && ext2fs_check_directory(walk->lower, inodes->lower) != 0)
		inodes->lower = 0;
	return 0;
}

struct listing {
	struct fcvm_buffer entries;
	bool is_upper, is_damaged;
};

static int note_entry(ext2_ino_t directory, int kind, struct ext2_dir_entry *found, int offset,
		      int block_size, char *block, void *object)
{
	struct listing *listing = object;
	size_t length = (size_t)ext2fs_dirent_name_len(found);
	struct member entry = { 0 };

	(void)directory, (void)kind, (void)offset, (void)block_size, (void)block;
	*(listing->is_upper ? &entry.inodes.upper : &entry.inodes.lower) = found->inode;
	memcpy(entry.name, found->name, length);
	listing->is_damaged = length == 0 || strcspn(entry.name, "/") != length ||
			      listing->entries.length / sizeof(entry) > MAX_ENTRIES;
	if (strcmp(entry.name, ".") != 0 && strcmp(entry.name, "..") != 0)
		fcvm_buffer_append(&listing->entries, &entry, sizeof(entry));
	return listing->is_damaged ? DIRENT_ABORT : 0;
}

static int list_layer(ext2_filsys fs, ext2_ino_t number, struct listing *listing)
{
	int r = number ? fcvm_ext4_result(
				 ext2fs_dir_iterate2(fs, number, 0, NULL, note_entry, listing))
		       : 0;

	return r ?: listing->is_damaged ? -EUCLEAN : listing->entries.failed ? -ENOMEM : 0;
}

static int compare_entries(const void *one, const void *other)
{
	return strcmp(((const struct member *)one)->name, ((const struct member *)other)->name);
}

/* Sorts them, and makes one of a name that both layers have. */
static int merge(struct fcvm_buffer *listed)
{
	struct member *entries = (void *)listed->data;
	size_t count = listed->length / sizeof(*entries), kept = 0;

	if (count > 0)
		qsort(entries, count, sizeof(*entries), compare_entries);
	for (size_t i = 0; i < count; i++) {
		if (kept == 0 || compare_entries(&entries[kept - 1], &entries[i]) != 0) {
			entries[kept++] = entries[i];
			continue;
		}
		struct layers *both = &entries[kept - 1].inodes, more = entries[i].inodes;

		if ((both->upper && more.upper) || (both->lower && more.lower))
			return -EUCLEAN;
		*both = (struct layers){ both->upper ?: more.upper, both->lower ?: more.lower };
	}
	listed->length = kept * sizeof(*entries);
	return 0;
}

static int compare_seen(const void *one, const void *other)
{
	const struct seen *a = one, *b = other;

	if (a->fs != b->fs)
		return (uintptr_t)a->fs < (uintptr_t)b->fs ? -1 : 1;
	return a->number < b->number ? -1 : a->number > b->number;
}

/* Sets `*ret_first` to NULL, or to the path under which it was first seen. */
static int remember(struct walk *walk, ext2_filsys fs, ino_t number, const char *path,
		    const char **ret_first)
{
	size_t size = strlen(path) + 1;
	struct seen *seen = malloc(sizeof(*seen) + size);

	if (!seen)
		return -ENOMEM;
	*seen = (struct seen){ fs, number };
	memcpy(seen->path, path, size);
	struct seen *const *found = tsearch(seen, &walk->seen, compare_seen);

	*ret_first = found && *found != seen ? (*found)->path : NULL;
	if (!found || *found != seen)
		free(seen);
	return found ? 0 : -ENOMEM;
}

/* One that is met twice could make a small disk into an endless archive. */
static int enter_once(struct walk *walk, ext2_filsys fs, ext2_ino_t number)
{
	const char *first = NULL;

	return (number ? remember(walk, fs, number, "", &first) : 0) ?: first ? -EUCLEAN : 0;
}

static int list(struct walk *walk, struct layers directory, struct listing *listing)
{
	int r = enter_once(walk, walk->upper, directory.upper)
			?: enter_once(walk, walk->lower, directory.lower);
	if (r == 0)
		r = list_layer(walk->lower, directory.lower, listing);
	listing->is_upper = true;
	return r ?: list_layer(walk->upper, directory.upper, listing) ?: merge(&listing->entries);
}

static int blame_path(const struct walk *walk, int code)
{
	return fcvm_fail_code(walk->err, code, "read %.300s", walk->path + 1);
}

static int walk_file(struct walk *walk, struct layers parent, struct layers inodes);

static int walk_entries(struct walk *walk, struct layers directory)
{
	struct listing listing = { 0 };
	char *end = strchr(walk->path, '\0');

	int r = list(walk, directory, &listing);
	if (r < 0)
		blame_path(walk, r);
	const struct member *entries = (void *)listing.entries.data;

	for (size_t i = 0; r == 0 && i < listing.entries.length / sizeof(*entries); i++) {
		if (end + strlen(entries[i].name) + 2 >= walk->path + sizeof(walk->path)) {
			r = blame_path(walk, -ENAMETOOLONG);
			break;
		}
		stpcpy(stpcpy(end, "/"), entries[i].name);
		r = walk_file(walk, directory, entries[i].inodes);
		*end = '\0';
	}
	fcvm_buffer_free(&listing.entries);
	return r;
}

static int walk_file(struct walk *walk, struct layers parent, struct layers inodes)
{
	struct overlay_file file = { fcvm_after_prefix(walk->path, "./") ?: walk->path,
				     inodes.upper ? walk->upper : walk->lower };

	int r = fcvm_ext4_stat(file.fs, inodes.upper ?: inodes.lower, &file.status);
	bool is_directory = S_ISDIR(file.status.st_mode);

	/* That is how a removal is marked. */
	if (r == 0 && S_ISCHR(file.status.st_mode) && file.status.st_rdev == 0 &&
	    !walk->shows_whiteouts)
		return 0;
	if (++walk->count > MAX_ENTRIES)
		return fcvm_fail(walk->err, -EFBIG, "it has more than %d files", MAX_ENTRIES);
	if (r == 0 && is_directory && inodes.upper)
		r = find_lower_directory(walk, parent, &inodes);
	if (r == 0 && !is_directory && file.status.st_nlink > 1)
		r = remember(walk, file.fs, file.status.st_ino, file.path, &file.first_path);
	if (r < 0)
		return blame_path(walk, r);
	r = walk->visit(walk->object, &file, walk->err);
	return r == 0 && is_directory ? walk_entries(walk, inodes) : r;
}

int overlay_walk(struct overlay_disks disks, overlay_visitor *visit, void *object,
		 struct fcvm_error *err)
{
	FCVM_AUTO_EXT4 ext2_filsys upper = NULL;
	FCVM_AUTO_EXT4 ext2_filsys lower = NULL;
	struct layers root = { 0, EXT2_ROOT_INO };

	int r = fcvm_ext4_open(disks.image, &lower);
	if (r == 0 && disks.scratch)
		r = fcvm_ext4_open_stack(disks.scratch, &upper);
	errcode_t code = upper ? ext2fs_lookup(upper, EXT2_ROOT_INO, UPPER_DIRECTORY,
					       strlen(UPPER_DIRECTORY), NULL, &root.upper)
			       : 0;

	/* It has none if its guest ended before it had written anything. */
	if (r == 0 && code != EXT2_ET_FILE_NOT_FOUND)
		r = fcvm_ext4_result(code);
	if (r < 0)
		return fcvm_fail_code(err, r, "read its disk");
	struct walk walk = {
		upper,	     lower,	visit, object, .shows_whiteouts = disks.shows_whiteouts,
		.path = ".", .err = err
	};

	r = walk_file(&walk, root, root);
	tdestroy(walk.seen, free);
	return r;
}
