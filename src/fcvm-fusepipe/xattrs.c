/*
 * Requests for extended attributes. Those of the user's namespace are the host's own. The others
 * would mean something to the host, so they are kept under longer names that do not.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "acls.h"
#include "core/error.h"
#include "core/io.h"
#include "export.h"
#include "nodes.h"
#include "operations.h"
#include "record.h"
#include "text/parse.h"

#define ESCAPE OWN_XATTR_PREFIX "guest."
#define CAPABILITIES "security.capability"

struct host_name {
	char text[XATTR_NAME_MAX + 1];
};

static bool is_kept_as_it_is(const char *name)
{
	if (strcmp(name, CAPABILITIES) == 0)
		return export.allows_setuid && export.is_root;
	return fcvm_after_prefix(name, "user.") && !fcvm_after_prefix(name, OWN_XATTR_PREFIX);
}

static int name_on_host(const char *name, struct host_name *ret)
{
	if (fcvm_after_prefix(name, "system.") && !acls_is_name(name))
		return -ENOTSUP;
	size_t length = (size_t)snprintf(ret->text, sizeof(ret->text), "%s%s",
					 is_kept_as_it_is(name) ? "" : ESCAPE, name);

	return length < sizeof(ret->text) ? 0 : -ERANGE;
}

/* NULL for one that the client does not see. */
static const char *name_for_client(const char *name)
{
	const char *escaped = fcvm_after_prefix(name, ESCAPE);

	if (escaped)
		return *escaped && !is_kept_as_it_is(escaped) ? escaped : NULL;
	return is_kept_as_it_is(name) ? name : NULL;
}

int xattrs_set(const struct file *file, const char *name, const void *value, size_t size, int flags)
{
	struct host_name host;

	int r = name_on_host(name, &host);
	if (r == 0 && setxattr(fcvm_fd_path(file->fd).text, host.text, value, size, flags) < 0)
		r = fcvm_errno();
	return r;
}

ssize_t xattrs_get(const struct file *file, const char *name, void *value, size_t room)
{
	struct host_name host;

	int r = name_on_host(name, &host);
	ssize_t size = r < 0 ? -1 : getxattr(fcvm_fd_path(file->fd).text, host.text, value, room);

	return size < 0 ? r ?: fcvm_errno() : size;
}

/* To remove a list that is not there is no error. */
int xattrs_remove(const struct file *file, const char *name)
{
	struct host_name host;

	int r = name_on_host(name, &host);
	if (r < 0 || removexattr(fcvm_fd_path(file->fd).text, host.text) == 0)
		return r;
	r = fcvm_errno();
	return acls_is_name(name) && xattrs_get(file, name, NULL, 0) < 0 ? 0 : r;
}

/* A client that would not enforce access control lists is not shown them, and can set none. */
static bool is_withheld(const char *name)
{
	return !export.has_acls && acls_is_name(name);
}

static int open_for(const char *name, fuse_ino_t node, struct file *file)
{
	return is_withheld(name) ? -ENOTSUP : nodes_open(node, file);
}

/* Releases of libfuse disagree on where this request's name starts. */
void xattrs_serve_set(const struct fcvm_fuse_request *request)
{
	const uint32_t *numbers = (const void *)(request + 1);
	const uint32_t size = numbers[0], flags = numbers[1];
	const char *name = (const char *)(request + 1) + FUSE_COMPAT_SETXATTR_IN_SIZE;
	const char *value = name + strlen(name) + 1;
	AUTO_FILE(file);

	int r = open_for(name, request->node, &file);
	if (r == 0)
		r = acls_is_name(name) ? acls_set(&file, request, name, value, size)
				       : xattrs_set(&file, name, value, size, (int)flags);
	reply_directly(request, r, NULL, 0);
}

/* With no room, the client asks how much it needs. */
static void reply_bytes(fuse_req_t request, ssize_t size, const char *bytes, size_t room)
{
	if (size < 0)
		reply_result(request, (int)size);
	else if (room == 0)
		fuse_reply_xattr(request, (size_t)size);
	else if ((size_t)size > room)
		reply_result(request, -ERANGE);
	else
		fuse_reply_buf(request, bytes, (size_t)size);
}

static void on_getxattr(fuse_req_t request, fuse_ino_t node, const char *name, size_t room)
{
	FCVM_AUTO_FREE char *value = malloc(room + 1);
	AUTO_FILE(file);

	int r = value ? open_for(name, node, &file) : -ENOMEM;
	if (r == 0 && strcmp(name, FCVM_FUSE_MOUNT_POINT_XATTR) == 0)
		r = nodes_anchor(node) ?: -ENODATA;
	/* The kernel must be able to pass through a missing directory to what is mounted in it. */
	if (r == -ENOENT && acls_is_name(name))
		r = -ENODATA;
	reply_bytes(request,
		    r ?: (acls_is_name(name) ? acls_get : xattrs_get)(&file, name, value, room),
		    value, room);
}

static ssize_t list(const struct file *file, bool is_for_client, char *names)
{
	ssize_t size = listxattr(fcvm_fd_path(file->fd).text, names, XATTR_LIST_MAX);
	size_t kept = 0;

	for (ssize_t at = 0; at < size;) {
		const char *shown = name_for_client(names + at);

		if (shown && is_for_client && is_withheld(shown))
			shown = NULL;
		size_t shown_size = shown ? strlen(shown) + 1 : 0;

		at += (ssize_t)strlen(names + at) + 1;
		if (shown)
			memmove(names + kept, shown, shown_size);
		kept += shown_size;
	}
	return size < 0 ? fcvm_errno() : (ssize_t)kept;
}

ssize_t xattrs_list(const struct file *file, char *names)
{
	return list(file, false, names);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t node, size_t room)
{
	FCVM_AUTO_FREE char *names = malloc(XATTR_LIST_MAX);
	AUTO_FILE(file);

	reply_bytes(request, names ? nodes_open(node, &file) ?: list(&file, true, names) : -ENOMEM,
		    names, room);
}

static void on_removexattr(fuse_req_t request, fuse_ino_t node, const char *name)
{
	AUTO_FILE(file);

	reply_result(request, open_for(name, node, &file) ?: xattrs_remove(&file, name));
}

/* Asking costs far less than removing, which takes the file system's locks. */
void xattrs_drop_capabilities(int fd)
{
	if (fgetxattr(fd, ESCAPE CAPABILITIES, NULL, 0) >= 0)
		fremovexattr(fd, ESCAPE CAPABILITIES);
}

void add_xattr_operations(struct fuse_lowlevel_ops *operations)
{
	operations->getxattr = on_getxattr;
	operations->listxattr = on_listxattr;
	operations->removexattr = on_removexattr;
}
