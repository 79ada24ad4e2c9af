#include "image_tool.h"

#include "child/child.h"
#include "child/program.h"

#define LIMIT_MS 3600000

int image_tool_run(const char *command, const char *operand, int input, int output,
		   const char *title, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-image");
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const struct fcvm_child_plan plan = { &argv, .output = &output,
					      .input = input < 0 ? NULL : &input };

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-image");
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, command);
	fcvm_list_add(&argv, operand);
	return fcvm_child_run(&plan, title, LIMIT_MS, err);
}
