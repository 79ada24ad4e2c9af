#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <search.h>
#include <string.h>

#include "builder.h"
#include "copy.h"
#include "core/clock.h"
#include "core/frame.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "identity.h"
#include "nodes.h"
#include "operations.h"

struct packer {
	int fd;
	uint64_t length;
	int64_t start_ns;
	void *linked; /* the numbers of the files with several names that have been packed */
	struct fcvm_buffer path;
	char xattr_names[XATTR_LIST_MAX];
	char room[XATTR_NAME_MAX + 1 + XATTR_SIZE_MAX]; /* for one field's value */
};

static int put(struct packer *packer, enum copy_frame type, const struct fcvm_buffer *fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { .failed = fields->failed };

	if (fields->length > FCVM_FRAME_MAX_PAYLOAD)
		return -E2BIG;
	fcvm_frame_append(&bytes,
			  &(struct fcvm_frame){ (uint8_t)type, 0, 0, fcvm_bytes_of(fields) });
	int r = bytes.failed
			? -ENOMEM
			: fcvm_pwrite_all(packer->fd, bytes.data, bytes.length, packer->length);

	packer->length += bytes.length;
	return r;
}

static void describe(const char *name, const struct stat *shown, struct fcvm_buffer *fields)
{
	if (name)
		fcvm_put_text(fields, COPY_NAME, name);
	else
		fcvm_put_number(fields, COPY_VERSION, COPY_FORMAT);
	fcvm_put_number(fields, COPY_MODE, shown->st_mode);
	fcvm_put_number(fields, COPY_UID, shown->st_uid);
	fcvm_put_number(fields, COPY_GID, shown->st_gid);
	fcvm_put_number(fields, COPY_DEVICE, shown->st_rdev);
	fcvm_put_number(fields, COPY_NUMBER, shown->st_ino);
	fcvm_put_number(fields, COPY_LINKS, shown->st_nlink);
	fcvm_put_number(fields, COPY_ACCESSED_S, (uint64_t)shown->st_atim.tv_sec);
	fcvm_put_number(fields, COPY_ACCESSED_NS, (uint64_t)shown->st_atim.tv_nsec);
	fcvm_put_number(fields, COPY_MODIFIED_S, (uint64_t)shown->st_mtim.tv_sec);
	fcvm_put_number(fields, COPY_MODIFIED_NS, (uint64_t)shown->st_mtim.tv_nsec);
}

static int describe_xattrs(struct packer *packer, const struct file *file,
			   struct fcvm_buffer *fields)
{
	ssize_t total = xattrs_list(file, packer->xattr_names);

	for (ssize_t at = 0; at < total;) {
		const char *name = packer->xattr_names + at;
		char *value = stpcpy(packer->room, name) + 1;
		ssize_t size = xattrs_get(file, name, value, XATTR_SIZE_MAX);

		if (size < 0)
			return (int)size;
		fcvm_put_bytes(fields, COPY_XATTR, packer->room,
			       (size_t)(value + size - packer->room));
		at += value - packer->room;
	}
	return total < 0 && total != -ENOTSUP ? (int)total : 0;
}

static int pack_regular(struct packer *packer, const struct file *file, struct fcvm_buffer *fields)
{
	FCVM_AUTO_CLOSE int fd = file_reopen(file, O_RDONLY);
	uint64_t size = (uint64_t)file->real.st_size;

	if (fd < 0)
		return fd;
	if (size <= COPY_MAX_INLINE_SIZE) {
		int r = fcvm_pread_all(fd, packer->room, size, 0);

		fcvm_put_bytes(fields, COPY_BYTES, packer->room, size);
		return r ?: put(packer, COPY_FILE, fields);
	}
	fcvm_put_number(fields, COPY_SIZE, size);
	int r = put(packer, COPY_FILE, fields);
	uint64_t offset = roundup(packer->length, FCVM_PAGE_SIZE);

	packer->length = offset + roundup(size, FCVM_PAGE_SIZE);
	return r ?: fcvm_copy_range(fd, (struct fcvm_extent){ 0, size }, packer->fd, offset);
}

static int pack_link(struct packer *packer, const struct file *file, struct fcvm_buffer *fields)
{
	ssize_t size = readlinkat(file->fd, "", packer->room, PATH_MAX);

	if (size < 0)
		return fcvm_errno();
	fcvm_put_bytes(fields, COPY_BYTES, packer->room, (size_t)size);
	return put(packer, COPY_FILE, fields);
}

