/* Pausing, suspending, ending and removing VMs. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "cli/output.h"
#include "cli/report.h"
#include "commands.h"
#include "ops/ending.h"
#include "store/restart.h"

static int64_t signal_number, grace_s = FCVM_OWN_GRACE;
static bool force, is_for_shutdown;

/* The VM may have ended without writing out its mounts. */
static void announce_end(const char *name, const struct fcvm_error *warning)
{
	if (warning->message[0])
		cli_report("warning: VM %s: %s", name, warning->message);
	cli_print_line(name);
}

static int end_one(const char *name, const struct fcvm_vmdir *vm, struct fcvm_end_request request,
		   struct fcvm_error *err)
{
	const struct fcvm_store *store;
	struct fcvm_error warning;

	int r = open_store(&store, err) ?: fcvm_end_vm(store, vm, request, &warning, err);
	if (r == 0)
		announce_end(name, &warning);
	return r;
}

static int stop_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(name, 0, &vm, err);
	const struct fcvm_end_request request = { FCVM_FRAME_STOP, (int)signal_number,
						  fcvm_grace_ms(&vm, grace_s), is_for_shutdown };

	return r ?: end_one(name, &vm, request, err);
}

static bool is_up_or_restarting(const struct fcvm_vmdir *vm)
{
	return vm->alive || fcvm_vm_record_status(vm->record) == FCVM_VM_RESTARTING;
}

static int kill_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	int number = signal_number ? (int)signal_number : SIGKILL;

	int r = open_vm(name, 0, &vm, err);
	/* As in Docker, the VM has ended by the time that this returns, and stays so. */
	if (r == 0 && number == SIGKILL && is_up_or_restarting(&vm))
		return end_one(name, &vm, (struct fcvm_end_request){ FCVM_FRAME_STOP, SIGKILL, -1 },
			       err);
	if (r == 0)
		r = fcvm_ask_to_signal(&vm, number, err);
	if (r == 0)
		cli_print_line(name);
	return r;
}

static int ask_one(const char *name, enum fcvm_frame_type request, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = open_vm(name, 0, &vm, err) ?: fcvm_ask(&vm, request, NULL, err);
	if (r == 0 && request == FCVM_FRAME_SUSPEND) {
		fcvm_restart_disarm_for_user(vm.fd, vm.record);
		r = fcvm_vmdir_wait(&vm, err);
	}
	if (r == 0)
		cli_print_line(name);
	return r;
}

static int pause_one(const char *name, struct fcvm_error *err)
{
	return ask_one(name, FCVM_FRAME_PAUSE, err);
}

static int unpause_one(const char *name, struct fcvm_error *err)
{
	return ask_one(name, FCVM_FRAME_UNPAUSE, err);
}

static int suspend_one(const char *name, struct fcvm_error *err)
{
	return ask_one(name, FCVM_FRAME_SUSPEND, err);
}

static int remove_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const struct fcvm_store *store;
	struct fcvm_error warning;

	int r = open_store(&store, err) ?: fcvm_vmdir_open(store, name, &vm, err);
	if (r == -ENOENT && force)
		return 0;
	if (r == 0 && is_up_or_restarting(&vm) && !force)
		return fcvm_fail(err, -EBUSY,
				 "VM %s is running; stop it first, or use `fcvm rm -f`", vm.name);
	if (r == 0)
		r = fcvm_remove_vm(store, &vm, &warning, err);
	if (r == 0)
		announce_end(name, &warning);
	return r;
}

static const struct fcvm_option stop_options[] = {
	{ "signal", "SIGNAL", "send this, not the image's stop signal", fcvm_as_signal,
	  &signal_number },
	{ "timeout", "SECONDS", "kill it after this long (default: its own, or 10; -1: never)",
	  fcvm_as_number, &grace_s, -1, INT_MAX },
	{ "for-shutdown", NULL, "let an unless-stopped VM start again at the next boot",
	  fcvm_as_flag, &is_for_shutdown },
	{ 0 },
};

static const struct fcvm_option kill_options[] = {
	{ "signal", "SIGNAL", "send this, not KILL", fcvm_as_signal, &signal_number },
	{ 0 },
};

static const struct fcvm_option remove_options[] = {
	{ "force", NULL, "end a running VM first, and accept a missing one", fcvm_as_flag, &force },
	{ 0 },
};

const struct cli_command stop_command = {
	"stop",	      "VM...",		"Ask workloads to end, and wait until they have.",
	stop_options, .each = stop_one,
};
const struct cli_command kill_command = {
	"kill", "VM...", "Send a signal to workloads.", kill_options, .each = kill_one,
};
const struct cli_command remove_command = {
	"remove",	    "VM...", "Remove VMs with their disks and logs.", remove_options,
	.each = remove_one,
};
const struct cli_command pause_command = {
	"pause",
	"VM...",
	"Freeze containers' processes.",
	.each = pause_one,
};
const struct cli_command unpause_command = {
	"unpause",
	"VM...",
	"Let them go on.",
	.each = unpause_one,
};
const struct cli_command suspend_command = {
	"suspend",
	"VM...",
	"Save VMs into their directories, and end their processes.",
	.each = suspend_one,
};
