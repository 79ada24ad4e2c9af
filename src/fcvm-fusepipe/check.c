#include "check.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

/* Linux 5.2. Since then, the structures below have had their present sizes. */
#define OLDEST_MINOR 31

#define STATX_IN_SIZE 24

/*
 * `parts` spells what follows the fixed part: n, a file's name; t, any text; d, as many bytes of
 * data as the number at `count_at` says; f, as many files to forget; *, whatever.
 */
struct shape {
	const char *name;
	size_t size;
	const char *parts;
	bool writes;
	size_t count_at, max_count;
};

#define SIZE(type) sizeof(struct fuse_##type##_in)
#define COUNT(type, member, limit) offsetof(struct fuse_##type##_in, member), limit

static const struct shape shapes[] = {
	[FUSE_LOOKUP] = { "lookup", 0, "n" },
	[FUSE_FORGET] = { "forget", SIZE(forget), "" },
	[FUSE_GETATTR] = { "getattr", SIZE(getattr), "" },
	[FUSE_SETATTR] = { "setattr", SIZE(setattr), "", true },
	[FUSE_READLINK] = { "readlink", 0, "" },
	[FUSE_SYMLINK] = { "symlink", 0, "nt", true },
	[FUSE_MKNOD] = { "mknod", SIZE(mknod), "n", true },
	[FUSE_MKDIR] = { "mkdir", SIZE(mkdir), "n", true },
	[FUSE_UNLINK] = { "unlink", 0, "n", true },
	[FUSE_RMDIR] = { "rmdir", 0, "n", true },
	[FUSE_RENAME] = { "rename", SIZE(rename), "nn", true },
	[FUSE_LINK] = { "link", SIZE(link), "n", true },
	[FUSE_OPEN] = { "open", SIZE(open), "" },
	[FUSE_READ] = { "read", SIZE(read), "", false, COUNT(read, size, FCVM_FUSE_MAX_DATA) },
	[FUSE_WRITE] = { "write", SIZE(write), "d", true, COUNT(write, size, FCVM_FUSE_MAX_DATA) },
	[FUSE_STATFS] = { "statfs", 0, "" },
	[FUSE_RELEASE] = { "release", SIZE(release), "" },
	[FUSE_FSYNC] = { "fsync", SIZE(fsync), "" },
	[FUSE_SETXATTR] = { "setxattr", FUSE_COMPAT_SETXATTR_IN_SIZE, "td", true,
			    COUNT(setxattr, size, XATTR_SIZE_MAX) },
	[FUSE_GETXATTR] = { "getxattr", SIZE(getxattr), "t", false,
			    COUNT(getxattr, size, XATTR_SIZE_MAX) },
	[FUSE_LISTXATTR] = { "listxattr", SIZE(getxattr), "", false,
			     COUNT(getxattr, size, XATTR_LIST_MAX) },
	[FUSE_REMOVEXATTR] = { "removexattr", 0, "t", true },
	[FUSE_FLUSH] = { "flush", SIZE(flush), "" },
	[FUSE_INIT] = { "init", offsetof(struct fuse_init_in, flags2), "*" },
	[FUSE_OPENDIR] = { "opendir", SIZE(open), "" },
	[FUSE_READDIR] = { "readdir", SIZE(read), "", false,
			   COUNT(read, size, FCVM_FUSE_MAX_DATA) },
	[FUSE_RELEASEDIR] = { "releasedir", SIZE(release), "" },
	[FUSE_FSYNCDIR] = { "fsyncdir", SIZE(fsync), "" },
	[FUSE_GETLK] = { "getlk", SIZE(lk), "" },
	[FUSE_SETLK] = { "setlk", SIZE(lk), "" },
	[FUSE_SETLKW] = { "setlkw", SIZE(lk), "" },
	[FUSE_CREATE] = { "create", SIZE(create), "n", true },
	[FUSE_INTERRUPT] = { "interrupt", SIZE(interrupt), "" },
	[FUSE_DESTROY] = { "destroy", 0, "" },
	[FUSE_BATCH_FORGET] = { "batch_forget", SIZE(batch_forget), "f", false,
				COUNT(batch_forget, count, FCVM_FUSE_MAX_MESSAGE) },
	[FUSE_FALLOCATE] = { "fallocate", SIZE(fallocate), "", true },
	[FUSE_READDIRPLUS] = { "readdirplus", SIZE(read), "", false,
			       COUNT(read, size, FCVM_FUSE_MAX_DATA) },
	[FUSE_RENAME2] = { "rename2", SIZE(rename2), "nn", true },
	[FUSE_LSEEK] = { "lseek", SIZE(lseek), "" },
	[FUSE_COPY_FILE_RANGE] = { "copy_file_range", SIZE(copy_file_range), "", true },
	[FUSE_TMPFILE] = { "tmpfile", SIZE(create), "t", true },
	[OPCODE_STATX] = { "statx", STATX_IN_SIZE, "" },
};

