#include "ops/starting.h"

#include "child/program.h"
#include "control/limits.h"

int fcvm_claim_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		  struct fcvm_vmdir *claimed, struct fcvm_error *err)
{
	struct fcvm_limits limits;
	struct fcvm_error ignored;

	fcvm_limits_read(&limits, &ignored);
	return fcvm_vmdir_claim(store, vm, limits.flush_ms, claimed, err);
}

static int add_program(const char *name, struct fcvm_list *argv, struct fcvm_error *err)
{
	int r = fcvm_add_companion(name, argv, err);
	if (r < 0)
		return r;
	fcvm_list_printf(argv, "--vm-fd=%d", FCVM_SOURCE_FD);
	return 0;
}

int fcvm_starting_spell_chain(bool publishes_ports, const struct fcvm_list *secret_files,
			      struct fcvm_list *argv, struct fcvm_error *err)
{
	int r = add_program("fcvm-net", argv, err);
	if (r < 0)
		return r;
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
	if (!publishes_ports)
		fcvm_list_add(argv, "--no-ports");
	for (size_t i = 0; i < secret_files->count; i++)
		fcvm_list_printf(argv, "--secret-file=%s", secret_files->items[i]);
	fcvm_list_add(argv, "--");
	r = add_program("fcvm-run", argv, err);
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
	return r;
}

int fcvm_starting_run(struct fcvm_runner *runner, const struct fcvm_chain *chain, int *ret_status,
		      struct fcvm_error *err)
{
	int r = fcvm_runner_start(runner, chain, err);
	if (r < 0)
		return r;
	int status = fcvm_runner_await(runner);

	if (status < 0)
		return fcvm_fail(err, status, "the runner was killed before its VM was ready");
	*ret_status = status;
	if (status == 0)
		return 0;
	fcvm_subprocess_last_words(&runner->process, "the VM was stopped or removed as it started",
				   err);
	return fcvm_subprocess_cause(&runner->process) ?: -EIO;
}
