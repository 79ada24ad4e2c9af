#include "seeding.h"

#include <fcntl.h>

#include "store/volume.h"
#include "volume_tool.h"

static int seed(const struct fcvm_store *store, const struct plan *plan, size_t index,
		struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &plan->mounts.mounts.items[index];
	int volume = plan->mounts.sources[index].volume;
	FCVM_AUTO_CLOSE int image = openat(plan->image.fd, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_LIST struct fcvm_list arguments = { 0 };

	int r = image < 0 ? fcvm_fail_errno(err, "open the image's disk")
			  : fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	const struct volume_job job = {
		&arguments, mount->target, volume, stage.fd, image, -1, "filling the new volume",
	};

	fcvm_list_add(&arguments, "seed");
	if (mount->is_never_seeded)
		fcvm_list_add(&arguments, "--no-files");
	if (mount->allows_setuid)
		fcvm_list_add(&arguments, "--suid");
	if (mount->allows_devices)
		fcvm_list_add(&arguments, "--dev");
	r = volume_tool_run(&plan->mounts, &job, err);
	if (r < 0)
		return r;
	r = fcvm_volume_take_seed(volume, stage.fd);
	return r < 0 ? fcvm_fail_code(err, r, "fill volume %s", mount->source) : 0;
}

int seeding_perform(const struct fcvm_store *store, struct plan *plan, size_t index,
		    struct fcvm_error *err)
{
	struct mount_source *source = &plan->mounts.sources[index];

	int r = fcvm_volume_is_fresh(source->volume);
	if (r < 0)
		return fcvm_fail_code(err, r, "prepare volume %s",
				      plan->mounts.mounts.items[index].source);
	/* A clone's workload has seen its volumes already. */
	source->is_fresh = r > 0 && !plan_is_clone(plan);
	return source->is_fresh ? seed(store, plan, index, err) : 0;
}
