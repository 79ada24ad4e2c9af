#include "ops/point.h"

#include <fcntl.h>

int fcvm_point_request(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		       const struct fcvm_mounts *redirected, struct fcvm_point *point,
		       struct fcvm_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	FCVM_AUTO_CLOSE int held = ends[0];

	point->hold = ends[1];
	int r = fcvm_control_open(vm, &point->control, err)
			?: fcvm_stage_begin(store, &point->stage, err);

	return r ?: fcvm_control_fork(&point->control, &point->stage, held, redirected, err);
}

int fcvm_point_receive(struct fcvm_point *point, struct fcvm_error *err)
{
	struct fcvm_exit ignored;

	int r = fcvm_control_await_exit(&point->control, &ignored, err);

	fcvm_control_close(&point->control);
	return r ?: fcvm_snapshot_open_point(point->stage.fd, &point->snapshot, err);
}

void fcvm_point_close(struct fcvm_point *point)
{
	fcvm_control_close(&point->control);
	fcvm_snapshot_close(&point->snapshot);
	fcvm_close(&point->hold);
	fcvm_stage_end(&point->stage);
}
