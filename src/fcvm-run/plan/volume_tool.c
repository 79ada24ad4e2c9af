#include "volume_tool.h"

#include "child/child.h"
#include "core/io.h"
#include "store/volume.h"

int volume_tool_run(const struct mount_set *set, const struct volume_job *job,
		    struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int owners = fcvm_volume_open_owners(job->volume);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const int fds[] = { owners, job->volume, job->workplace };
	const struct fcvm_child_plan plan = { &argv, fds, FCVM_COUNT(fds), .input = &job->input,
					      .output = job->output < 0 ? NULL : &job->output };

	if (owners < 0)
		return fcvm_fail_code(err, owners, "%s", job->title);
	fcvm_list_add(&argv, set->server_program);
	fcvm_list_extend(&argv, job->arguments);
	fcvm_list_printf(&argv, "--owners=%s", fcvm_fd_path(owners).text);
	if (job->operand)
		fcvm_list_add(&argv, job->operand);
	fcvm_list_printf(&argv, "%s/" FCVM_VOLUME_DATA, fcvm_fd_path(job->volume).text);
	fcvm_list_add(&argv, fcvm_fd_path(job->workplace).text);
	return fcvm_child_run(&plan, job->title, VOLUME_COPY_LIMIT_MS, err);
}
