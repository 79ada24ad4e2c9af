#include "mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "child/program.h"
#include "cli/report.h"
#include "clone_mounts.h"
#include "copies.h"
#include "core/io.h"
#include "disks.h"
#include "nfs.h"
#include "options.h"
#include "plan.h"
#include "seeding.h"
#include "store/volume.h"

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

static int open_volume(const struct fcvm_store *store, struct plan *plan, size_t index,
		       struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &plan->mounts.mounts.items[index];

	if (mount->is_copy)
		return copies_open(store, plan, index, err);
	/* One that a snapshot names must not come back empty. */
	int r = fcvm_mounts_find(&options.mounts, mount->target)
			? fcvm_volume_create(store, mount->source, err)
			: 0;

	return r ?: fcvm_volume_use(store, mount->source, err);
}

static int open_named(const struct fcvm_store *store, struct plan *plan, size_t index,
		      struct fcvm_error *err)
{
	struct mount_source *source = &plan->mounts.sources[index];

	source->volume = open_volume(store, plan, index, err);
	if (source->volume < 0)
		return source->volume;
	source->fd = openat(source->volume, FCVM_VOLUME_DATA, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (source->fd < 0)
		return fcvm_fail_errno(err, "open volume %s",
				       plan->mounts.mounts.items[index].source);
	return source->copy < 0 ? seeding_perform(store, plan, index, err) : 0;
}

static int open_source(const struct fcvm_store *store, struct plan *plan, size_t index,
		       struct fcvm_error *err)
{
	struct fcvm_mount *mount = &plan->mounts.mounts.items[index];
	struct mount_source *source = &plan->mounts.sources[index];

	switch (mount->kind) {
	case FCVM_MOUNT_BIND:
		return open_bind(mount, source, err);
	case FCVM_MOUNT_NAMED:
		return open_named(store, plan, index, err);
	case FCVM_MOUNT_DISK:
	case FCVM_MOUNT_DISK_DIR:
		if (plan_is_clone(plan))
			return 0;
		return make_absolute(mount, err) ?: disks_add(store, plan, index, err);
	case FCVM_MOUNT_NFS:
		return nfs_check(plan, mount, err);
	default:
		return 0;
	}
}

static void record(struct plan *plan)
{
	cJSON *array = fcvm_mounts_to_json(&plan->mounts.mounts);

	for (size_t i = 0; i < plan->mounts.source_count; i++)
		fcvm_json_set_flag(cJSON_GetArrayItem(array, (int)i), "file",
				   plan->mounts.sources[i].is_file);
	fcvm_json_set(plan->config, "mounts", array);
}

static int open_some(const struct fcvm_store *store, struct plan *plan, bool named,
		     struct fcvm_error *err)
{
	for (size_t i = 0; i < plan->mounts.source_count; i++) {
		const struct fcvm_mount *mount = &plan->mounts.mounts.items[i];
		int r = (mount->kind == FCVM_MOUNT_NAMED) == named
				? open_source(store, plan, i, err)
				: 0;
		if (r < 0)
			return fcvm_fail_within(err, r, "mount %.300s", mount->target);
	}
	return 0;
}

/* Named volumes come last, so that a mistake elsewhere leaves no new one behind. */
static int open_sources(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	return open_some(store, plan, false, err) ?: open_some(store, plan, true, err);
}

/* Whoever mounts a place means all that is written beneath it to be kept. */
static void warn_of_hole(const struct fcvm_mount *declared)
{
	const struct fcvm_mount *above = NULL;

	for (size_t i = 0; i < options.mounts.count; i++) {
		const char *rest =
			fcvm_after_prefix(declared->target, options.mounts.items[i].target);

		if (rest && (*rest == '/' || !*rest))
			above = *rest ? &options.mounts.items[i] : NULL;
	}
	if (above && fcvm_mount_is_served(above) && !above->is_read_only)
		cli_report(
			"warning: %s is a VOLUME of the image, so it goes with the VM and is not "
			"in %s; `--image-volume ignore` keeps it there",
			declared->target, above->source);
}

static int choose_for_image(struct plan *plan, struct fcvm_error *err)
{
	const cJSON *declared = fcvm_json_get(fcvm_image_defaults(&plan->image), "Volumes"), *each;
	struct fcvm_mounts *mounts = &plan->mounts.mounts;

	int r = fcvm_mounts_copy(&options.mounts, mounts, err);
	if (r < 0 || options.ignores_image_volumes || !cJSON_IsObject(declared))
		return r;
	cJSON_ArrayForEach(each, declared)
		if (fcvm_mounts_declare(mounts, each->string, err) < 0)
			return fcvm_fail_within(err, -EINVAL, "VOLUME %.200s of image %s",
						each->string, options.image);
	for (size_t i = 0; i < mounts->count; i++)
		warn_of_hole(&mounts->items[i]);
	return 0;
}

int mounts_plan(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	struct mount_plan *mounts = &plan->mounts;

	for (size_t i = 0; i < FCVM_COUNT(mounts->sources); i++)
		mounts->sources[i] = (struct mount_source){ .fd = -1, .volume = -1, .copy = -1 };
	int r = plan_is_clone(plan) ? clone_mounts_inherit(plan, err) : choose_for_image(plan, err);

	mounts->source_count = mounts->mounts.count;
	if (r == 0 && mounts->mounts.count > 0) {
		mounts->server_program = fcvm_find_companion("fcvm-fusepipe");
		r = mounts->server_program ? fcvm_volume_settings_read(&mounts->settings, err)
					   : fcvm_fail_errno(err, "find fcvm-fusepipe");
	}
	if (r == 0)
		r = open_sources(store, plan, err);
	if (r == 0 && plan_is_clone(plan))
		r = clone_mounts_check(plan, err);
	if (r < 0)
		return plan_is_clone(plan) ? fcvm_fail_within(err, r, "%s", plan->title) : r;
	record(plan);
	return 0;
}

const struct fcvm_mount *mounts_find_unresumable(const struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		const struct fcvm_mount *mount = &mounts->mounts.items[i];

		if (mount->kind != FCVM_MOUNT_ANONYMOUS &&
		    !(fcvm_mount_is_served(mount) && mount->is_read_only))
			return mount;
	}
	return NULL;
}

