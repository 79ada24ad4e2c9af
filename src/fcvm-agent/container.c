#include "container.h"

#include "core/clock.h"
#include "core/mount_order.h"
#include "pod/requests.h"

int container_create(struct container *container, struct fcvm_link *link, const char *parent_cgroup,
		     bool by_podman, struct fcvm_error *err)
{
	*container = (struct container){
		link,
		.volumes = { &container->workload, .tasks.fd = -1 },
		.settle = { &container->cgroup, &container->volumes },
		.pod = { link, &container->workload },
		.jobs = { link, &container->workload, &container->volumes, &container->settle,
			  &container->pod },
	};
	return cgroup_create(&container->cgroup, parent_cgroup, "container", err)
		       ?: workload_prepare(&container->workload, &container->cgroup, by_podman,
					   err);
}

static int thaw(struct container *container, struct fcvm_error *err)
{
	settle_end(&container->settle);
	jobs_renew_own_timeouts(&container->jobs);
	return container->is_paused ? 0 : cgroup_thaw(&container->cgroup, err);
}

static void begin_pause(struct container *container)
{
	container->is_paused = container->owes_paused = true;
	container->pause_deadline_ms = cgroup_begin_freeze(&container->cgroup);
	health_excuse(&container->health);
}

/* One that is settling stays frozen until that is over. */
static int unpause(struct container *container, struct fcvm_error *err)
{
	container->is_paused = false;
	jobs_renew_own_timeouts(&container->jobs);
	return container->settle.stage == SETTLE_NOT_BEGUN ? cgroup_thaw(&container->cgroup, err)
							   : 0;
}

/* Returns when the loop must wake next. */
static int64_t report_when_paused(struct container *container, struct fcvm_loop *loop)
{
	if (!container->owes_paused)
		return FCVM_NEVER;
	if (container->is_paused && !cgroup_is_frozen(&container->cgroup) &&
	    fcvm_now_ms() < container->pause_deadline_ms) {
		cgroup_watch(&container->cgroup, loop);
		return container->pause_deadline_ms;
	}
	container->owes_paused = false;
	fcvm_link_send_fields(container->link, FCVM_FRAME_PAUSED, 0, NULL);
	return FCVM_NEVER;
}

/* The container of a clone must not see what its source had cached of the volumes. */
static int resume_when_ready(struct container *container, struct fcvm_error *err)
{
	if (!container->owes_ready || !volumes_have_resumed(&container->volumes))
		return 0;
	container->owes_ready = false;
	int r = thaw(container, err);
	if (r < 0)
		return r;
	health_repeat(&container->health);
	fcvm_link_send_fields(container->link, FCVM_FRAME_READY, 0, NULL);
	return 0;
}

static void report_when_settled(struct container *container)
{
	if (!container->owes_settled || container->settle.stage != SETTLE_DONE)
		return;
	container->owes_settled = false;
	container->volumes.are_held = true;
	fcvm_link_send_fields(container->link, FCVM_FRAME_SETTLED, 0, NULL);
}

int container_obey(struct container *container, const struct fcvm_frame *frame,
		   struct fcvm_error *err)
{
	struct fcvm_buffer fields = { 0 };

	switch (frame->type) {
	case FCVM_FRAME_IDENTITY:
		volumes_trace(&container->volumes,
			      (unsigned)fcvm_get_number(frame->payload, FCVM_FIELD_TRACE_RATE, 0));
		container->owes_ready = true;
		return resume_when_ready(container, err);
	case FCVM_FRAME_SETTLE:
		container->owes_settled = true;
		settle_begin(&container->settle, true);
		return 0;
	case FCVM_FRAME_THAW:
		return thaw(container, err);
	case FCVM_FRAME_PAUSE:
		begin_pause(container);
		return 0;
	case FCVM_FRAME_UNPAUSE:
		return unpause(container, err);
	case FCVM_FRAME_CHECK_HEALTH:
		return health_start(&container->health, &container->jobs, frame->payload, err);
	case FCVM_FRAME_MEASURE:
		cgroup_measure(&container->cgroup, &fields);
		fcvm_link_send_fields(container->link, FCVM_FRAME_USAGE, 0, &fields);
		return 0;
	default:
		return 0;
	}
}

int container_receive(struct container *container, const struct fcvm_frame *frame)
{
	if (frame->channel >= FCVM_FIRST_SHARE_CHANNEL)
		return shares_receive(&container->pod.shares, container->link, frame);
	if (frame->type == FCVM_FRAME_ASK) {
		pod_answer(&container->pod, frame->channel, frame->payload);
		return 0;
	}
	return frame->channel >= FCVM_FIRST_MOUNT_CHANNEL
		       ? volumes_receive(&container->volumes, container->link, frame)
		       : jobs_receive(&container->jobs, frame);
}

void container_change_host(struct container *container)
{
	container->is_paused = container->owes_paused = false;
	jobs_change_host(&container->jobs);
	volumes_change_host(&container->volumes);
}

int container_watch(struct container *container, struct fcvm_loop *loop, int64_t *ret_deadline_ms,
		    struct fcvm_error *err)
{
	int r = resume_when_ready(container, err);
	if (r < 0)
		return r;
	/* A frozen workload is not an unhealthy one. A check may start a job, so it comes first. */
	bool can_be_checked = !container->is_paused &&
			      container->settle.stage == SETTLE_NOT_BEGUN &&
			      jobs_workload_runs(&container->jobs);
	int64_t health_deadline_ms =
		can_be_checked ? health_watch(&container->health, loop) : FCVM_NEVER;
	int64_t jobs_deadline_ms = jobs_watch(&container->jobs, loop);
	int64_t settle_deadline_ms = settle_watch(&container->settle, loop);
	int64_t pause_deadline_ms = report_when_paused(container, loop);

	int64_t pod_deadline_ms = pod_watch(&container->pod, loop);

	report_when_settled(container);
	*ret_deadline_ms = MIN(MIN(jobs_deadline_ms, pause_deadline_ms),
			       MIN(MIN(settle_deadline_ms, health_deadline_ms), pod_deadline_ms));
	return volumes_watch(&container->volumes, loop, err);
}

int container_freeze(struct container *container, struct fcvm_error *err)
{
	if (workload_has_started(&container->workload))
		spawn_prepare();
	return cgroup_freeze(&container->cgroup, err);
}
