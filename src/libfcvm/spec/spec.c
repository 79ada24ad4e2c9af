#include "spec/spec.h"

#include <string.h>

#include "spec/options.h"
#include "spec/parsers.h"
#include "store/snapshot.h"
#include "text/env.h"
#include "text/parse.h"

#define DEFAULT_BOOT_TIMEOUT_MS 120000

bool fcvm_spec_keeps_log(const struct fcvm_spec *spec)
{
	return !spec->log_driver || strcmp(spec->log_driver, "none") != 0;
}

bool fcvm_spec_attaches(const struct fcvm_spec *spec, int stream)
{
	const struct fcvm_list *names = &spec->launch.attached;

	return names->count == 0 ||
	       fcvm_list_has(names, stream == STDOUT_FILENO ? "stdout" : "stderr");
}

static int read_environment(struct fcvm_spec *spec, struct fcvm_error *err)
{
	struct fcvm_launch_spec *launch = &spec->launch;
	const struct fcvm_option descriptor = { .target = &launch->snapshot_fd };
	const char *boot_timeout = fcvm_getenv("FCVM_BOOT_TIMEOUT");
	const char *snapshot_fd = fcvm_getenv(FCVM_SNAPSHOT_VARIABLE);

	if (launch->snapshot && snapshot_fd &&
	    fcvm_as_descriptor(&descriptor, snapshot_fd, err) < 0)
		return fcvm_fail_within(err, -EINVAL, FCVM_SNAPSHOT_VARIABLE);
	if (!launch->boot_timeout_ms && boot_timeout &&
	    fcvm_parse_duration_ms(boot_timeout, &launch->boot_timeout_ms, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "FCVM_BOOT_TIMEOUT");
	launch->boot_timeout_ms = launch->boot_timeout_ms ?: DEFAULT_BOOT_TIMEOUT_MS;
	launch->skips_cache = launch->skips_cache || fcvm_getenv_flag("FCVM_NO_SNAPSHOT");
	spec->machine.vmm = spec->machine.vmm ?: fcvm_getenv("FCVM_VMM");
	if (spec->container.image && !spec->machine.kernel_profile)
		spec->machine.kernel_profile = fcvm_getenv("FCVM_KERNEL_PROFILE");
	return fcvm_limits_read(&launch->limits, err);
}

static int check_source(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_launch_spec *launch = &spec->launch;
	int count = !!spec->container.image + !!launch->snapshot + !!launch->server_pid +
		    (launch->point_fd >= 0) + (launch->vm_fd >= 0) + spec->machine.is_bare;

	if (count != 1)
		return fcvm_fail(err, -EINVAL,
				 "give one of --image, --snapshot, --server, --point-fd, "
				 "--vm-fd and --bare; see --help");
	if (spec->machine.is_bare && !spec->machine.kernel)
		return fcvm_fail(err, -EINVAL, "--bare needs --kernel");
	return 0;
}

static unsigned verbs_of(const struct fcvm_spec *spec)
{
	if (spec->launch.vm_fd >= 0)
		return FCVM_VERB_START;
	if (fcvm_spec_is_clone(spec))
		return FCVM_VERB_CLONE | FCVM_VERB_FORK;
	/* `run --restart` creates its VM first, with all the options of a run. */
	return spec->machine.is_bare ? FCVM_VERB_BOOT : FCVM_VERB_RUN | FCVM_VERB_CREATE;
}

static int check_placement(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_spec_option *row = fcvm_spec_find_misplaced(spec, verbs_of(spec));

	if (!row)
		return 0;
	if (spec->launch.vm_fd >= 0)
		return fcvm_fail(err, -EINVAL, "a VM keeps its settings; drop --%s", row->name);
	if (row->verbs == FCVM_VERB_BOOT)
		return fcvm_fail(err, -EINVAL, "--%s needs --bare", row->name);
	if (row->verbs == FCVM_VERB_START)
		return fcvm_fail(err, -EINVAL, "--%s needs --vm-fd", row->name);
	if (!(row->verbs & (FCVM_VERB_RUN | FCVM_VERB_CREATE)))
		return fcvm_fail(err, -EINVAL, "--%s is for a clone or a fork", row->name);
	return fcvm_fail(err, -EINVAL, "%s; drop --%s",
			 spec->machine.is_bare ? "a bare machine has no agent and no container"
					       : "a clone has its snapshot's size and container",
			 row->name);
}

static int check_cold_clone(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	if (!spec->launch.snapshot)
		return fcvm_fail(err, -EINVAL, "--cold needs a snapshot's tag, after --snapshot");
	if (spec->process.command.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "a cold clone starts its workload afresh; drop --exec, and use "
				 "`fcvm exec` on it");
	return 0;
}

static int check_creation(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_launch_spec *launch = &spec->launch;

	if (spec->restart && launch->leaves_nothing)
		return fcvm_fail(err, -EINVAL,
				 "a VM that is removed cannot restart; drop --rm or --restart");
	if (spec->restart && !launch->only_creates)
		return fcvm_fail(err, -EINVAL,
				 "a VM with a restart policy must be created, and then started");
	if (launch->only_creates && (launch->wants_startup_snapshot || launch->boot_profile))
		return fcvm_fail(err, -EINVAL, "--%s is for one run; drop it, or --restart",
				 launch->boot_profile ? "boot-profile" : "startup-snapshot");
	return 0;
}

static int check_output(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_launch_spec *launch = &spec->launch;

	if (launch->attached.count > 0 && (launch->is_detached || launch->only_creates))
		return fcvm_fail(err, -EINVAL,
				 "--attach is for one run in the foreground; drop it, or %s",
				 launch->is_detached ? "--detach" : "--restart");
	if (!fcvm_spec_attaches(spec, STDOUT_FILENO) && !fcvm_spec_attaches(spec, STDERR_FILENO))
		return fcvm_fail(err, -ENOTSUP,
				 "a run stays until its workload ends, so --attach needs stdout or "
				 "stderr too");
	if (launch->wants_startup_snapshot && !fcvm_spec_keeps_log(spec))
		return fcvm_fail(
			err, -EINVAL,
			"--startup-snapshot replays the log; drop it, or --log-driver none");
	return 0;
}

static int check_clones_command(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_process_spec *process = &spec->process;

	if (process->command.count > 0 && spec->launch.is_detached)
		return fcvm_fail(err, -EINVAL,
				 "a clone either runs one command or is detached; use `fcvm exec` "
				 "on a detached one");
	if (process->command.count == 0 && (process->env.count || process->env_from_files.count ||
					    process->user || process->directory))
		return fcvm_fail(err, -EINVAL,
				 "a clone's workload is running already, so -e, -u and -w need a "
				 "command to execute; add --exec");
	return 0;
}

static int check_combinations(const struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct fcvm_launch_spec *launch = &spec->launch;

	if (spec->process.is_interactive && spec->process.has_terminal &&
	    launch->input_fd == STDIN_FILENO && launch->leash_fd >= 0)
		return fcvm_fail(err, -EINVAL,
				 "--interactive with --tty takes this process's terminal; drop "
				 "--leash-fd, or add --input-fd");
	if ((launch->is_held || launch->is_pooled) && launch->ready_fd < 0)
		return fcvm_fail(err, -EINVAL, "--%s needs --ready-fd",
				 launch->is_held ? "held" : "pooled");
	if (spec->machine.is_forkable && launch->server_pid)
		return fcvm_fail(err, -EINVAL,
				 "a forkable VM has a memory server of its own; name its snapshot "
				 "with --snapshot");
	if (spec->machine.has_huge_pages && spec->machine.has_balloon)
		return fcvm_fail(err, -EINVAL,
				 "huge pages stay reserved, so drop --hugepages or --balloon");
	if (!fcvm_spec_is_clone(spec))
		return check_creation(spec, err) ?: check_output(spec, err);
	return launch->is_cold ? check_cold_clone(spec, err) : check_clones_command(spec, err);
}

int fcvm_spec_complete(struct fcvm_spec *spec, char *const *command, struct fcvm_error *err)
{
	if (*command && spec->process.command.count > 0)
		return fcvm_fail(err, -EINVAL,
				 "the command was given twice, as a string and as arguments");
	if (*command && spec->machine.is_bare)
		return fcvm_fail(err, -EINVAL, "a bare machine has no agent to run a command");
	for (; *command; command++)
		fcvm_list_add(&spec->process.command, *command);

	int r = read_environment(spec, err);
	if (r == 0)
		r = check_source(spec, err);
	if (r == 0)
		r = check_placement(spec, err);
	return r ?: check_combinations(spec, err);
}
