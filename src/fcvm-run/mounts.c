#include "mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "child/program.h"
#include "clone_mounts.h"
#include "core/io.h"
#include "disks.h"
#include "nfs.h"
#include "options.h"
#include "plan.h"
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

static int open_named(const struct fcvm_store *store, const char *name, struct mount_source *source,
		      struct fcvm_error *err)
{
	source->volume = fcvm_volume_use(store, name, err);
	if (source->volume < 0)
		return source->volume;
	source->fd = openat(source->volume, FCVM_VOLUME_DATA, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return source->fd < 0 ? fcvm_fail_errno(err, "open volume %s", name) : 0;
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
		/* One that a snapshot names must not come back empty. */
		return (fcvm_mounts_find(&options.mounts, mount->target)
				? fcvm_volume_create(store, mount->source, err)
				: 0)
			       ?: open_named(store, mount->source, source, err);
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

static const struct fcvm_mount *next_by_name(const struct fcvm_mounts *mounts, const char *after)
{
	const struct fcvm_mount *next = NULL;

	for (const struct fcvm_mount *mount = mounts->items; mount < mounts->items + mounts->count;
	     mount++)
		if (mount->kind == FCVM_MOUNT_NAMED && !mount->is_read_only &&
		    !mount->is_never_seeded && strcmp(mount->source, after) > 0 &&
		    (!next || strcmp(mount->source, next->source) < 0))
			next = mount;
	return next;
}

/* Each volume once and in the order of their names, so that no two runs wait for each other. */
static int begin_seeding(struct mount_plan *mounts, struct fcvm_error *err)
{
	for (const struct fcvm_mount *mount = next_by_name(&mounts->mounts, ""); mount;
	     mount = next_by_name(&mounts->mounts, mount->source)) {
		struct mount_source *source = &mounts->sources[mount - mounts->mounts.items];

		source->seeding = fcvm_volume_begin_seeding(source->volume);
		if (source->seeding < 0 && source->seeding != -EEXIST)
			return fcvm_fail_code(err, source->seeding, "prepare volume %s",
					      mount->source);
	}
	return 0;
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

static int open_sources(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	struct mount_plan *mounts = &plan->mounts;

	for (size_t i = 0; i < mounts->mounts.count; i++)
		mounts->sources[mounts->source_count++] =
			(struct mount_source){ -1, false, -1, -1 };
	/* Named volumes come last, so that a mistake elsewhere leaves no new one behind. */
	return open_some(store, plan, false, err) ?: open_some(store, plan, true, err);
}

int mounts_plan(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	struct mount_plan *mounts = &plan->mounts;

	int r = plan_is_clone(plan) ? clone_mounts_inherit(plan, err)
				    : fcvm_mounts_copy(&options.mounts, &mounts->mounts, err);
	if (r == 0 && mounts->mounts.count > 0) {
		mounts->server_program = fcvm_find_companion("fcvm-fusepipe");
		r = mounts->server_program ? fcvm_volume_settings_read(&mounts->settings, err)
					   : fcvm_fail_errno(err, "find fcvm-fusepipe");
	}
	if (r == 0)
		r = open_sources(store, plan, err);
	if (r == 0)
		r = plan_is_clone(plan) ? clone_mounts_check(plan, err)
					: begin_seeding(mounts, err);
	if (r < 0)
		return plan_is_clone(plan) ? fcvm_fail_within(err, r, "%s", plan->title) : r;
	if (plan_is_clone(plan))
		clone_mounts_warn(plan);
	record(plan);
	return 0;
}

bool mounts_allow_startup_entry(const struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		const struct fcvm_mount *mount = &mounts->mounts.items[i];

		if (mount->kind != FCVM_MOUNT_ANONYMOUS &&
		    !(fcvm_mount_is_served(mount) && mount->is_read_only))
			return false;
	}
	return true;
}

void mounts_describe(const struct mount_plan *mounts, struct fcvm_buffer *out)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		const struct fcvm_mount *mount = &mounts->mounts.items[i];
		struct stat status = { 0 };

		fstat(mounts->sources[i].fd, &status);
		fcvm_put_text(out, FCVM_FIELD_SOURCE, mount->source);
		fcvm_put_text(out, FCVM_FIELD_DIRECTORY, mount->target);
		fcvm_put_number(out, 0, status.st_ino);
		fcvm_put_bytes(out, 0, &status.st_ctim, sizeof(status.st_ctim));
	}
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
			 (source->seeding >= 0 ? FCVM_ORDER_SEEDED : 0U),
	};
	snprintf(order->target, sizeof(order->target), "%s", mount->target);
	if (mount->kind == FCVM_MOUNT_ANONYMOUS)
		order->kind = FCVM_ORDER_IMAGE;
	else if (mount->kind == FCVM_MOUNT_NFS)
		nfs_fill_order(mount, order);
	else if (!fcvm_mount_is_served(mount))
		disks_fill_order(mount, source, order);
}

void mounts_note_start(struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++)
		fcvm_volume_end_seeding(mounts->sources[i].volume, &mounts->sources[i].seeding,
					true);
	fcvm_stage_end(&mounts->made_disks);
}

void mounts_close(struct mount_plan *mounts)
{
	for (size_t i = 0; i < mounts->source_count; i++) {
		fcvm_close(&mounts->sources[i].fd);
		fcvm_volume_end_seeding(mounts->sources[i].volume, &mounts->sources[i].seeding,
					false);
		fcvm_close(&mounts->sources[i].volume);
	}
	mounts->source_count = 0;
	fcvm_stage_end(&mounts->made_disks);
	fcvm_mounts_free(&mounts->mounts);
	free(FCVM_TAKE(mounts->server_program));
}
