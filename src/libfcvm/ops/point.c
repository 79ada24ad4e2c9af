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

	return r
		       ?: fcvm_control_fork(&point->control, &point->stage, held, redirected,
					    point->holds_vm ? FCVM_FORK_HOLDS : 0, err);
}

int fcvm_point_receive(struct fcvm_point *point, struct fcvm_error *err)
{
	struct fcvm_exit ignored;

	int r = fcvm_control_await_exit(&point->control, &ignored, err);

	if (!point->holds_vm)
		fcvm_control_close(&point->control);
	return r ?: fcvm_snapshot_open_point(point->stage.fd, &point->snapshot, err);
}

/* A runner that has let go by itself has said why, so that is read even if the request fails. */
int fcvm_point_release_vm(struct fcvm_point *point, struct fcvm_error *err)
{
	struct fcvm_buffer *input = &point->control.input;
	struct fcvm_frame answer;
	struct fcvm_exit ignored;

	fcvm_buffer_consume(input, (size_t)fcvm_frame_parse(fcvm_bytes_of(input), &answer));
	fcvm_control_ask(&point->control, FCVM_FRAME_THAW, err);
	int r = fcvm_control_await_exit(&point->control, &ignored, err);

	fcvm_control_close(&point->control);
	return r;
}

void fcvm_point_close(struct fcvm_point *point)
{
	fcvm_control_close(&point->control);
	fcvm_snapshot_close(&point->snapshot);
	fcvm_close(&point->hold);
	fcvm_stage_end(&point->stage);
}
