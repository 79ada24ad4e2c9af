#include "mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "child/program.h"
#include "cli/report.h"
#include "clone_mounts.h"
#include "core/io.h"
#include "disk_mounts.h"
#include "disk_volumes.h"
#include "nfs.h"
#include "store/volume.h"
#include "systemd.h"
#include "volume_copies.h"
#include "volume_seeding.h"
#include "volumes_from.h"

/* A snapshot keeps the path, so it must mean the same from anywhere. */
static int make_absolute(struct fcvm_mount *mount, struct fcvm_error *err)
{
	char *path = realpath(mount->source, NULL);

	if (!path)
		return fcvm_fail_errno(err, "find %s", mount->source);
	free(mount->source);
	mount->source = path;
	return 0;
}

static int open_bind(struct fcvm_mount *mount, struct mount_source *source, struct fcvm_error *err)
{
	struct stat status;

	int r = make_absolute(mount, err);
	if (r < 0)
		return r;
	source->fd = open(mount->source, O_PATH | O_CLOEXEC);
	if (source->fd < 0 || fstat(source->fd, &status) < 0)
		return fcvm_fail_errno(err, "open %s", mount->source);
	source->is_file = S_ISREG(status.st_mode);
	if (!source->is_file && !S_ISDIR(status.st_mode))
		return fcvm_fail(err, -EINVAL,
				 "%s is neither a directory nor a regular file, and only those can "
				 "be shared",
				 mount->source);
	return 0;
}

static int make_and_use(struct mount_set *set, const struct fcvm_store *store, const char *name,
			struct fcvm_error *err)
{
	int r = fcvm_volume_ensure(store, name, err);

	if (r > 0)
		fcvm_list_add(&set->new_volumes, name);
	return r < 0 ? r : fcvm_volume_use(store, name, err);
}

static int open_volume(struct mount_set *set, const struct mount_context *context, size_t index,
		       struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &set->list.items[index];
	/* One that a snapshot names must not come back empty. */
	bool may_make = fcvm_mounts_has(&context->spec->container.mounts, mount->target);

	if (mount->is_copy)
		return volume_copies_open(set, context, index, err);
	int fd = fcvm_volume_use(context->store, mount->source, err);

	if (fd == -ENOENT && may_make)
		fd = make_and_use(set, context->store, mount->source, err);
	/* The start that has made it may yet fail, and must not take this VM's files along. */
	if (fd >= 0 && !fcvm_list_has(&set->new_volumes, mount->source))
		fcvm_volume_confirm(context->store, mount->source);
	return fd;
}

static int open_named(struct mount_set *set, const struct mount_context *context, size_t index,
		      struct fcvm_error *err)
{
	struct fcvm_mount *mount = &set->list.items[index];
	struct mount_source *source = &set->sources[index];
	int64_t disk_bytes = 0;

	if (mount->is_disk && mount->is_copy)
		return disk_volumes_add(set, context, index, 0, err);
	source->volume = open_volume(set, context, index, err);
	int r = source->volume < 0 || mount->is_copy
			? MIN(source->volume, 0)
			: fcvm_volume_disk_size(source->volume, &disk_bytes, err);
	if (r < 0)
		return r;
	if (origin_has_source(context->origin) && mount->is_disk != (disk_bytes > 0))
		return fcvm_fail(err, -ENOTSUP,
				 "volume %s is a %s, and cannot take the place of a %s",
				 mount->source, mount->is_disk ? "directory" : "disk",
				 mount->is_disk ? "disk" : "directory");
	mount->is_disk = disk_bytes > 0;
	if (mount->is_disk)
		return disk_volumes_add(set, context, index, disk_bytes, err);
	source->fd = openat(source->volume, FCVM_VOLUME_DATA, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (source->fd < 0)
		return fcvm_fail_errno(err, "open volume %s", mount->source);
	return source->copy < 0 ? volume_seed(set, context, index, err) : 0;
}

/* A machine that is resumed has its disks already. */
static int open_disk(struct mount_set *set, const struct mount_context *context, size_t index,
		     struct fcvm_error *err)
{
	if (origin_resumes_source(context->origin))
		return 0;
	int r = origin_has_source(context->origin) ? 0
						   : make_absolute(&set->list.items[index], err);

	return r ?: disk_mounts_add(set, context, index, err);
}

static int open_source(struct mount_set *set, const struct mount_context *context, size_t index,
		       struct fcvm_error *err)
{
	struct fcvm_mount *mount = &set->list.items[index];
	struct mount_source *source = &set->sources[index];

