/* Starting VMs that exist: created, stopped or suspended ones. */
#include <limits.h>
#include <string.h>

#include "attachment.h"
#include "cli/output.h"
#include "cli/report.h"
#include "commands.h"
#include "launch.h"
#include "ops/ending.h"
#include "ops/starting.h"
#include "spec/parsers.h"
#include "store/journal.h"
#include "text/secret.h"
#include "watcher.h"

static struct launch launch = { .streams = { -1, -1, -1 } };
static struct attachment_order attachment;
static bool attaches, is_interactive;
static int64_t signal_number, grace_s = FCVM_OWN_GRACE;

static int check_not_paused(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	if (fcvm_vm_record_status(vm->record) == FCVM_VM_PAUSED)
		return fcvm_fail(err, -EBUSY, "VM %s is paused; run `fcvm unpause %s`", vm->name,
				 vm->name);
	return 0;
}

/* As in Docker, starting a VM that runs is no failure. */
static int join_running(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	if (fcvm_json_flag(vm->record, "is_unclaimed"))
		return fcvm_fail(err, -EBUSY,
				 "VM %s is a member of a pool, and waits to be claimed", vm->name);
	int r = check_not_paused(vm, err);

	if (r == 0 && launch.streams[STDOUT_FILENO] >= 0)
		return fcvm_fail(err, -EALREADY, "VM %s is running already; attach to it",
				 vm->name);
	return r < 0 || !attaches ? r
				  : attachment_run_workload(vm, is_interactive, attachment, err);
}

/* Returns an exit status, or fails. */
static int start_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		    struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir claimed = FCVM_VMDIR_INIT;

	int r = fcvm_claim_vm(store, vm, &claimed, err);
	if (r == -EALREADY)
		return join_running(&claimed, err);
	/* Its runner was killed, and no sweep has come by since. */
	if (r == 0 && fcvm_vmdir_has(claimed.fd, FCVM_VM_TRANSIENT))
		return fcvm_fail(err, -ENOENT, "VM %s was not to be kept, and has ended", vm->name);
	if (r == 0)
		r = watcher_start(store, &claimed, err);
	if (r < 0)
		return r;
	launch_count_restarts(&claimed, 0);
	return attaches ? launch_attached(&claimed, &launch, err)
			: launch_detached(&claimed, &launch, err);
}

/* It must not be stopped, and then refused its start. */
static int check_secrets(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list specs = { 0 };

	fcvm_json_strings(fcvm_json_get(fcvm_json_get(vm->record, "config"), "network"), "secrets",
			  &specs);
	int r = fcvm_secret_check_files(&specs, &launch.secret_files, err);

	for (size_t i = 0; i < specs.count && r == 0; i++) {
		FCVM_AUTO_BUFFER struct fcvm_buffer value = { 0 };

		specs.items[i][strcspn(specs.items[i], "@")] = '\0';
		r = fcvm_secret_read(specs.items[i], &launch.secret_files, &value, err);
	}
	return r;
}

/* One that is suspended is resumed first, so that its workload can end in good order. */
static int restart_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
		      struct fcvm_error *err)
{
	const struct fcvm_end_request request = { FCVM_FRAME_STOP, (int)signal_number,
						  fcvm_grace_ms(vm, grace_s) };
	struct fcvm_error warning;

	if (fcvm_vmdir_has(vm->fd, FCVM_VM_TRANSIENT) ||
	    fcvm_json_flag(fcvm_json_get(vm->record, "config"), "auto_remove"))
		return fcvm_fail(err, -EPERM,
				 "VM %s is removed when it stops, so it cannot restart", vm->name);
	int r = check_secrets(vm, err);
	if (r == 0 && fcvm_vm_record_status(vm->record) == FCVM_VM_SUSPENDED)
		r = start_vm(store, vm, err);
	if (r == 0)
		r = fcvm_end_vm(store, vm, request, &warning, err);
	if (r != 0)
		return r;
	if (warning.message[0])
		cli_report("warning: VM %s: %s", vm->name, warning.message);
	r = start_vm(store, vm, err);
	if (r == 0)
		fcvm_journal_add(store, vm->record, "restart", NULL, NULL);
	return r;
}

