#include <poll.h>

#include "child/child.h"
#include "core/clock.h"
#include "core/io.h"

int fcvm_child_run(const struct fcvm_child_plan *plan, const char *title, int64_t limit_ms,
		   struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_child_close) struct fcvm_child child = FCVM_CHILD_INIT;

	int r = fcvm_child_start(&child, plan, err);
	if (r < 0)
		return r;
	if (fcvm_wait_fd(child.pidfd, POLLIN, fcvm_now_ms() + limit_ms) < 0)
		return fcvm_fail(err, -ETIMEDOUT, "%s did not end within %g s", title,
				 (double)limit_ms / 1000);
	int wait_status = fcvm_child_kill(&child);

	if (wait_status != 0)
		fcvm_child_describe_end(&child, title, wait_status, err);
	return wait_status == 0 ? 0 : -EIO;
}
