/* Running a command in a VM, and attaching to its workload. */
#include <limits.h>

#include "attachment.h"
#include "cli/terminal.h"
#include "commands.h"
#include "spec/parsers.h"
#include "spec/process.h"

static struct fcvm_spec given = FCVM_SPEC_INIT;
static const char *vm_name;
static int64_t runner_pid;

static int run(struct fcvm_spec *spec, char **command, struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const struct attachment_order order = { &process, spec->launch.detach_keys };

	int r = fcvm_process_for_exec(spec, (const char *const *)command, &process, err)
			?: cli_terminal_offer(&process, cli_terminal_is_wanted(&process), err);
	if (r == 0)
		r = open_vm(vm_name, runner_pid, &vm, err);
	return r ?: attachment_run(&vm, &order, err);
}

static const struct fcvm_option options[] = {
	{ "name", "VM", "the VM, by name or id", fcvm_as_text, &vm_name },
	{ "pid", "PID", "the VM, by its runner's process id", fcvm_as_number, &runner_pid, 1,
	  INT_MAX },
	{ 0 },
};

const struct cli_command exec_command = {
	"exec",
	"COMMAND...",
	"Run a command in a VM, and exit with its status.",
	options,
	1,
	CLI_ANY_NUMBER,
	.run_spec = run,
	.takes = fcvm_is_for_exec,
	.spec = &given,
};

static struct attachment_order attach_order;
static bool keeps_input;

static int attach(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	return open_vm(operands[0], 0, &vm, err)
		       ?: attachment_run_workload(&vm, !keeps_input, attach_order, err);
}

static const struct fcvm_option attach_options[] = {
	{ "no-stdin", NULL, "do not pass standard input on", fcvm_as_flag, &keeps_input },
	{ "sig-proxy", NULL, "with =false, let a signal detach, and pass none on", fcvm_as_negation,
	  &attach_order.keeps_signals },
	{ "detach-keys", "KEYS", "on a terminal, detach at these", fcvm_as_keys,
	  &attach_order.detach_keys },
	{ 0 },
};

const struct cli_command attach_command = {
	"attach",	"VM", "Connect to a workload's streams, and exit with its status.",
	attach_options, 1,    1,
	attach,
};
