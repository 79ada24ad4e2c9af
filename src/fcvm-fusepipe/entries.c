/* Requests that find, make, move and remove the entries of directories. */
#include <fcntl.h>
#include <stdio.h>

#include "acls.h"
#include "core/error.h"
#include "core/io.h"
#include "export.h"
#include "foresight.h"
#include "identity.h"
#include "leases.h"
#include "nodes.h"
#include "operations.h"
#include "record.h"

/* An overlay changes only the link by which a file is reached, so the client must say each time. */
static double name_lifetime(const struct node *node, const struct file *file)
{
	bool has_other_names = !S_ISDIR(file->real.st_mode) && file->real.st_nlink > 1;

	if (export.is_overlay && has_other_names)
		return 0;
	return node->has_long_name ? LONG_LEASE_S : SHORT_LEASE_S;
}

int entry_describe(fuse_ino_t parent, const char *name, const struct file *file,
		   struct fuse_entry_param *ret)
{
	struct node node;

	int r = nodes_enter(parent, name, file, &node);
	if (r < 0)
		return r;
	*ret = (struct fuse_entry_param){ node.id, node.generation,
					  .entry_timeout = name_lifetime(&node, file) };
	ret->attr_timeout = lease_attributes(node.id, file, &ret->attr);
	return 0;
}

static bool describe_anchor(fuse_ino_t parent, const char *name, struct fuse_entry_param *ret)
{
	struct node node;
	AUTO_FILE(file);

	if (!nodes_find_anchor(parent, name, &node))
		return false;
	*ret = (struct fuse_entry_param){ node.id, node.generation, attributes_of_missing(node.id),
					  SHORT_LEASE_S, SHORT_LEASE_S };
	if (nodes_open(node.id, &file) == 0)
		ret->attr_timeout = lease_attributes(node.id, &file, &ret->attr);
	return true;
}

int entry_look_up(fuse_ino_t parent, int dirfd, const char *name, struct fuse_entry_param *ret)
{
	AUTO_FILE(file);

	if (describe_anchor(parent, name, ret))
		return 0;
	pthread_rwlock_rdlock(&nodes_paths);
	int r = file_open_entry(dirfd, name, &file) ?: entry_describe(parent, name, &file, ret);

	pthread_rwlock_unlock(&nodes_paths);
	return r;
}

static void reply_entry(fuse_req_t request, int result, const struct fuse_entry_param *entry)
{
	if (result < 0)
		reply_result(request, result);
	else
		fuse_reply_entry(request, entry);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	/* As it stands, this says that there is none. */
	struct fuse_entry_param entry = { .entry_timeout = lease_of_names(parent) };
	AUTO_FILE(directory);

	int r = nodes_open(parent, &directory);
	if (r == 0)
		r = entry_look_up(parent, directory.fd, name, &entry);
	else if (describe_anchor(parent, name, &entry))
		r = 0;
	if (r == 0 && !S_ISDIR(entry.attr.st_mode) && !current_request->is_replayed)
		foresight_note_lookup(parent, &directory);
	reply_entry(request, r == -ENOENT ? 0 : r, &entry);
}

static void on_forget(fuse_req_t request, fuse_ino_t node, uint64_t lookups)
{
	nodes_forget(node, lookups);
	fuse_reply_none(request);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *forgotten)
{
	for (size_t i = 0; i < count; i++)
		nodes_forget(forgotten[i].ino, forgotten[i].nlookup);
	fuse_reply_none(request);
}

int entry_claim(fuse_req_t request, const struct file *directory, const char *name, mode_t mode,
		dev_t device, struct file *file)
{
	const struct fuse_ctx *requester = fuse_req_ctx(request);
	const struct stat parent = identity_show(directory);
	bool inherits_group = parent.st_mode & S_ISGID;
	const struct stat wanted = {
		.st_mode = mode | (inherits_group && S_ISDIR(mode) ? S_ISGID : 0),
		.st_uid = requester->uid,
		.st_gid = inherits_group ? parent.st_gid : requester->gid,
		.st_rdev = device,
	};

	/* Another may have put something else there meanwhile. */
	if (file->key.type != (identity_host_mode(mode) & S_IFMT))
		return -ESTALE;
	int r = acls_pass_on(directory, file) ?: identity_set(file, &wanted);
	if (r < 0 && name)
		unlinkat(directory->fd, name, S_ISDIR(mode) ? AT_REMOVEDIR : 0);
	return r;
}

