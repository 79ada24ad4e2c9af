#include "settle.h"

#include "cgroup.h"
#include "core/clock.h"
#include "volumes.h"

static enum {
	RUNNING,
	FREEZING,
	FLUSHING,
	DONE
} stage;
static bool wants_snapshot;
static int64_t freeze_deadline_ms;

void settle_begin(bool is_for_snapshot)
{
	if (stage != RUNNING)
		return;
	stage = volumes_exist() ? FREEZING : DONE;
	wants_snapshot = is_for_snapshot;
	if (stage == FREEZING)
		freeze_deadline_ms = cgroup_begin_freeze();
}

int64_t settle_watch(struct fcvm_loop *loop)
{
	if (stage == FREEZING && !cgroup_is_frozen() && fcvm_now_ms() < freeze_deadline_ms) {
		cgroup_watch(loop);
		return freeze_deadline_ms;
	}
	if (stage == FREEZING) {
		stage = FLUSHING;
		volumes_flush(wants_snapshot);
	}
	if (stage == FLUSHING && volumes_are_drained()) {
		stage = DONE;
		return 0;
	}
	return FCVM_NEVER;
}

bool settle_has_begun(void)
{
	return stage != RUNNING;
}

bool settle_is_done(void)
{
	return stage == DONE;
}

void settle_end(void)
{
	stage = RUNNING;
	volumes_hold(false);
}
