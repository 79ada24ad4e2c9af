#include "plan.h"

#include <signal.h>
#include <string.h>

#include "core/io.h"
#include "core/variables.h"
#include "definition.h"
#include "given_variables.h"
#include "mounts.h"
#include "proxies.h"
#include "secrets.h"
#include "spec/options.h"
#include "spec/resources.h"
#include "systemd.h"
#include "text/labels.h"
#include "text/proxy.h"
#include "vmm/own_memory.h"
#include "vmm/vmm.h"

#define DEFAULT_MEMORY_MIB 512
#define DEFAULT_DISK_BYTES ((int64_t)16 << 30)

static int choose_machine(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_machine_spec *wanted = &plan->spec->machine;

	plan->machine = (struct fcvm_machine){
		.vcpus = (unsigned)wanted->vcpus,
		.memory_mib = (unsigned)wanted->memory_mib ?: DEFAULT_MEMORY_MIB,
		.has_nic = plan->network.tap != NULL,
		.has_huge_pages = wanted->has_huge_pages,
		.has_balloon = wanted->has_balloon,
		.is_bare = wanted->is_bare,
		/* The full base needs its disk to boot. */
		.defers_disks = plan->origin.has_disk && !wanted->is_bare && !wanted->has_base,
	};
	int r = wanted->vcpus ? 0
			      : fcvm_resources_count_cpus(&plan->spec->resources,
							  &plan->machine.vcpus, err);
	if (r == 0)
		r = kernel_open(&plan->kernel, plan->store, origin_source_fd(&plan->origin), wanted,
				&plan->machine, err)
			    ?: fcvm_huge_pages_check(&plan->machine, err);
	if (r < 0)
		return r;
	return fcvm_machine_choose(plan->store, &plan->kernel.guest, wanted->vmm,
				   wanted->accelerator, &plan->machine, err);
}

static int take_images_settings(struct plan *plan, struct fcvm_container_spec *container,
				struct fcvm_error *err)
{
	const cJSON *defaults = fcvm_image_defaults(&plan->origin.image);
	const cJSON *labels = fcvm_json_get(defaults, "Labels");
	const char *stop_signal = fcvm_json_text(defaults, "StopSignal");

	if (*stop_signal && !container->stop_signal &&
	    fcvm_parse_signal(stop_signal, &container->stop_signal, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "the stop signal of image %s",
					container->image);
	fcvm_json_set_text(plan->config, "image", container->image);
	fcvm_json_set_text(plan->config, "image_id", plan->origin.image.id);
	if (cJSON_IsObject(labels))
		fcvm_json_set(plan->config, "labels", cJSON_Duplicate(labels, true));
	return 0;
}

static int plan_container(struct plan *plan, struct fcvm_spec *spec, struct fcvm_error *err)
{
	int r = spec->container.image ? take_images_settings(plan, &spec->container, err) : 0;

	spec->container.disk_bytes = spec->container.disk_bytes ?: DEFAULT_DISK_BYTES;
	if (r == 0)
		r = workload_from_image(&plan->workload, spec, &plan->origin, plan->config, err);
	if (r == 0)
		r = systemd_prepare(spec, &plan->workload.process, err);
	return r
		       ?: fcvm_resources_apply(
				  &spec->resources, plan->machine.vcpus, plan->machine.memory_mib,
				  &plan->workload.process.container.cgroup_settings, err);
}

static bool has_own_disks(const struct fcvm_vmdir *vm, const struct fcvm_machine *machine)
{
	FCVM_AUTO_CLOSE int layers = fcvm_open_dir(vm->fd, FCVM_VM_LAYERS);

	for (unsigned i = 0; i < machine->disk_count; i++)
		if (fcvm_vmdir_has(layers, fcvm_disk_name(i).text))
			return true;
	return false;
}

/* A clone has disks of its own. Any other VM that starts again has links to its user's. */
static void inherit_bare_disks(struct plan *plan, const struct fcvm_machine *earlier,
			       struct fcvm_list *drives)
{
	bool has_links = plan->origin.is_restart && !has_own_disks(&plan->origin.vm, earlier);