static int compare_numbers(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(ino_t));
}

/* Returns 1 if it has been packed under another name. */
static int note_number(struct packer *packer, const struct stat *shown)
{
	if (S_ISDIR(shown->st_mode) || shown->st_nlink < 2)
		return 0;
	if (tfind(&shown->st_ino, &packer->linked, compare_numbers))
		return 1;
	ino_t *number = malloc(sizeof(*number));

	if (number)
		*number = shown->st_ino;
	if (number && tsearch(number, &packer->linked, compare_numbers))
		return 0; /* NOLINT: the tree owns it */
	free(number);
	return -ENOMEM;
}

static int pack(struct packer *packer, const char *name, struct file *file, unsigned depth);

/* After a failure, the path is left as that of the file to blame. */
static int pack_entries(struct packer *packer, const struct file *directory, unsigned depth)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	size_t path_length = packer->path.length;
	int r = depth > MAX_TREE_DEPTH ? -ELOOP : fcvm_list_dir(directory->fd, ".", &names);

	for (size_t i = 0; i < names.count && r == 0; i++) {
		AUTO_FILE(file);

		fcvm_buffer_printf(&packer->path, "%s%s", path_length ? "/" : "", names.items[i]);
		r = file_open_entry(directory->fd, names.items[i], &file)
			    ?: pack(packer, names.items[i], &file, depth);
		if (r == 0)
			packer->path.length = path_length;
	}
	return r ?: put(packer, COPY_END, &(struct fcvm_buffer){ 0 });
}

static int pack_unchecked(struct packer *packer, const char *name, const struct file *file,
			  unsigned depth)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	const struct stat shown = identity_show(file);

	describe(name, &shown, &fields);
	int r = note_number(packer, &shown) ?: describe_xattrs(packer, file, &fields);
	if (r != 0)
		return r < 0 ? r : put(packer, COPY_FILE, &fields);
	if (S_ISREG(shown.st_mode))
		return pack_regular(packer, file, &fields);
	if (S_ISLNK(shown.st_mode))
		return pack_link(packer, file, &fields);
	r = put(packer, COPY_FILE, &fields);
	return r == 0 && S_ISDIR(shown.st_mode) ? pack_entries(packer, file, depth + 1) : r;
}

/* If no file has changed between the start and its own turn, the copy is of one instant. */
static int pack(struct packer *packer, const char *name, struct file *file, unsigned depth)
{
	int r = pack_unchecked(packer, name, file, depth) ?: file_examine(file);
	int64_t changed_ns = file_change_time_ns(file);
	bool has_changed =
		changed_ns > packer->start_ns && changed_ns <= fcvm_clock_ns(CLOCK_REALTIME);

	return r == -ENOENT || r == -ENODATA || (r == 0 && has_changed) ? -EBUSY : r;
}

/* Files get their times from a clock that ticks. After its next tick, a change is a later time. */
static int64_t await_tick(void)
{
	int64_t start_ns = fcvm_clock_ns(CLOCK_REALTIME);

	for (int64_t behind_ns = 0; behind_ns >= 0 && behind_ns < FCVM_NS_PER_S;
	     behind_ns = start_ns - fcvm_clock_ns(CLOCK_REALTIME_COARSE))
		poll(NULL, 0, 1);
	return start_ns;
}

static void free_packer(struct packer **packer)
{
	if (!*packer)
		return;
	tdestroy((*packer)->linked, free);
	fcvm_buffer_free(&(*packer)->path);
	free(*packer);
}

int copy_pack(int fd, struct fcvm_error *err)
{
	FCVM_CLEANUP(free_packer) struct packer *packer = calloc(1, sizeof(*packer));
	AUTO_FILE(root);

	if (!packer)
		return fcvm_fail_memory(err);
	packer->fd = fd;
	packer->start_ns = await_tick();
	int r = nodes_open(FUSE_ROOT_ID, &root) ?: pack(packer, NULL, &root, 0);
	const char *path = packer->path.length > 0 ? fcvm_buffer_text(&packer->path) : NULL;

	if (r == -EBUSY)
		return fcvm_fail(err, r, "another VM or the host wrote to %.200s during its copy",
				 path ?: "it");
	if (r == -ELOOP)
		return fcvm_fail(err, r, "a copy can have at most %d levels of directories",
				 MAX_TREE_DEPTH);
	return r < 0 ? fcvm_fail_code(err, r, "copy %.200s", path ?: "it") : 0;
}