static void make(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device,
		 const char *target)
{
	struct fuse_entry_param entry;
	AUTO_FILE(directory);
	AUTO_FILE(file);

	int r = nodes_open(parent, &directory);
	if (r == 0) {
		mode = acls_limit_mode(&directory, mode, fuse_req_ctx(request)->umask);
		r = file_make(directory.fd, name, identity_host_mode(mode), device, target, &file)
			    ?: entry_claim(request, &directory, name, mode, device, &file);
	}
	reply_entry(request, r ?: entry_describe(parent, name, &file, &entry), &entry);
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
		     dev_t device)
{

	if (S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode) || S_ISBLK(mode))
		make(request, parent, name, mode & (S_IFMT | ALLPERMS), device, NULL);
	else
		reply_result(request, -EINVAL);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
	make(request, parent, name, S_IFDIR | (mode & ALLPERMS), 0, NULL);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
	make(request, parent, name, S_IFLNK | ACCESSPERMS, 0, target);
}

static void on_link(fuse_req_t request, fuse_ino_t node, fuse_ino_t parent, const char *name)
{
	struct fuse_entry_param entry;
	AUTO_FILE(directory);
	AUTO_FILE(file);

	int r = nodes_open(node, &file) ?: nodes_open(parent, &directory);
	/* What is followed is the link in /proc, and never the file's own. */
	if (r == 0 &&
	    linkat(AT_FDCWD, fcvm_fd_path(file.fd).text, directory.fd, name, AT_SYMLINK_FOLLOW) < 0)
		r = fcvm_errno();
	reply_entry(request, r ?: entry_look_up(parent, directory.fd, name, &entry), &entry);
}

static void note_removal(struct file *file, fuse_ino_t parent, const char *name)
{
	/* Some file systems can no longer find it. */
	if (file_examine(file) < 0)
		file->real.st_nlink = 0;
	if (file->real.st_nlink == 0)
		record_discard(file);
	nodes_unname(file, parent, name);
}

static void remove_entry(fuse_req_t request, fuse_ino_t parent, const char *name, int flags)
{
	AUTO_FILE(directory);
	AUTO_FILE(file);

	int r = nodes_open(parent, &directory) ?: file_open_entry(directory.fd, name, &file);
	if (r == 0 && unlinkat(directory.fd, name, flags) < 0)
		r = fcvm_errno();
	if (r == 0)
		note_removal(&file, parent, name);
	reply_result(request, r);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	remove_entry(request, parent, name, 0);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	remove_entry(request, parent, name, AT_REMOVEDIR);
}

struct place {
	fuse_ino_t parent;
	int dirfd;
	const char *name;
};

static int move(struct place from, struct place to, unsigned flags)
{
	AUTO_FILE(moved);
	AUTO_FILE(replaced);
	struct node anchor;

	if (nodes_find_anchor(from.parent, from.name, &anchor) ||
	    nodes_find_anchor(to.parent, to.name, &anchor))
		return -EBUSY;
	int r = file_open_entry(from.dirfd, from.name, &moved);
	if (r < 0)
		return r;
	bool replaces = file_open_entry(to.dirfd, to.name, &replaced) == 0;

	if (renameat2(from.dirfd, from.name, to.dirfd, to.name, flags) < 0)
		return fcvm_errno();
	if (replaces && (flags & RENAME_EXCHANGE))
		nodes_move(&replaced, from.parent, from.name);
	else if (replaces)
		note_removal(&replaced, to.parent, to.name);
	nodes_move(&moved, to.parent, to.name);
	return 0;
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
		      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
	AUTO_FILE(from);
	AUTO_FILE(to);

	/* A whiteout is a device node. */
	int r = flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE)
			? -EINVAL
			: nodes_open(parent, &from) ?: nodes_open(new_parent, &to);
	if (r == 0) {
		pthread_rwlock_wrlock(&nodes_paths);
		r = move((struct place){ parent, from.fd, name },
			 (struct place){ new_parent, to.fd, new_name }, flags);
		pthread_rwlock_unlock(&nodes_paths);
	}
	reply_result(request, r);
}

void add_entry_operations(struct fuse_lowlevel_ops *operations)
{
	operations->lookup = on_lookup;
	operations->forget = on_forget;
	operations->forget_multi = on_forget_multi;
	operations->mknod = on_mknod;
	operations->mkdir = on_mkdir;
	operations->symlink = on_symlink;
	operations->link = on_link;
	operations->unlink = on_unlink;
	operations->rmdir = on_rmdir;
	operations->rename = on_rename;
}