	for (unsigned i = 0; i < earlier->disk_count; i++)
		if (has_links)
			fcvm_list_printf(drives, "%s/" FCVM_STORE_VMS "/%s/%s%s", plan->store->path,
					 plan->origin.vm.name, fcvm_disk_name(i).text,
					 earlier->disks[i].is_read_only ? ":ro" : "");
		else
			plan->machine.disks[plan->machine.disk_count++] = earlier->disks[i];
}

static int plan_bare_machine(struct plan *plan, struct fcvm_spec *spec,
			     const struct fcvm_machine *earlier, struct fcvm_error *err)
{
	/* Listings show its kernel as the image. */
	fcvm_json_set_text(plan->config, "image", spec->machine.kernel);
	inherit_bare_disks(plan, earlier, &spec->machine.drives);
	return bare_disks_open(&plan->bare_disks, &spec->machine.drives, &plan->machine, err)
		       ?: workload_of_bare_machine(&plan->workload, spec, plan->config, err);
}

static int plan_boot(struct plan *plan, struct fcvm_spec *spec, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;
	struct fcvm_machine earlier = { 0 };

	int r = origin_has_source(origin) ? definition_apply(origin, &spec->machine, &earlier, err)
					  : 0;
	if (r == 0)
		r = choose_machine(plan, err);
	if (r == 0)
		r = spec->machine.is_bare ? plan_bare_machine(plan, spec, &earlier, err)
					  : plan_container(plan, spec, err);
	if (r == 0 && !origin->is_restart)
		plan->definition = definition_make(spec, origin, &plan->workload);
	return origin_blame(origin, r, err);
}

static int inherit_machine(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;

	int r = fcvm_machine_from_json(plan->config, &plan->machine, err)
			?: fcvm_machine_check(plan->store, spec->machine.vmm, &plan->machine, err);
	if (r < 0)
		return r;
	if (plan->machine.is_bare &&
	    (spec->process.command.count > 0 || spec->container.on_restore.count > 0))
		return fcvm_fail(err, -ENOTSUP,
				 "it is from `fcvm boot`, and has no agent to run a command");
	return kernel_inherit(&plan->kernel, plan->store, plan->config, err);
}

/* It is waited for here, where a signal still ends the runner and no deadline runs. */
static int await_unless_served(const struct plan *plan, struct fcvm_error *err)
{
	if (plan->origin.fetcher < 0 || (fcvm_vmm_memory_need(&plan->machine) != FCVM_NEEDS_COPY &&
					 access("/dev/fuse", R_OK | W_OK) == 0))
		return 0;
	return origin_await_all(&plan->origin, -1, err);
}

static int plan_resumption(struct plan *plan, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;

	int r = inherit_machine(plan, err) ?: await_unless_served(plan, err);
	if (r < 0)
		return origin_blame(origin, r, err);
	if (plan->network.keeper >= 0 && !plan->machine.has_nic)
		return fcvm_fail(err, -ENODEV,
				 "%s has no network card; take it again, or use --network none",
				 origin->title);
	if (plan->spec->launch.is_pod)
		return workload_of_pod(&plan->workload, origin, &plan->machine, err);
	return workload_of_source(&plan->workload, plan->spec, origin, err);
}

static void describe_spec(const struct fcvm_spec *spec, cJSON *config)
{
	fcvm_spec_record(spec, config);
	if (!cJSON_IsObject(fcvm_json_get(config, "labels")))
		fcvm_json_set(config, "labels", cJSON_CreateObject());
	fcvm_labels_add(fcvm_json_get(config, "labels"), &spec->labels_from_files);
	fcvm_labels_add(fcvm_json_get(config, "labels"), &spec->labels);
	fcvm_json_set_flag(config, "from_pool", spec->launch.is_pooled);
}

static void describe(const struct plan *plan)
{
	const cJSON *parent = origin_parent(&plan->origin);

	describe_spec(plan->spec, plan->config);
	fcvm_machine_to_json(&plan->machine, plan->config);
	fcvm_json_set(plan->config, "mounts", mount_set_to_json(&plan->mounts));
	fcvm_json_set_flag(plan->config, "vmm_from_profile", plan->kernel.vmm_is_from_profile);
	if (plan->origin.is_restart)
		return;
	fcvm_json_set_text(plan->config, "snapshot_name", plan->origin.tag);
	fcvm_json_set(plan->config, "forked_from",
		      parent ? cJSON_Duplicate(parent, true) : cJSON_CreateNull());
}

/* A proxy's variable counts only if it has a password, since the caller did not ask for it. */
static void note_variables(struct plan *plan, const struct fcvm_list *proxies)
{
	FCVM_AUTO_LIST struct fcvm_list secret = { 0 };

	for (size_t i = 0; i < proxies->count; i++)
		if (fcvm_proxy_has_password(strchr(proxies->items[i], '=') + 1))
			fcvm_list_add(&secret, proxies->items[i]);
	given_variables_add(plan->config, &plan->spec->process.env_from_files);
	given_variables_add(plan->config, &plan->spec->process.env);
	given_variables_add(plan->config, &secret);
}

static void add_proxies(struct plan *plan)
{
	const struct origin *origin = &plan->origin;
	struct fcvm_process *process = &plan->workload.process;
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };

