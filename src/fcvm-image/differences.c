#include "differences.h"

#include <search.h>
#include <string.h>

#include "digest.h"
#include "overlay.h"

struct file {
	const char *path;
	struct file *first;   /* of the names that it has, which may be this one */
	struct digest digest; /* for the first: of all that is compared, the other names included */
	bool is_directory, is_needed;
	struct fcvm_list removed;
};

struct comparison {
	struct differences *new, *old;
	bool is_out_of_memory;
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

static struct file *find(const struct differences *image, const char *path)
{
	struct file **slot = tfind(&(struct file){ path }, &image->files, compare_paths);

	return slot ? *slot : NULL;
}

/* The root is its own. */
static struct file *find_parent(const struct differences *image, const char *path)
{
	const char *slash = strrchr(path, '/');
	char parent[PATH_MAX] = ".";

	if (slash)
		*(char *)mempcpy(parent, path, (size_t)(slash - path)) = '\0';
	return find(image, parent);
}

static int hash_bytes(void *hash, const uint8_t *bytes, size_t size, uint64_t offset)
{
	(void)offset;
	sha256_update(hash, size, bytes);
	return 0;
}

static void hash_text(struct sha256_ctx *hash, const char *text)
{
	sha256_update(hash, strlen(text) + 1, (const uint8_t *)text);
}

static int hash_file(const struct overlay_file *file, struct sha256_ctx *hash)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer values = { 0 };
	const struct stat *status = &file->status;
	ext2_ino_t number = (ext2_ino_t)status->st_ino;
	char target[PATH_MAX] = "";

	int r = overlay_read_xattrs(file, &names, &values);
	if (r == 0 && S_ISLNK(status->st_mode))
		r = fcvm_ext4_read_link(file->fs, number, target);
	if (r < 0)
		return r;
	const uint64_t numbers[] = {
		status->st_mode,
		status->st_uid,
		status->st_gid,
		status->st_rdev,
		(uint64_t)status->st_mtime,
		names.count,
		values.length,
	};

	sha256_update(hash, sizeof(numbers), (const uint8_t *)numbers);
	for (size_t i = 0; i < names.count; i++)
		hash_text(hash, names.items[i]);
	if (values.length > 0)
		sha256_update(hash, values.length, values.data);
	hash_text(hash, target);
	return S_ISREG(status->st_mode)
		       ? fcvm_ext4_read_file(file->fs, number, (uint64_t)status->st_size,
					     hash_bytes, hash)
		       : 0;
}

/*
 * A file that gains or loses a name differs under all of them. The layer then has each, since not
 * every engine can link to a file of a lower layer.
 */
static int note_file(void *object, const struct overlay_file *found, struct fcvm_error *err)
{
	struct differences *image = object;
	size_t size = strlen(found->path) + 1;
	struct file *file = malloc(sizeof(*file) + size);
	struct sha256_ctx hash;

	if (!file)
		return fcvm_fail_memory(err);
	*file = (struct file){
		memcpy(file + 1, found->path, size),
		found->first_path ? find(image, found->first_path) : file,
		.is_directory = S_ISDIR(found->status.st_mode),
	};
	if (!tsearch(file, &image->files, compare_paths)) {
		free(file);
		return fcvm_fail_memory(err);
	}
	sha256_init(&hash);
	hash_text(&hash, file->path);
	hash_text(&hash, file->first->digest.digits);
	int r = found->first_path ? 0 : hash_file(found, &hash);

	file->first->digest = digest_finish(&hash);
	return r < 0 ? fcvm_fail_code(err, r, "read /%.300s", file->path) : 0;
}

/* A directory that a layer only implies would lose its owner and its mode. */
static void need(const struct differences *image, struct file *file)
{
	for (; !file->is_needed; file = find_parent(image, file->path))
		file->is_needed = true;
}

static void note_change(const void *slot, VISIT visit, void *object)
{
	const struct comparison *comparison = object;
	struct file *file = *(struct file *const *)slot;

	if (visit != postorder && visit != leaf)
		return;
	const struct file *old = find(comparison->old, file->path);

	if (!old || strcmp(old->first->digest.digits, file->first->digest.digits) != 0)
		need(comparison->new, file);
}

static void note_removal(const void *slot, VISIT visit, void *object)
{
	struct comparison *comparison = object;
	const struct file *old = *(struct file *const *)slot;

	if ((visit != postorder && visit != leaf) || find(comparison->new, old->path))
		return;
	struct file *parent = find_parent(comparison->new, old->path);

	/* Otherwise it goes with its directory. */
	if (parent && parent->is_directory) {
		fcvm_list_add(&parent->removed, basename(old->path));
		comparison->is_out_of_memory |= parent->removed.failed;
		need(comparison->new, parent);
	}
}

int differences_find(int old_disk, int new_disk, struct differences *differences,
		     struct fcvm_error *err)
{
	FCVM_CLEANUP(differences_free) struct differences old = { 0 };
	struct comparison comparison = { differences, &old };

	int r = overlay_walk((struct overlay_disks){ old_disk }, note_file, &old, err)
			?: overlay_walk((struct overlay_disks){ new_disk }, note_file, differences,
					err);
	if (r < 0)
		return r;
	/* So that the layer is never empty, which some engines refuse. */
	need(differences, find(differences, "."));
	twalk_r(differences->files, note_change, &comparison);
	twalk_r(old.files, note_removal, &comparison);
	return comparison.is_out_of_memory ? fcvm_fail_memory(err) : 0;
}

static void free_file(void *object)
{
	struct file *file = object;

	fcvm_list_free(&file->removed);
	free(file);
}

void differences_free(struct differences *differences)
{
	tdestroy(FCVM_TAKE(differences->files), free_file);
}

const struct fcvm_list *differences_at(const struct differences *differences, const char *path)
{
	const struct file *file = find(differences, path);

	return file && file->is_needed ? &file->removed : NULL;
}
