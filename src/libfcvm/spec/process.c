#include "spec/process.h"

#include "core/variables.h"

int fcvm_process_apply(const struct fcvm_process_spec *spec, struct fcvm_process *process,
		       struct fcvm_error *err)
{
	int r = fcvm_process_set_directory(process, spec->directory, err)
			?: fcvm_process_set_user(process, spec->user, err);
	if (r < 0)
		return r;
	fcvm_env_merge(&process->env, &spec->env_from_files);
	fcvm_env_merge(&process->env, &spec->env);
	if (spec->is_interactive)
		process->flags |= FCVM_PROCESS_STDIN;
	if (spec->has_terminal)
		process->flags |= FCVM_PROCESS_TERMINAL;
	if (spec->is_beside_container)
		process->flags |= FCVM_PROCESS_IN_VM;
	if (spec->is_privileged)
		process->flags |= FCVM_PROCESS_PRIVILEGED;
	return 0;
}

int fcvm_process_for_exec(const struct fcvm_spec *spec, const char *const *command,
			  struct fcvm_process *process, struct fcvm_error *err)
{
	if (!command || !*command)
		return fcvm_fail(err, -EINVAL, "expected a command");
	for (; *command; command++)
		fcvm_list_add(&process->argv, *command);
	process->timeout_ms = MAX(spec->timeout_ms, 0);
	if (process->timeout_ms > 0)
		process->flags |= FCVM_PROCESS_DIES_WHOLE;

	int r = fcvm_process_apply(&spec->process, process, err);

	if (spec->launch.is_detached) {
		process->flags |= FCVM_PROCESS_DETACHED;
		process->flags &= ~(uint64_t)FCVM_PROCESS_STDIN;
	}
	return r;
}