/* It goes on after a failure, and returns the last one's status. */
static int for_each_vm(char **names,
		       int (*act)(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
				  struct fcvm_error *err),
		       struct fcvm_error *err)
{
	const struct fcvm_store *store;
	int status = 0;

	if (open_store(&store, err) < 0)
		return -EIO;
	for (; *names; names++) {
		FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

		int r = fcvm_vmdir_open(store, *names, &vm, err) ?: act(store, &vm, err);
		if (r < 0)
			cli_report("%s", err->message);
		if (r == 0 && !attaches)
			cli_print_line(*names);
		status = r < 0 ? FCVM_EXIT_FAILURE : r ?: status;
	}
	return status;
}

static int start(char **names, struct fcvm_error *err)
{
	attaches = attaches || is_interactive;
	if (attaches && names[1])
		return fcvm_fail(err, -EINVAL, "only one VM can be attached to; drop -a and -i");
	if (is_interactive || launch.streams[STDIN_FILENO] >= 0)
		fcvm_list_add(&launch.options, "--interactive");
	if (attachment.keeps_signals)
		fcvm_list_add(&launch.options, "--no-sig-proxy");
	if (attachment.detach_keys)
		fcvm_list_printf(&launch.options, "--detach-keys=%s", attachment.detach_keys);
	return for_each_vm(names, start_vm, err);
}

static int restart(char **names, struct fcvm_error *err)
{
	return for_each_vm(names, restart_vm, err);
}

static int pass_to_runner(const struct fcvm_option *option, const char *value,
			  struct fcvm_error *err)
{
	(void)err;
	fcvm_list_printf(&launch.options, "--%s=%s", option->name, value);
	return 0;
}

static int hold_secret_file(const struct fcvm_option *option, const char *value,
			    struct fcvm_error *err)
{
	return fcvm_secret_hold_file(value, option->target, err);
}

static const struct fcvm_option start_options[] = {
	{ "attach", NULL, "become its runner, with the workload's output", fcvm_as_flag,
	  &attaches },
	{ "interactive", NULL, "the same, with its input too", fcvm_as_flag, &is_interactive },
	{ "sig-proxy", NULL, "with =false, pass no signal on", fcvm_as_negation,
	  &attachment.keeps_signals },
	{ "detach-keys", "KEYS", "on a terminal, detach at these", fcvm_as_keys,
	  &attachment.detach_keys },
	{ "cold", NULL, "drop its saved memory, and boot from its disk", pass_to_runner },
	{ "no-snapshot", NULL, "neither use the cache nor add to it", pass_to_runner },
	{ "vmm", "firecracker|qemu", "use this VMM or fail", pass_to_runner },
	{ "secret-file", "NAME=FILE", "take that secret's value from this file", hold_secret_file,
	  &launch.secret_files },
	{ "input-fd", "FD", "the workload's standard input", fcvm_as_descriptor,
	  &launch.streams[STDIN_FILENO] },
	{ "output-fd", "FD", "its standard output", fcvm_as_descriptor,
	  &launch.streams[STDOUT_FILENO] },
	{ "error-fd", "FD", "its standard error", fcvm_as_descriptor,
	  &launch.streams[STDERR_FILENO] },
	{ 0 },
};

static const struct fcvm_option restart_options[] = {
	{ "signal", "SIGNAL", "send this, not the image's stop signal", fcvm_as_signal,
	  &signal_number },
	{ "timeout", "SECONDS", "kill it after this long (default: its own, or 10; -1: never)",
	  fcvm_as_number, &grace_s, -1, INT_MAX },
	{ "secret-file", "NAME=FILE", "take that secret's value from this file", hold_secret_file,
	  &launch.secret_files },
	{ 0 },
};

const struct cli_command start_command = {
	"start",       "VM...", "Start VMs that are created, stopped or suspended.",
	start_options, 1,	CLI_ANY_NUMBER,
	start,
};
const struct cli_command restart_command = {
	"restart",	"VM...", "Stop VMs, and start them again.", restart_options, 1,
	CLI_ANY_NUMBER, restart,
};