bool mounts_outlast_vm(const struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		const struct fcvm_mount *mount = &mounts->mounts.items[i];

		if (!mount->is_read_only && mount->kind != FCVM_MOUNT_ANONYMOUS &&
		    mount->kind != FCVM_MOUNT_DISK_DIR)
			return true;
	}
	return false;
}

int mounts_check_snapshot(const struct mount_plan *mounts, struct fcvm_error *err)
{
	for (size_t i = 0; i < mounts->mounts.count; i++) {
		const struct fcvm_mount *mount = &mounts->mounts.items[i];

		if (mount->kind == FCVM_MOUNT_DISK || mount->kind == FCVM_MOUNT_NFS)
			return fcvm_fail(
				err, -ENOTSUP,
				"%s at %s rules out a snapshot or a fork, as a clone could not %s; "
				"use --map or --disk-dir",
				mount->kind == FCVM_MOUNT_DISK ? "--disk" : "--nfs", mount->target,
				mount->kind == FCVM_MOUNT_DISK ? "know what has become of the disk"
							       : "share its source's session");
	}
	return 0;
}

void mounts_make_order(const struct mount_plan *mounts, size_t index,
		       struct fcvm_mount_order *order)
{
	const struct fcvm_mount *mount = &mounts->mounts.items[index];
	const struct mount_source *source = &mounts->sources[index];

	*order = (struct fcvm_mount_order){
		.flags = (mount->is_read_only ? FCVM_ORDER_READ_ONLY : 0U) |
			 (source->is_file ? FCVM_ORDER_FILE : 0U) |
			 (source->is_fresh && !mount->is_read_only ? FCVM_ORDER_FRESH : 0U),
	};
	snprintf(order->target, sizeof(order->target), "%s", mount->target);
	if (mount->kind == FCVM_MOUNT_ANONYMOUS)
		order->kind = FCVM_ORDER_ANONYMOUS;
	else if (mount->kind == FCVM_MOUNT_NFS)
		nfs_fill_order(mount, order);
	else if (!fcvm_mount_is_served(mount))
		disks_fill_order(mount, source, order);
}

void mounts_close(struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		fcvm_close(&mounts->sources[i].fd);
		fcvm_close(&mounts->sources[i].volume);
	}
	mounts->source_count = 0;
	fcvm_stage_end(&mounts->stage);
	fcvm_mounts_free(&mounts->mounts);
	free(FCVM_TAKE(mounts->server_program));
}
