#include "image_tool.h"

#include <poll.h>

#include "child/child.h"
#include "child/program.h"
#include "core/clock.h"
#include "core/io.h"

int image_tool_run(const char *command, const char *operand, int input, int output,
		   const char *title, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_child_close) struct fcvm_child tool = FCVM_CHILD_INIT;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-image");
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const struct fcvm_child_plan plan = { &argv, .output = &output,
					      .input = input < 0 ? NULL : &input };

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-image");
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, command);
	fcvm_list_add(&argv, operand);
	int r = fcvm_child_start(&tool, &plan, err);
	if (r < 0)
		return r;
	fcvm_wait_fd(tool.pidfd, POLLIN, FCVM_NEVER);
	int wait_status = fcvm_child_kill(&tool);

	if (wait_status != 0)
		fcvm_child_describe_end(&tool, title, wait_status, err);
	return wait_status == 0 ? 0 : -EIO;
}