	/* fcvm-egress uses the host's proxy itself. */
	if (network_lists_names(&plan->network))
		return;
	if (origin->is_restart || (origin_has_source(origin) && !origin_resumes_source(origin)))
		proxies_inherit(plan->spec, origin->image.record, &assignments);
	else
		proxies_choose(plan->spec, &plan->network, process->argv.count > 0, &assignments);
	fcvm_env_merge(&process->env, &assignments);
	note_variables(plan, &assignments);
	if (plan->definition)
		fcvm_json_set_strings(plan->definition, "proxies", &assignments);
	proxies_exempt_secrets(&plan->network, &process->env);
}

static int add_secrets(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;
	const cJSON *network = plan->network.details;
	const struct origin *origin = &plan->origin;

	if (!secrets_exist(network))
		return 0;
	if (plan->machine.is_bare)
		return fcvm_fail(err, -ENOTSUP, "a bare machine has no container; drop --secret");
	if (spec->restart)
		return fcvm_fail(
			err, -EINVAL,
			"a secret's value is taken from whoever starts the VM, and is kept "
			"nowhere; drop --restart");
	if (origin_resumes_source(origin) &&
	    fcvm_json_number(origin->snapshot.record, "link_version") <
		    FCVM_LINK_VERSION_WITH_AUTHORITY)
		return fcvm_fail(
			err, -ENOTSUP,
			"%s has the agent of an older fcvm, which takes no secret; take it "
			"again of a new VM",
			origin->title);
	int r = secrets_check_variables(network, &spec->process.env, err)
			?: secrets_check_variables(network, &spec->process.env_from_files, err);

	return r ?: secrets_give(network, &plan->workload.process, err);
}

/* The steps that are the same for all origins. */
static int plan_surroundings(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;
	const struct mount_context context = {
		plan->store,
		spec,
		&plan->origin,
		&plan->kernel.guest,
		&plan->machine,
		&plan->network,
		.is_for_systemd =
			plan->workload.process.container.flags & FCVM_CONTAINER_OWNS_CGROUP,
	};

	int r = network_compose_identity(&plan->network, spec, &plan->origin, err);
	if (r == 0 && !plan->machine.is_bare)
		add_proxies(plan);
	if (r == 0)
		r = add_secrets(plan, err);
	if (spec->launch.files || spec->launch.is_pod)
		workload_make_idle(&plan->workload);
	if (r == 0)
		r = workload_encode(&plan->workload, spec, err);
	if (r == 0)
		r = kernel_find_vmm(&plan->kernel, plan->store, &plan->machine, err);
	return r ?: mounts_open(&plan->mounts, &context, err);
}

static int inherit_settings(struct plan *plan, struct fcvm_spec *spec, struct fcvm_error *err)
{
	const cJSON *config = origin_config(&plan->origin);

	plan->config = config ? cJSON_Duplicate(config, true) : cJSON_CreateObject();
	if (!config)
		cJSON_AddArrayToObject(plan->config, GIVEN_VARIABLES);
	int r = fcvm_spec_inherit(spec, config, plan->origin.is_restart, err);

	/* These are about the workload, which is not to run. */
	if (spec->launch.files) {
		spec->timeout_ms = 0;
		spec->launch.leaves_nothing = spec->machine.is_forkable = false;
	}
	if (spec->launch.is_pod)
		spec->timeout_ms = 0;
	return r;
}

static void decide_on_keeping(struct plan *plan)
{
	const struct fcvm_spec *spec = plan->spec;
	const struct fcvm_launch_spec *launch = &spec->launch;
	bool runs_one_command = origin_is_clone(&plan->origin) && spec->process.command.count > 0;
	bool is_meant_to_last = launch->is_detached || spec->name || spec->process.has_terminal;

	plan->is_kept = plan->may_be_kept = false;
	if (launch->leaves_nothing || runs_one_command)
		return;
	plan->is_kept = plan->origin.is_restart || (launch->leash_fd < 0 && is_meant_to_last);
	plan->may_be_kept = plan->is_kept || launch->leash_fd >= 0 || plan->workload.takes_terminal;
}

/* Only a restored VM can be. */
static bool can_be_forkable(struct plan *plan)
{
	if (plan->machine.has_base && plan->origin.has_disk &&
	    !origin_resumes_source(&plan->origin)) {
		fcvm_error_set(&plan->fork_obstacle,
			       "it has booted the full base from its own disk");
		return false;
	}
	return fcvm_vmm_check_protection(&plan->machine, &plan->fork_obstacle) == 0;
}

