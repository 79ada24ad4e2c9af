#include "volumes_from.h"

#include <string.h>

#include "store/vmdir.h"

/* Why no other VM can have it, or NULL. */
static const char *find_obstacle(const struct fcvm_mount *mount)
{
	if (mount->is_copy)
		return "its own copy of a volume";
	if (mount->kind == FCVM_MOUNT_ANONYMOUS)
		return "an anonymous volume, inside its own disk";
	if (mount->kind == FCVM_MOUNT_NFS)
		return "an NFS export";
	if (mount->kind == FCVM_MOUNT_DISK || mount->kind == FCVM_MOUNT_DISK_DIR)
		return "a disk";
	return NULL;
}

static int share(struct fcvm_mount mount, const char *mode, struct fcvm_mounts *mounts,
		 struct fcvm_error *err)
{
	const char *obstacle = find_obstacle(&mount);

	/* Docker leaves a tmpfs out too. */
	if (mount.kind == FCVM_MOUNT_TMPFS || fcvm_mounts_has(mounts, mount.target))
		return 0;
	if (obstacle)
		return fcvm_fail(err, -ENOTSUP,
				 "%.150s is %s, and cannot be shared; give both VMs a named volume "
				 "there, with -v NAME:%.150s",
				 mount.target, obstacle, mount.target);
	/* As in Docker, rw does not undo the other's ro. */
	mount.is_read_only |= strcmp(mode, "ro") == 0;
	/* It now has two users, so this one must not keep writes to itself. */
	mount.is_delegated = false;
	return fcvm_mounts_add(mounts, mount, err);
}

static int add_one(const struct fcvm_store *store, const char *source, struct fcvm_mounts *mounts,
		   struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts theirs = { 0 };
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	FCVM_AUTO_FREE char *name = strndup(source, strcspn(source, ":"));

	if (!name)
		return fcvm_fail_memory(err);
	const char *mode = source[strlen(name)] ? source + strlen(name) + 1 : "rw";

	if (!*name || (strcmp(mode, "ro") != 0 && strcmp(mode, "rw") != 0))
		return fcvm_fail(err, -EINVAL, "expected VM, VM:ro or VM:rw");
	int r = fcvm_vmdir_open(store, name, &vm, err);
	if (r == 0)
		r = fcvm_mounts_from_json(
			fcvm_json_get(fcvm_json_get(vm.record, "config"), "mounts"), &theirs, err);
	for (size_t i = 0; i < theirs.count && r == 0; i++)
		r = share(theirs.items[i], mode, mounts, err);
	return r;
}

int volumes_from_add(const struct fcvm_store *store, const struct fcvm_list *sources,
		     struct fcvm_mounts *mounts, struct fcvm_error *err)
{
	for (size_t i = sources->count; i-- > 0;) {
		int r = add_one(store, sources->items[i], mounts, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "--volumes-from %.150s", sources->items[i]);
	}
	return 0;
}