static const struct shape *shape_of(uint32_t opcode)
{
	static const struct shape barrier = { "barrier", 0, "" },
				  trace = { "trace", sizeof(int64_t), "" },
				  replayed = { "replayed", 0, "" };

	if (opcode == FCVM_FUSE_REPLAYED)
		return &replayed;
	if (opcode == FCVM_FUSE_BARRIER || opcode == FCVM_FUSE_TRACE)
		return opcode == FCVM_FUSE_BARRIER ? &barrier : &trace;
	return opcode < FCVM_COUNT(shapes) && shapes[opcode].name ? &shapes[opcode] : NULL;
}

const char *opcode_name(uint32_t opcode)
{
	return shape_of(opcode) ? shape_of(opcode)->name : "unknown";
}

bool check_length(uint32_t length)
{
	return length >= sizeof(struct fcvm_fuse_request) && length <= FCVM_FUSE_MAX_MESSAGE;
}

bool check_name(const char *name)
{
	return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* Returns what is wrong, or NULL. */
static const char *check_parts(const struct shape *shape, const char *body, size_t size)
{
	uint32_t count = 0;

	if (size < shape->size)
		return "is too short";
	if (shape->max_count > 0)
		memcpy(&count, body + shape->count_at, sizeof(count));
	if (count > shape->max_count)
		return "asks for too much";
	size_t used = shape->size;

	for (const char *part = shape->parts; *part && used <= size; part++) {
		if (*part == '*')
			return NULL;
		if (*part == 'd' || *part == 'f') {
			used += count * (*part == 'f' ? sizeof(struct fuse_forget_one) : 1);
			continue;
		}
		if (!memchr(body + used, '\0', size - used))
			return "has text without an end";
		if (*part == 'n' && !check_name(body + used))
			return "has a path for a name";
		used += strlen(body + used) + 1;
	}
	return used == size ? NULL : "has the wrong length";
}

static const char *check_values(const struct fcvm_fuse_request *request)
{
	const struct fuse_init_in *init = (const void *)(request + 1);
	const struct fuse_lk_in *lock = (const void *)(request + 1);

	switch (request->opcode) {
	case FUSE_INIT:
		if (init->major != FUSE_KERNEL_VERSION || init->minor < OLDEST_MINOR)
			return "is from a kernel older than 5.2";
		return (init->flags & FUSE_INIT_EXT) &&
				       request->length < sizeof(*request) + SIZE(init)
			       ? "is too short"
			       : NULL;
	case FUSE_GETLK:
	case FUSE_SETLK:
	case FUSE_SETLKW:
		return lock->lk.type > F_UNLCK || lock->lk.start > lock->lk.end ||
				       lock->lk.end > INT64_MAX
			       ? "is for no possible lock"
			       : NULL;
	default:
		return NULL;
	}
}

static bool writes(const struct shape *shape, const struct fcvm_fuse_request *request)
{
	const struct fuse_open_in *open = (const void *)(request + 1);

	return shape->writes ||
	       (request->opcode == FUSE_OPEN && (open->flags & O_ACCMODE) != O_RDONLY);
}

int check_request(const struct fcvm_fuse_request *request, bool is_first, bool is_read_only,
		  struct fcvm_error *err)
{
	const struct shape *shape = shape_of(request->opcode);
	bool is_forget = request->opcode == FUSE_FORGET || request->opcode == FUSE_BATCH_FORGET;
	const char *fault = NULL;

	if (is_first != (request->opcode == FUSE_INIT))
		fault = "is out of turn";
	else if (request->unique == 0 && !is_forget)
		fault = "has no number";
	else if (request->extension_length != 0)
		fault = "has an extension";
	else if (!shape)
		return ENOSYS;
	else
		fault = check_parts(shape, (const char *)(request + 1),
				    request->length - sizeof(*request))
				?: check_values(request);
	if (fault)
		return fcvm_fail(err, -EPROTO, "the client's %s request %s",
				 opcode_name(request->opcode), fault);
	/* One that is replayed is answered, and never carried out. */
	return is_read_only && !request->is_replayed && writes(shape, request) ? EROFS : 0;
}
