#include "acls.h"

#include <endian.h>
#include <string.h>

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "export.h"
#include "identity.h"
#include "operations.h"

#define ACCESS "system.posix_acl_access"
#define DEFAULT "system.posix_acl_default"

/* The kernel reads a list into one page. */
#define MAX_ENTRIES 511

/* Those of the owner, the group and the others, which say no more than a mode. */
#define BASIC_ENTRIES 3

struct acl {
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[MAX_ENTRIES];
	} value;
	size_t size, count;
	struct posix_acl_xattr_entry *owner, *group, *mask, *others;
};

bool acls_is_name(const char *name)
{
	return strcmp(name, ACCESS) == 0 || strcmp(name, DEFAULT) == 0;
}

/* Fills in the rest from its value and size. The kernel checks the order of the entries. */
static int examine(struct acl *acl)
{
	const size_t start = sizeof(acl->value.header), each = sizeof(*acl->value.entries);

	if (acl->size < start || (acl->size - start) % each != 0 ||
	    le32toh(acl->value.header.a_version) != POSIX_ACL_XATTR_VERSION)
		return -EINVAL;
	acl->count = (acl->size - start) / each;
	acl->owner = acl->group = acl->mask = acl->others = NULL;
	for (size_t i = 0; i < acl->count; i++) {
		struct posix_acl_xattr_entry *entry = &acl->value.entries[i];
		uint16_t tag = le16toh(entry->e_tag);

		acl->owner = tag == ACL_USER_OBJ ? entry : acl->owner;
		acl->group = tag == ACL_GROUP_OBJ ? entry : acl->group;
		acl->mask = tag == ACL_MASK ? entry : acl->mask;
		acl->others = tag == ACL_OTHER ? entry : acl->others;
	}
	acl->mask = acl->mask ?: acl->group;
	return acl->owner && acl->group && acl->others ? 0 : -EINVAL;
}

/* A file that can have none, or whose attributes this server may not read, has none. */
static int load(const struct file *file, const char *name, struct acl *acl)
{
	ssize_t size = xattrs_get(file, name, &acl->value, sizeof(acl->value));

	if (size < 0)
		return size == -ENOTSUP || size == -EACCES ? -ENODATA : (int)size;
	acl->size = (size_t)size;
	return examine(acl);
}

static mode_t rights_of(const struct posix_acl_xattr_entry *entry)
{
	return le16toh(entry->e_perm) & S_IRWXO;
}

static mode_t mode_of(const struct acl *acl)
{
	return rights_of(acl->owner) << 6 | rights_of(acl->mask) << 3 | rights_of(acl->others);
}

/* The mode has the last word on its three entries, so a chmod on either side needs no rewriting. */
ssize_t acls_get(const struct file *file, const char *name, void *value, size_t room)
{
	struct acl acl;

	int r = load(file, name, &acl);
	if (r < 0)
		return r;
	if (strcmp(name, ACCESS) == 0) {
		mode_t mode = identity_show(file).st_mode;

		acl.owner->e_perm = htole16(mode >> 6 & S_IRWXO);
		acl.mask->e_perm = htole16(mode >> 3 & S_IRWXO);
		acl.others->e_perm = htole16(mode & S_IRWXO);
	}
	memcpy(value, &acl.value, MIN(room, acl.size));
	return (ssize_t)acl.size;
}

/* The host gives attributes to no other kind. */
static bool can_have_list(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode);
}

static int take_mode(struct file *file, const struct fcvm_fuse_request *request,
		     const struct acl *acl)
{
	struct stat wanted = identity_show(file);

	wanted.st_mode = (wanted.st_mode & ~(mode_t)ACCESSPERMS) | mode_of(acl);
	/* Only a member of its group may keep a program set-gid, and a request names one group. */
	if (!S_ISDIR(wanted.st_mode) && request->uid != 0 && request->gid != wanted.st_gid)
		wanted.st_mode &= ~(mode_t)S_ISGID;
	return identity_set(file, &wanted);
}

int acls_set(struct file *file, const struct fcvm_fuse_request *request, const char *name,
	     const void *value, size_t size)
{
	struct acl acl = { .size = size };
	bool is_for_access = strcmp(name, ACCESS) == 0;

	if (size > sizeof(acl.value))
		return -E2BIG;
	memcpy(&acl.value, value, size);
	int r = examine(&acl);
	if (r < 0)
		return r;
	if (is_for_access && acl.count == BASIC_ENTRIES)
		r = xattrs_remove(file, name);
	else
		r = can_have_list(file->real.st_mode) ? xattrs_set(file, name, value, size, 0)
						      : -ENOTSUP;
	return r == 0 && is_for_access ? take_mode(file, request, &acl) : r;
}

mode_t acls_limit_mode(const struct file *directory, mode_t mode, mode_t umask)
{
	struct acl acl;

	/* Without lists, the kernel has applied the umask. */
	if (!export.has_acls || S_ISLNK(mode))
		return mode;
	if (load(directory, DEFAULT, &acl) < 0)
		return mode & ~(umask & ACCESSPERMS);
	/* With no list of its own, its group must not get all that the mask allows. */
	if (!can_have_list(identity_host_mode(mode)))
		mode &= ~(mode_t)S_IRWXG | rights_of(acl.group) << 3;
	return mode & (~(mode_t)ACCESSPERMS | mode_of(&acl));
}

int acls_pass_on(const struct file *directory, const struct file *file)
{
	struct acl acl;

	if (!export.has_acls || !can_have_list(file->real.st_mode) ||
	    load(directory, DEFAULT, &acl) < 0)
		return 0;
	int r = acl.count > BASIC_ENTRIES ? xattrs_set(file, ACCESS, &acl.value, acl.size, 0) : 0;

	return r == 0 && S_ISDIR(file->real.st_mode)
		       ? xattrs_set(file, DEFAULT, &acl.value, acl.size, 0)
		       : r;
}
