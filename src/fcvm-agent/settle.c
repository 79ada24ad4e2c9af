#include "settle.h"

#include "core/clock.h"

void settle_begin(struct settle *settle, bool is_for_snapshot)
{
	if (settle->stage != SETTLE_NOT_BEGUN)
		return;
	settle->stage = settle->volumes->count > 0 ? SETTLE_FREEZING : SETTLE_DONE;
	settle->is_for_snapshot = is_for_snapshot;
	if (settle->stage == SETTLE_FREEZING)
		settle->freeze_deadline_ms = cgroup_begin_freeze(settle->cgroup);
}

int64_t settle_watch(struct settle *settle, struct fcvm_loop *loop)
{
	if (settle->stage == SETTLE_FREEZING && !cgroup_is_frozen(settle->cgroup) &&
	    fcvm_now_ms() < settle->freeze_deadline_ms) {
		cgroup_watch(settle->cgroup, loop);
		return settle->freeze_deadline_ms;
	}
	if (settle->stage == SETTLE_FREEZING) {
		settle->stage = SETTLE_FLUSHING;
		volumes_flush(settle->volumes, settle->is_for_snapshot);
	}
	if (settle->stage == SETTLE_FLUSHING && volumes_are_drained(settle->volumes)) {
		settle->stage = SETTLE_DONE;
		return 0;
	}
	return FCVM_NEVER;
}

void settle_end(struct settle *settle)
{
	settle->stage = SETTLE_NOT_BEGUN;
	settle->volumes->are_held = false;
}