/* A plain clone finds such a path, and checks its open files, at the time of its own start. */
static int check_poolable(const struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_mount *shared = mount_set_find_shared(&plan->mounts);

	if (!plan->spec->launch.is_pooled)
		return 0;
	if (plan->spec->launch.is_pod == origin_resumes_source(&plan->origin))
		return fcvm_fail(err, -EINVAL,
				 "--pooled is for a snapshot's clone, or for --pod with --image");
	if (!shared)
		return 0;
	return fcvm_fail(err, -ENOTSUP,
			 "%s cannot have a pool, since its mount %s could change while a member "
			 "waits; --disk-dir gives a VM its own copy",
			 plan->origin.title, shared->target);
}

int plan_make(struct plan *plan, const struct fcvm_store *store, struct fcvm_spec *spec,
	      struct fcvm_error *err)
{
	/* Inherited ones may be a stranger's, and must open no port. */
	const struct fcvm_list given_name_servers = spec->network.resolver.servers;

	plan->store = store;
	plan->spec = spec;
	plan->open_spec = spec->launch.is_pooled ? spec : NULL;

	int r = network_init(&plan->network, fcvm_take_fd(&spec->launch.keeper_fd), err);
	if (r == 0)
		r = origin_open(&plan->origin, store, spec, err)
			    ?: inherit_settings(plan, spec, err);
	if (r == 0)
		r = origin_resumes_source(&plan->origin) ? plan_resumption(plan, err)
							 : plan_boot(plan, spec, err);
	if (r == 0)
		r = network_join(&plan->network, &given_name_servers, &plan->origin, plan->config,
				 err);
	if (r < 0)
		return r;
	spec->container.stop_signal = spec->container.stop_signal ?: SIGTERM;
	if (spec->container.stop_timeout_s == FCVM_STOP_TIMEOUT_UNSET)
		spec->container.stop_timeout_s = FCVM_USUAL_STOP_TIMEOUT_S;
	spec->timeout_ms = MAX(spec->timeout_ms, 0);
	decide_on_keeping(plan);
	/* Its disk is set up before anyone knows. */
	plan->may_be_kept |= spec->launch.is_pooled;

	r = plan_surroundings(plan, err) ?: check_poolable(plan, err);
	if (r < 0)
		return r;
	plan->is_forkable = spec->machine.is_forkable && can_be_forkable(plan);
	describe(plan);
	return 0;
}

static int take_claimed_command(struct plan *plan, struct fcvm_error *err)
{
	workload_free(&plan->workload);
	int r = workload_of_source(&plan->workload, plan->spec, &plan->origin, err);
	if (r < 0)
		return r;
	add_proxies(plan);
	return workload_encode(&plan->workload, plan->spec, err);
}

int plan_take_claim(struct plan *plan, struct fcvm_claim *claim, cJSON *config,
		    struct fcvm_error *err)
{
	struct fcvm_spec *spec = FCVM_TAKE(plan->open_spec);
	struct fcvm_launch_spec *launch = &spec->launch;

	launch->input_fd = fcvm_take_fd(&claim->fds[FCVM_CLAIM_INPUT]);
	launch->output_fd = fcvm_take_fd(&claim->fds[FCVM_CLAIM_OUTPUT]);
	launch->error_fd = fcvm_take_fd(&claim->fds[FCVM_CLAIM_ERROR]);
	launch->record_fd = fcvm_take_fd(&claim->fds[FCVM_CLAIM_RECORD]);
	launch->leash_fd = claim->fds[FCVM_CLAIM_LEASH];
	int r = fcvm_claim_apply(claim, spec, err);
	if (r == 0 && !launch->is_pod)
		r = take_claimed_command(plan, err);
	if (r < 0)
		return r;
	decide_on_keeping(plan);
	describe_spec(spec, config);
	if (fcvm_json_get(plan->config, GIVEN_VARIABLES))
		fcvm_json_set(config, GIVEN_VARIABLES,
			      cJSON_Duplicate(fcvm_json_get(plan->config, GIVEN_VARIABLES), true));
	network_take_ports(&plan->network, claim, config);
	return 0;
}

void plan_blame_memory(const struct plan *plan, const char *victim, struct fcvm_error *err)
{
	fcvm_error_set(err, "%s was killed for want of memory: the VM has %u MiB, and -m gives %s",
		       victim, plan->machine.memory_mib,
		       origin_is_clone(&plan->origin) ? "its source more" : "it more");
}

void plan_release(struct plan *plan)
{
	origin_release(&plan->origin);
	network_leave(&plan->network);
	mount_set_close(&plan->mounts);
	bare_disks_close(&plan->bare_disks);
}

void plan_free(struct plan *plan)
{
	plan_release(plan);
	origin_close(&plan->origin);
	workload_free(&plan->workload);
	kernel_close(&plan->kernel);
	cJSON_Delete(FCVM_TAKE(plan->config));
	cJSON_Delete(FCVM_TAKE(plan->definition));
}
