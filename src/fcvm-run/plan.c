#include "plan.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "child/program.h"
#include "config.h"
#include "core/variables.h"
#include "health.h"
#include "options.h"
#include "proxies.h"
#include "store/server.h"
#include "text/env.h"
#include "text/parse.h"
#include "timeline.h"
#include "vmm/own_memory.h"
#include "vmm/vmm.h"

#define DEFAULT_MEMORY_MIB 512
#define DEFAULT_DISK_BYTES ((int64_t)16 << 30)

static char *copy_if_set(const char *text)
{
	return *text ? strdup(text) : NULL;
}

/* Docker's rules: an entrypoint that the user gives drops the image's command too. */
static int plan_workload(const cJSON *defaults, struct fcvm_process *process,
			 struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list image_env = { 0 };

	if (!options.entrypoint)
		fcvm_json_strings(defaults, "Entrypoint", &process->argv);
	if (process->argv.count == 1 && !process->argv.items[0][0])
		fcvm_list_free(&process->argv);
	if (options.entrypoint && options.entrypoint[0])
		fcvm_list_add(&process->argv, options.entrypoint);
	if (!options.entrypoint && options.command.count == 0)
		fcvm_json_strings(defaults, "Cmd", &process->argv);
	fcvm_list_extend(&process->argv, &options.command);
	if (process->argv.count == 0)
		return fcvm_fail(err, -EINVAL, "image %s has no command; give one after its name",
				 options.image);

	fcvm_json_strings(defaults, "Env", &image_env);
	fcvm_env_merge(&process->env, &image_env);
	process->user = copy_if_set(fcvm_json_text(defaults, "User"));
	process->directory = copy_if_set(fcvm_json_text(defaults, "WorkingDir"));
	if (options.privileged)
		process->flags |= FCVM_PROCESS_PRIVILEGED;
	if (options.under_init)
		process->flags |= FCVM_PROCESS_UNDER_INIT;
	return cli_process_apply(&options.process, !options.detach, process, err);
}

