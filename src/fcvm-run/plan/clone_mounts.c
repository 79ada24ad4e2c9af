#include "clone_mounts.h"

#include <string.h>

static int copy_source(struct fcvm_mount *mount, const struct fcvm_mount *from,
		       struct fcvm_error *err)
{
	char *source = strdup(from->source);

	if (!source)
		return fcvm_fail_memory(err);
	free(mount->source);
	mount->source = source;
	mount->kind = from->kind;
	mount->is_copy = false;
	mount->is_read_only |= from->is_read_only;
	mount->allows_setuid = from->allows_setuid;
	mount->allows_devices = from->allows_devices;
	return 0;
}

static int redirect(struct fcvm_mounts *mounts, const struct fcvm_mount *wanted,
		    struct fcvm_error *err)
{
	struct fcvm_mount *mount = fcvm_mounts_find(mounts, wanted->target);

	if (mount && mount->is_disk)
		return fcvm_fail(
			err, -ENOTSUP,
			"%.200s is a disk volume, of which a clone always has its own copy",
			wanted->target);
	if (!mount || !fcvm_mount_is_served(mount) || !fcvm_mount_is_served(wanted))
		return fcvm_fail(
			err, -EINVAL,
			"a clone can only point its volumes elsewhere, and it has none at %s",
			wanted->target);
	return copy_source(mount, wanted, err);
}

/* For a mount that the user has not named, and of which the snapshot has no copy. */
static int check_sharing(const struct mount_context *context, const struct fcvm_mount *mount,
			 struct fcvm_error *err)
{
	if (context->spec->launch.is_pod)
		return fcvm_fail(
			err, -EPERM,
			"it cannot be a pod: it shares a path of its host at %s; take it again "
			"without that, and give the pod a volume there",
			mount->target);
	/* What a stranger's snapshot says of this machine's paths is no reason to share them. */
	if (origin_is_imported(context->origin))
		return fcvm_fail(err, -EPERM,
				 "it was imported, so say what to share at %s, with --map HOST:%s",
				 mount->target, mount->target);
	if (mount->is_copy)
		return fcvm_fail(err, -EBADMSG, "it lacks its copy of %s", mount->target);
	if (mount->is_read_only || context->spec->container.shares_volumes)
		return 0;
	if (mount->kind == FCVM_MOUNT_NAMED)
		return fcvm_fail(
			err, -EPERM,
			"fcvm 0.2 took no copy of volume %s, so it would write to that; give it "
			"another with --map NAME:%.100s, or allow that with --share-volumes",
			mount->source, mount->target);
	return fcvm_fail(err, -EPERM,
			 "it would write to %.150s, as its %s does; give it another place with "
			 "--map HOST:%.100s, or allow that with --share-volumes",
			 mount->source, context->origin->tag ? "source" : "parent", mount->target);
}

int clone_mounts_inherit(struct mount_set *set, const struct mount_context *context,
			 struct fcvm_error *err)
{
	const struct fcvm_mounts *given = &context->spec->container.mounts;
	struct fcvm_mounts *mounts = &set->list;
	struct mount_source *sources = set->sources;

	int r = fcvm_mounts_from_json(fcvm_json_get(origin_config(context->origin), "mounts"),
				      mounts, err)
			?: mount_set_check_snapshot(set, err);

	for (size_t i = 0; i < mounts->count; i++)
		if (!mounts->items[i].is_disk && !fcvm_mounts_has(given, mounts->items[i].target))
			sources[i].copy =
				fcvm_snapshot_find_copy(origin_cloned(context->origin), mounts, i);
	for (size_t i = 0; i < given->count && r == 0; i++)
		r = redirect(mounts, &given->items[i], err);
	for (size_t i = 0; i < mounts->count && r == 0; i++) {
		struct fcvm_mount *mount = &mounts->items[i];

		if (sources[i].copy >= 0 || mount->is_disk)
			mount->is_copy = true;
		else if (fcvm_mount_is_served(mount) && !fcvm_mounts_has(given, mount->target))
			r = check_sharing(context, mount, err);
	}
	return r;
}

int clone_mounts_check(const struct mount_set *set, const struct origin *origin,
		       struct fcvm_error *err)
{
	const cJSON *before = fcvm_json_get(origin_config(origin), "mounts");

	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];
		bool was_file = fcvm_json_flag(cJSON_GetArrayItem(before, (int)i), "file");

		if (was_file != set->sources[i].is_file)
			return fcvm_fail(err, -ENOTDIR, "it has a %s at %s, and %s is not one",
					 was_file ? "file" : "directory", mount->target,
					 mount->source);
	}
	return 0;
}
