#include "exec.h"

#include <string.h>
#include <sys/pidfd.h>

#include "core/variables.h"

static int inherit_text(char **text, const char *inherited)
{
	if (*text || !inherited)
		return 0;
	*text = strdup(inherited);
	return *text ? 0 : -ENOMEM;
}

static int inherit(const struct fcvm_process *workload, struct fcvm_process *process)
{
	FCVM_AUTO_LIST struct fcvm_list own = process->env;

	process->env = (struct fcvm_list){ 0 };
	fcvm_list_extend(&process->env, &workload->env);
	fcvm_env_merge(&process->env, &own);
	if (inherit_text(&process->user, workload->user) < 0 ||
	    inherit_text(&process->authority, workload->authority) < 0 ||
	    inherit_text(&process->directory, workload->directory) < 0 || process->env.failed)
		return -ENOMEM;
	return 0;
}

int exec_start(const struct workload *workload, struct fcvm_process *process, struct spawned *ret,
	       struct fcvm_error *err)
{
	static const struct fcvm_container_order usual;
	struct launch launch = {
		process, LAUNCH_IN_VM,		workload->cgroup,
		&usual,	 .is_privileged = true, .workload_pidfd = workload->pidfd
	};

	if (process->flags & FCVM_PROCESS_IN_VM)
		return spawn_process(&launch, ret, NULL, err);
	if (!workload_has_started(workload))
		return fcvm_fail(err, -ESRCH, "the container is not running");
	if (process->flags & FCVM_PROCESS_TOOL) {
		launch.place = LAUNCH_TOOL;
		launch.is_privileged = process->flags & FCVM_PROCESS_PRIVILEGED;
		return spawn_process(&launch, ret, NULL, err);
	}
	if (inherit(&workload->process, process) < 0)
		return fcvm_fail_memory(err);
	if (process->flags & FCVM_PROCESS_DIES_WHOLE)
		process->flags |= FCVM_PROCESS_UNDER_INIT;
	launch.place = LAUNCH_IN_CONTAINER;
	launch.is_privileged = workload->process.flags & FCVM_PROCESS_PRIVILEGED;
	launch.container = &workload->process.container;
	launch.has_all_capabilities = process->flags & FCVM_PROCESS_PRIVILEGED;
	int r = spawn_process(&launch, ret, NULL, err);
	if (r < 0 && pidfd_send_signal(launch.workload_pidfd, 0, NULL, 0) < 0)
		return fcvm_fail(err, -ESRCH, "the container is not running");
	return r;
}