static int describe_container(struct plan *plan, struct fcvm_error *err)
{
	const char *stop_signal = fcvm_json_text(fcvm_image_defaults(&plan->image), "StopSignal");
	cJSON *config = plan->config = cJSON_CreateObject();
	const cJSON *labels = fcvm_json_get(fcvm_image_defaults(&plan->image), "Labels");
	int64_t number = options.stop_signal ?: SIGTERM;

	if (*stop_signal && !options.stop_signal &&
	    fcvm_parse_signal(stop_signal, &number, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "the stop signal of image %s", options.image);
	fcvm_json_set_text(config, "image", options.image);
	fcvm_json_set_text(config, "image_id", plan->image.id);
	fcvm_json_set_strings(config, "command", &plan->process.argv);
	fcvm_json_set_text(config, "user", plan->process.user ?: "");
	fcvm_json_set_text(config, "workdir", plan->process.directory ?: "/");
	fcvm_json_set_flag(config, "tty", options.process.terminal);
	fcvm_json_set_flag(config, "privileged", options.privileged);
	fcvm_json_set_flag(config, "init", options.under_init);
	fcvm_json_set_number(config, "stop_signal", number);
	fcvm_json_set(config, "labels",
		      cJSON_IsObject(labels) ? cJSON_Duplicate(labels, true)
					     : cJSON_CreateObject());
	fcvm_json_set_number(config, "rootfs_bytes", options.disk_bytes ?: DEFAULT_DISK_BYTES);
	fcvm_json_set_text(config, "kernel_profile", options.kernel_profile);
	return 0;
}

static int plan_container(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	plan->agent_path = fcvm_find_companion(FCVM_LIBEXEC_FROM_BIN "/fcvm-agent");
	if (!plan->agent_path)
		return fcvm_fail_errno(err, "find the agent");
	int r = fcvm_image_open(store, options.image, &plan->image, err)
			?: plan_workload(fcvm_image_defaults(&plan->image), &plan->process, err);

	return r < 0 ? r : describe_container(plan, err) ?: health_plan(plan, err);
}

/* Listings show its kernel as the image, and the kernel's arguments as the command. */
static int plan_bare(struct plan *plan, struct fcvm_error *err)
{
	cJSON *config = plan->config = cJSON_CreateObject();

	fcvm_list_add(&plan->process.argv, options.kernel_arguments ?: "");
	fcvm_json_set_text(config, "image", options.kernel);
	fcvm_json_set_strings(config, "command", &plan->process.argv);
	fcvm_json_set_flag(config, "tty", options.process.terminal);
	fcvm_json_set_number(config, "stop_signal", SIGTERM);
	fcvm_json_set(config, "labels", cJSON_CreateObject());
	return drives_plan(plan, err)
		       ?: cli_process_apply(&options.process, !options.detach, &plan->process, err);
}

static int plan_boot(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	plan->machine = (struct fcvm_machine){
		.vcpus = options.vcpus ? (unsigned)options.vcpus : 1,
		.memory_mib =
			options.memory_mib ? (unsigned)options.memory_mib : DEFAULT_MEMORY_MIB,
		.has_nic = plan->tap != NULL,
		.has_huge_pages = options.huge_pages,
		.has_balloon = options.balloon,
		.is_bare = options.is_bare,
	};
	int r = kernel_open(store, plan, err) ?: fcvm_huge_pages_check(&plan->machine, err);
	if (r == 0)
		r = fcvm_machine_choose(store, &plan->kernel.guest, options.vmm,
					options.accelerator, &plan->machine, err);
	if (r < 0)
		return r;
	return options.is_bare ? plan_bare(plan, err) : plan_container(store, plan, err);
}

static int open_snapshot(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	if (options.server_pid)
		return fcvm_server_open(store, (pid_t)options.server_pid, &plan->snapshot,
					&plan->tag, err);
	plan->tag = strdup(options.snapshot);
	if (!plan->tag)
		return fcvm_fail_memory(err);
	if (options.snapshot_fd < 0)
		return fcvm_snapshot_open(store, plan->tag, &plan->snapshot, err);
	plan->snapshot.fd = (int)options.snapshot_fd;
	return fcvm_snapshot_blame(plan->tag, fcvm_snapshot_load(&plan->snapshot, err), err);
}

static const cJSON *fork_of(const struct plan *plan)
{
	return plan->origin == ORIGIN_FORK ? fcvm_json_get(plan->snapshot.record, "fork") : NULL;
}

bool plan_has_live_origin(const struct plan *plan)
{
	return strcmp(fcvm_json_text(fork_of(plan), "method"), FCVM_FORK_BY_PROTECTION) == 0;
}

static int plan_clone(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int point_fd = (int)options.point_fd;

	plan->origin = point_fd >= 0 ? ORIGIN_FORK : ORIGIN_SNAPSHOT;
	int r = point_fd >= 0 ? fcvm_snapshot_open_point(point_fd, &plan->snapshot, err)
			      : open_snapshot(store, plan, err);
	if (r < 0)
		return r;
	snprintf(plan->title, sizeof(plan->title), "%s %s", plan->tag ? "snapshot" : "the fork of",
		 plan->tag ?: fcvm_json_text(plan->snapshot.record, "source"));
	plan->config = cJSON_Duplicate(fcvm_json_get(plan->snapshot.record, "config"), true);

	r = fcvm_machine_from_json(plan->config, &plan->machine, err)
		    ?: fcvm_machine_check(store, options.vmm, &plan->machine, err);
	if (r == 0)
		r = kernel_inherit(store, plan, err);
	if (r == 0 && plan->machine.is_bare &&
	    (options.command.count > 0 || options.on_restore.count > 0))
		r = fcvm_fail(err, -ENOTSUP,
			      "it is from `fcvm boot`, and has no agent to run a command");
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", plan->title);
	fcvm_list_extend(&plan->process.argv, &options.command);
	/* With no command, the process is the workload, which has a terminal or not already. */
	if (options.command.count == 0 && fcvm_json_flag(plan->config, "tty"))
		plan->process.flags |= FCVM_PROCESS_TERMINAL;
	else if (options.command.count == 0 && options.process.terminal)
		return fcvm_fail(err, -EINVAL, "the workload of %s has no terminal; drop -t",
				 plan->title);
	return cli_process_apply(&options.process, !options.detach, &plan->process, err);
}

static void add_labels(cJSON *labels)
{
	for (size_t i = 0; i < options.labels.count; i++) {
		char *value = options.labels.items[i];
		const char *key = strsep(&value, "=");

		fcvm_json_set_text(labels, key, value ?: "");
	}
}

static int find_tap(struct plan *plan, struct fcvm_error *err)
{
	const char *tap = fcvm_getenv("FCVM_TAP");

	/* The name goes into the VMMs' options unquoted. */
	if (tap && !fcvm_is_valid_name(tap))
		return fcvm_fail(err, -EINVAL, "FCVM_TAP: \"%s\" is not a device's name", tap);
	plan->tap = tap;
	return 0;
}

static int check_clones_network(const struct plan *plan, struct fcvm_error *err)
{
	if (plan->network.keeper >= 0 && !plan->machine.has_nic)
		return fcvm_fail(err, -ENODEV,
				 "%s has no network card; take it again, or use --network none",
				 plan->title);
	return 0;
}

/* A clone has its source's, unless it is given another. */
static int plan_hook(struct plan *plan, struct fcvm_error *err)
{
	struct fcvm_process hook = { 0 };

	if (options.on_restore.count == 0)
		fcvm_json_strings(plan->config, "on_restore", &options.on_restore);
	fcvm_json_set_strings(plan->config, "on_restore", &options.on_restore);
	hook.argv = options.on_restore;
	return hook.argv.count > 0 ? fcvm_process_encode(&hook, &plan->on_restore, err) : 0;
}

/* A copy of a VM is no way round its limit. The clock starts again. */
static void plan_timeout(struct plan *plan)
{
	if (options.timeout_ms < 0)
		options.timeout_ms = MAX(fcvm_json_number(plan->config, "timeout_ms"), 0);
	fcvm_json_set_number(plan->config, "timeout_ms", options.timeout_ms);
}

static void plan_forks(struct plan *plan)
{
	const cJSON *parent = fcvm_json_get(fork_of(plan), "parent");

	fcvm_json_set(plan->config, "forked_from",
		      parent ? cJSON_Duplicate(parent, true) : cJSON_CreateNull());
	plan->is_forkable = options.forkable &&
			    fcvm_vmm_check_protection(&plan->machine, &plan->fork_obstacle) == 0;
}

int plan_make(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	plan->is_attached = !options.detach;

	int r = find_tap(plan, err);
	if (r == 0)
		r = options.image || options.is_bare ? plan_boot(store, plan, err) : plan_clone(store, plan, err) ?: check_clones_network(plan, err);
	if (r == 0)
		r = network_join(plan, err) ?: proxies_pass_on(plan, err);
	if (r < 0)
		return r;
	plan->process.flags |= FCVM_PROCESS_ENDS_VM;
	r = fcvm_process_encode(&plan->process, &plan->start, err) ?: plan_hook(plan, err);
	if (r == 0)
		r = kernel_find_vmm(store, plan, err) ?: mounts_plan(store, plan, err);
	if (r < 0)
		return r;
	fcvm_machine_to_json(&plan->machine, plan->config);
	fcvm_json_set_text(plan->config, "snapshot_name", plan->tag);
	add_labels(fcvm_json_get(plan->config, "labels"));
	plan_timeout(plan);
	plan_forks(plan);
	r = options.image ? cache_choose(store, plan, err) : 0;
	return r == 0 && options.boot_profile ? timeline_open(options.boot_profile, err) : r;
}

void plan_free(struct plan *plan)
{
	cache_close(&plan->cache);
	fcvm_image_close(&plan->image);
	fcvm_snapshot_close(&plan->snapshot);
	network_leave(&plan->network);
	mounts_close(&plan->mounts);
	fcvm_process_free(&plan->process);
	fcvm_buffer_free(&plan->start);
	cJSON_Delete(FCVM_TAKE(plan->config));
	fcvm_buffer_free(&plan->on_restore);
	fcvm_buffer_free(&plan->health_check);
	kernel_close(&plan->kernel);
	drives_close(&plan->drives);
	fcvm_list_free(&plan->vmm_command);
	free(FCVM_TAKE(plan->agent_path));
	free(FCVM_TAKE(plan->tag));
}
