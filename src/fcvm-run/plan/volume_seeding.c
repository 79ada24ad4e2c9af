#include "volume_seeding.h"

#include <fcntl.h>

#include "store/volume.h"
#include "volume_tool.h"

static int seed(const struct mount_set *set, const struct mount_context *context, size_t index,
		struct fcvm_error *err)
{
	const struct fcvm_mount *mount = &set->list.items[index];
	int volume = set->sources[index].volume;
	FCVM_AUTO_CLOSE int image =
		openat(context->origin->image.fd, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_LIST struct fcvm_list arguments = { 0 };

	int r = image < 0 ? fcvm_fail_errno(err, "open the image's disk")
			  : fcvm_stage_begin(context->store, &stage, err);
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
	r = volume_tool_run(set, &job, err);
	if (r < 0)
		return r;
	r = fcvm_volume_take_seed(volume, stage.fd);
	return r < 0 ? fcvm_fail_code(err, r, "fill volume %s", mount->source) : 0;
}

int volume_seed(struct mount_set *set, const struct mount_context *context, size_t index,
		struct fcvm_error *err)
{
	struct mount_source *source = &set->sources[index];

	int r = fcvm_volume_is_fresh(source->volume);
	if (r < 0)
		return fcvm_fail_code(err, r, "prepare volume %s", set->list.items[index].source);
	/* A resumed workload has seen its volumes already. */
	source->is_fresh = r > 0 && !origin_resumes_source(context->origin);
	return source->is_fresh ? seed(set, context, index, err) : 0;
}
