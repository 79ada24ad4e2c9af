#include "plan.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "core/io.h"
#include "disk/ext4.h"
#include "disk/sparse.h"
#include "options.h"
#include "store/guest.h"
#include "text/env.h"
#include "text/parse.h"
#include "text/proxy.h"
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
	fcvm_json_set_text(config, "health_check", options.health_url);
	fcvm_json_set(config, "labels",
		      cJSON_IsObject(labels) ? cJSON_Duplicate(labels, true)
					     : cJSON_CreateObject());
	fcvm_json_set_number(config, "rootfs_bytes", options.disk_bytes ?: DEFAULT_DISK_BYTES);
	return 0;
}

/* Found relative to this program, so that an installation can be moved. */
static int open_guest(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	char agent[PATH_MAX];

	if (!self)
		return fcvm_fail_errno(err, "find this program");
	*strrchr(self, '/') = '\0';
	snprintf(agent, sizeof(agent), "%s/" FCVM_LIBEXEC_FROM_BIN "/fcvm-agent", self);
	return fcvm_guest_open(store, agent, &plan->kernel_fd, &plan->initramfs_fd, err);
}

static int plan_boot(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	plan->machine = (struct fcvm_machine){
		.vcpus = options.vcpus ? (unsigned)options.vcpus : 1,
		.memory_mib =
			options.memory_mib ? (unsigned)options.memory_mib : DEFAULT_MEMORY_MIB,
		.has_nic = plan->tap != NULL,
	};

	int r = open_guest(store, plan, err);
	if (r == 0)
		r = fcvm_machine_choose(store, options.vmm, options.accelerator, &plan->machine,
					err);
	if (r == 0)
		r = fcvm_image_open(store, options.image, &plan->image, err);
	if (r == 0)
		r = plan_workload(fcvm_image_defaults(&plan->image), &plan->process, err);
	return r < 0 ? r : describe_container(plan, err);
}

static int plan_clone(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	int r = fcvm_snapshot_open(store, options.snapshot, &plan->snapshot, err);
	if (r < 0)
		return r;
	plan->config = cJSON_DetachItemFromObjectCaseSensitive(plan->snapshot.record, "config");

	r = fcvm_machine_from_json(plan->config, &plan->machine, err)
		    ?: fcvm_machine_check(store, options.vmm, &plan->machine, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "snapshot %s", options.snapshot);
	fcvm_list_extend(&plan->process.argv, &options.command);
	/* With no command, the process is the workload, which has a terminal or not already. */
	if (options.command.count == 0 && fcvm_json_flag(plan->config, "tty"))
		plan->process.flags |= FCVM_PROCESS_TERMINAL;
	else if (options.command.count == 0 && options.process.terminal)
		return fcvm_fail(err, -EINVAL,
				 "the workload of snapshot %s has no terminal; drop -t",
				 options.snapshot);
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
	bool is_too_old = fcvm_json_number(plan->snapshot.record, "link_version") <
			  FCVM_LINK_VERSION_WITH_NETWORK;
	bool has_names = options.extra_hosts.count || options.resolver.servers.count ||
			 options.resolver.search.count || options.resolver.options.count;

	if (is_too_old && (plan->network.keeper >= 0 || has_names))
		return fcvm_fail(err, -ENOTSUP,
				 "snapshot %s is from an fcvm without networks; take it again, or "
				 "drop the network's options",
				 options.snapshot);
	if (plan->network.keeper >= 0 && !plan->machine.has_nic)
		return fcvm_fail(
			err, -ENODEV,
			"snapshot %s has no network card; take it again, or use --network none",
			options.snapshot);
	return 0;
}

static void pass_proxies_on(struct plan *plan)
{
	FCVM_AUTO_LIST struct fcvm_list given = { 0 };

	if (plan->network.keeper < 0 || options.keeps_proxies)
		return;
	fcvm_env_merge(&given, &options.process.env_from_files);
	fcvm_env_merge(&given, &options.process.env);
	fcvm_proxy_pass_on(&given, plan->network.reaches_host, &plan->process.env);
}

int plan_make(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	plan->is_clone = options.snapshot != NULL;
	plan->is_attached = !options.detach;

	int r = find_tap(plan, err);
	if (r == 0)
		r = plan->is_clone ? plan_clone(store, plan, err) : plan_boot(store, plan, err);
	if (r == 0 && plan->is_clone)
		r = check_clones_network(plan, err);
	if (r == 0)
		r = network_join(&plan->network, plan->config, err);
	if (r < 0)
		return r;
	pass_proxies_on(plan);
	plan->process.flags |= FCVM_PROCESS_ENDS_VM;
	r = fcvm_process_encode(&plan->process, &plan->start, err);
	if (r < 0)
		return r;
	fcvm_machine_to_json(&plan->machine, plan->config);
	fcvm_json_set_text(plan->config, "snapshot_name", options.snapshot);
	add_labels(fcvm_json_get(plan->config, "labels"));
	return fcvm_find_vmm(store, fcvm_machine_vmm(&plan->machine), &plan->vmm_program, err);
}

int plan_make_disks(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int source_fd = options.snapshot ? plan->snapshot.fd : plan->image.fd;

	if (linkat(source_fd, FCVM_IMAGE_DISK, dirfd, FCVM_IMAGE_DISK, 0) < 0)
		return fcvm_fail_errno(err, "link to the disk of %s",
				       options.snapshot ?: options.image);
	if (options.snapshot) {
		int r = fcvm_copy_sparse_at(source_fd, dirfd, FCVM_VMM_SCRATCH_DISK);

		return r < 0 ? fcvm_fail_code(err, r, "copy the disk of %s", options.snapshot) : 0;
	}

	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_VMM_SCRATCH_DISK);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "make the VM's disk");
	return fcvm_ext4_format(fd, (uint64_t)fcvm_json_number(plan->config, "rootfs_bytes"), err);
}

void plan_release_files(struct plan *plan)
{
	fcvm_image_close(&plan->image);
	fcvm_snapshot_close(&plan->snapshot);
	fcvm_close(&plan->kernel_fd);
	fcvm_close(&plan->initramfs_fd);
}

void plan_free(struct plan *plan)
{
	plan_release_files(plan);
	network_leave(&plan->network);
	fcvm_process_free(&plan->process);
	fcvm_buffer_free(&plan->start);
	cJSON_Delete(FCVM_TAKE(plan->config));
	free(FCVM_TAKE(plan->vmm_program));
}
