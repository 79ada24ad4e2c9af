/* The command that makes a clone's own volume. The copy may be a stranger's, and is not trusted. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "builder.h"
#include "commands.h"
#include "copy.h"
#include "core/frame.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "export.h"
#include "nodes.h"
#include "numbers.h"
#include "operations.h"

static const char *owners_path;

/* Of the next frame. */
static uint64_t position;

static int read_on(struct fcvm_buffer *bytes, size_t size)
{
	uint8_t *room = fcvm_buffer_reserve(bytes, size + 1);

	int r = room ? fcvm_pread_all(STDIN_FILENO, room, size, position) : -ENOMEM;

	position += size;
	bytes->length += r == 0 ? size : 0;
	return r;
}

static int read_frame(struct fcvm_buffer *bytes, struct fcvm_frame *ret_frame)
{
	int r = read_on(bytes, FCVM_FRAME_HEADER_SIZE);
	if (r == 0)
		r = read_on(bytes,
			    MIN(fcvm_frame_payload_size(bytes->data), FCVM_FRAME_MAX_PAYLOAD));
	return r ?: fcvm_frame_parse(fcvm_bytes_of(bytes), ret_frame) > 0 ? 0 : -EBADMSG;
}

static struct stat status_in(struct fcvm_bytes fields)
{
	return (struct stat){
		.st_mode = (mode_t)fcvm_get_number(fields, COPY_MODE, 0) & (S_IFMT | ALLPERMS),
		.st_uid = (uid_t)fcvm_get_number(fields, COPY_UID, 0),
		.st_gid = (gid_t)fcvm_get_number(fields, COPY_GID, 0),
		.st_rdev = fcvm_get_number(fields, COPY_DEVICE, 0),
		.st_ino = fcvm_get_number(fields, COPY_NUMBER, 0),
		.st_nlink = (nlink_t)fcvm_get_number(fields, COPY_LINKS, 1),
		.st_atim = { (time_t)fcvm_get_number(fields, COPY_ACCESSED_S, 0),
			     (long)fcvm_get_number(fields, COPY_ACCESSED_NS, 0) },
		.st_mtim = { (time_t)fcvm_get_number(fields, COPY_MODIFIED_S, 0),
			     (long)fcvm_get_number(fields, COPY_MODIFIED_NS, 0) },
	};
}

static int fill_regular(const struct file *file, struct fcvm_bytes fields)
{
	FCVM_AUTO_CLOSE int fd = file_reopen(file, O_WRONLY);
	struct fcvm_bytes small = fcvm_get_bytes(fields, COPY_BYTES);
	uint64_t size = fcvm_get_number(fields, COPY_SIZE, 0);

	if (fd < 0 || size == 0)
		return fd < 0 ? fd : fcvm_write_all(fd, small.data, small.length);
	if (size > INT64_MAX / 2)
		return -EBADMSG;
	struct fcvm_extent range = { roundup(position, FCVM_PAGE_SIZE) };

	position = range.end = range.start + roundup(size, FCVM_PAGE_SIZE);
	int r = fcvm_copy_range(STDIN_FILENO, range, fd, 0);

	return r == 0 && ftruncate(fd, (off_t)size) < 0 ? fcvm_errno() : r;
}

static int set_xattrs(const struct file *file, struct fcvm_bytes fields)
{
	int r = 0;

	for (struct fcvm_field field; r == 0 && fcvm_next_field(&fields, &field);) {
		if (field.tag != COPY_XATTR)
			continue;
		const char *name = (const char *)field.value.data;
		size_t name_size = strnlen(name, field.value.length) + 1;

		r = name_size > field.value.length ? -EBADMSG
						   : xattrs_set(file, name, name + name_size,
								field.value.length - name_size, 0);
	}
	return r;
}

static int unpack_entries(const struct file *directory, unsigned depth);

static int fill(struct file *file, const struct model *model, struct fcvm_bytes fields,
		unsigned depth)
{
	int r = S_ISDIR(model->shown.st_mode)	? unpack_entries(file, depth + 1)
		: S_ISREG(model->shown.st_mode) ? fill_regular(file, fields)
						: 0;

	numbers_add(file->key.number, model->shown.st_ino);
	return r ?: builder_finish(file, model) ?: set_xattrs(file, fields);
}

static int make(const struct file *directory, struct fcvm_bytes fields, struct file *file)
{
	char name[NAME_MAX + 1], target[PATH_MAX];

	fcvm_get_text(fields, COPY_NAME, name, sizeof(name));
	fcvm_get_text(fields, COPY_BYTES, target, sizeof(target));
	return builder_make(directory->fd, &(struct model){ name, status_in(fields), target },
			    file);
}

static int unpack_entries(const struct file *directory, unsigned depth)
{
	int r = depth > MAX_TREE_DEPTH ? -EBADMSG : 0;

	while (r >= 0) {
		FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
		struct fcvm_frame frame = { 0 };
		AUTO_FILE(file);

		r = read_frame(&bytes, &frame);
		if (r < 0 || frame.type != COPY_FILE)
			return r < 0 || frame.type == COPY_END ? r : -EBADMSG;
		r = make(directory, frame.payload, &file)
			    ?: fill(&file, &(struct model){ .shown = status_in(frame.payload) },
				    frame.payload, depth);
	}
	return r;
}

static int unpack_root(struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	struct fcvm_frame frame = { 0 };
	AUTO_FILE(root);

	int r = nodes_open(FUSE_ROOT_ID, &root) ?: read_frame(&bytes, &frame);
	const struct model model = { .shown = status_in(frame.payload) };

	if (r == 0 && fcvm_get_number(frame.payload, COPY_VERSION, 0) > COPY_FORMAT)
		return fcvm_fail(err, -ENOTSUP, "the copy is of a later format; upgrade fcvm");
	if (r == 0)
		r = S_ISDIR(model.shown.st_mode) ? fill(&root, &model, frame.payload, 0) : -EBADMSG;
	if (r == -EBADMSG || r == -ENODATA || r == -EEXIST || r == -EINVAL)
		return fcvm_fail(err, -EBADMSG, "the copy is damaged");
	return r < 0 ? fcvm_fail_code(err, r, "write the files") : 0;
}

static int unpack(char **operands, struct fcvm_error *err)
{
	export.is_copy = true;
	int r = export_open(operands[0], owners_path, err) ?: builder_open(operands[1], err);

	return r ?: unpack_root(err) ?: builder_close(err) ?: numbers_save(STDOUT_FILENO, err);
}

static const struct fcvm_option options[] = {
	{ "owners", "DIR", "keep the owners of links and the like here", fcvm_as_text,
	  &owners_path },
	{ 0 },
};

const struct cli_command unpack_command = {
	"unpack",
	"PATH WORKPLACE",
	"Fill an empty directory from a snapshot's copy of a volume.",
	options,
	2,
	2,
	unpack,
};