	switch (mount->kind) {
	case FCVM_MOUNT_BIND:
		return open_bind(mount, source, err);
	case FCVM_MOUNT_NAMED:
		return open_named(set, context, index, err);
	case FCVM_MOUNT_DISK:
	case FCVM_MOUNT_DISK_DIR:
		return open_disk(set, context, index, err);
	case FCVM_MOUNT_NFS:
		return nfs_prepare(mount, context, err);
	default:
		return 0;
	}
}

static int open_some(struct mount_set *set, const struct mount_context *context, bool named,
		     struct fcvm_error *err)
{
	for (size_t i = 0; i < set->list.count; i++) {
		const struct fcvm_mount *mount = &set->list.items[i];
		int r = (mount->kind == FCVM_MOUNT_NAMED) == named
				? open_source(set, context, i, err)
				: 0;
		if (r < 0)
			return fcvm_fail_within(err, r, "mount %.300s", mount->target);
	}
	return 0;
}

/* Named volumes come last, so that none is made and seeded before a mistake elsewhere shows. */
static int open_sources(struct mount_set *set, const struct mount_context *context,
			struct fcvm_error *err)
{
	return open_some(set, context, false, err) ?: open_some(set, context, true, err);
}

/* Whoever mounts a place means all that is written beneath it to be kept. */
static void warn_of_hole(const struct fcvm_mounts *given, const struct fcvm_mount *declared)
{
	const struct fcvm_mount *above = NULL;

	for (size_t i = 0; i < given->count; i++) {
		const char *rest = fcvm_after_prefix(declared->target, given->items[i].target);

		if (rest && (*rest == '/' || !*rest))
			above = *rest ? &given->items[i] : NULL;
	}
	if (above && fcvm_mount_is_served(above) && !above->is_read_only)
		cli_report(
			"warning: %s is a VOLUME of the image, so it goes with the VM and is not "
			"in %s; `--image-volume ignore` keeps it there",
			declared->target, above->source);
}

static int choose_for_image(struct mount_set *set, const struct mount_context *context,
			    struct fcvm_error *err)
{
	const cJSON *declared =
			    fcvm_json_get(fcvm_image_defaults(&context->origin->image), "Volumes"),
		    *each;
	const struct fcvm_container_spec *spec = &context->spec->container;
	struct fcvm_mounts *mounts = &set->list;
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts given = { 0 };

	int r = fcvm_mounts_copy(&spec->mounts, mounts, err)
			?: volumes_from_add(context->store, &spec->volumes_from, mounts, err);
	if (r == 0 && context->is_for_systemd)
		r = systemd_add_mounts(mounts, err);
	if (r < 0 || spec->ignores_image_volumes || !cJSON_IsObject(declared))
		return r;
	r = fcvm_mounts_copy(mounts, &given, err);
	if (r < 0)
		return r;
	cJSON_ArrayForEach(each, declared)
		if (!(context->is_for_systemd && systemd_needs_bare(each->string)) &&
		    fcvm_mounts_declare(mounts, each->string, err) < 0)
			return fcvm_fail_within(err, -EINVAL, "VOLUME %.200s of image %s",
						each->string, spec->image);
	for (size_t i = 0; i < mounts->count; i++)
		warn_of_hole(&given, &mounts->items[i]);
	return 0;
}

static int find_server(struct mount_set *set, struct fcvm_error *err)
{
	set->server_program = fcvm_find_companion("fcvm-fusepipe");
	return set->server_program ? fcvm_volume_settings_read(&set->settings, err)
				   : fcvm_fail_errno(err, "find fcvm-fusepipe");
}

static int take_own(struct mount_set *set, const struct origin *origin, struct fcvm_error *err)
{
	const cJSON *recorded = fcvm_json_get(origin_config(origin), "mounts");

	int r = fcvm_mounts_from_json(recorded, &set->list, err);

	for (size_t i = 0; i < set->list.count; i++)
		if (set->list.items[i].is_copy && !set->list.items[i].is_disk)
			set->sources[i].copy = (int)fcvm_json_number(
				cJSON_GetArrayItem(recorded, (int)i), "copy_number");
	return r;
}

static int choose(struct mount_set *set, const struct mount_context *context,
		  struct fcvm_error *err)
{
	if (context->spec->launch.files == FCVM_FILES_ROOT)
		return 0;
	if (context->origin->is_restart)
		return take_own(set, context->origin, err);
	return origin_is_clone(context->origin) ? clone_mounts_inherit(set, context, err)
						: choose_for_image(set, context, err);
}

int mounts_open(struct mount_set *set, const struct mount_context *context, struct fcvm_error *err)
{
	for (size_t i = 0; i < FCVM_COUNT(set->sources); i++)
		set->sources[i] = (struct mount_source){ .fd = -1, .volume = -1, .copy = -1 };
	int r = choose(set, context, err);
	if (r == 0 && set->list.count > 0)
		r = find_server(set, err) ?: open_sources(set, context, err);
	if (r == 0 && origin_resumes_source(context->origin))
		r = clone_mounts_check(set, context->origin, err);
	return origin_blame(context->origin, r, err);
}

void mounts_make_order(const struct mount_set *set, size_t index, struct fcvm_mount_order *order)
{
	const struct fcvm_mount *mount = &set->list.items[index];
	const struct mount_source *source = &set->sources[index];

	*order = (struct fcvm_mount_order){
		.flags = (mount->is_read_only ? FCVM_ORDER_READ_ONLY : 0U) |
			 (source->is_file ? FCVM_ORDER_FILE : 0U) |
			 (source->is_fresh && !mount->is_read_only ? FCVM_ORDER_FRESH : 0U) |
			 (mount->is_never_seeded ? FCVM_ORDER_NEVER_SEEDED : 0U),
	};
	snprintf(order->target, sizeof(order->target), "%s", mount->target);
	snprintf(order->options, sizeof(order->options), "%s", mount->options ?: "");
	if (mount->kind == FCVM_MOUNT_TMPFS)
		order->kind = FCVM_ORDER_TMPFS;
	else if (mount->kind == FCVM_MOUNT_ANONYMOUS)
		order->kind = FCVM_ORDER_ANONYMOUS;
	else if (mount->kind == FCVM_MOUNT_NFS)
		nfs_fill_order(mount, order);
	else if (!fcvm_mount_is_served(mount))
		disk_mounts_fill_order(mount, source, order);
}
