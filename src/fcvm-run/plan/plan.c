#include "plan.h"

#include <signal.h>
#include <string.h>

#include "mounts.h"
#include "proxies.h"
#include "spec/options.h"
#include "vmm/own_memory.h"
#include "vmm/vmm.h"

#define DEFAULT_MEMORY_MIB 512
#define DEFAULT_DISK_BYTES ((int64_t)16 << 30)

static int choose_machine(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_machine_spec *wanted = &plan->spec->machine;

	plan->machine = (struct fcvm_machine){
		.vcpus = (unsigned)wanted->vcpus ?: 1,
		.memory_mib = (unsigned)wanted->memory_mib ?: DEFAULT_MEMORY_MIB,
		.has_nic = plan->network.tap != NULL,
		.has_huge_pages = wanted->has_huge_pages,
		.has_balloon = wanted->has_balloon,
		.is_bare = wanted->is_bare,
	};
	int r = kernel_open(&plan->kernel, plan->store, wanted, &plan->machine, err)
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
	container->disk_bytes = container->disk_bytes ?: DEFAULT_DISK_BYTES;
	fcvm_json_set_text(plan->config, "image", container->image);
	fcvm_json_set_text(plan->config, "image_id", plan->origin.image.id);
	if (cJSON_IsObject(labels))
		fcvm_json_set(plan->config, "labels", cJSON_Duplicate(labels, true));
	return 0;
}

static int plan_container(struct plan *plan, struct fcvm_spec *spec, struct fcvm_error *err)
{
	struct fcvm_image *image = &plan->origin.image;

	int r = fcvm_image_open(plan->store, spec->container.image, image, err);
	if (r == 0)
		r = take_images_settings(plan, &spec->container, err);
	return r ?: workload_from_image(&plan->workload, spec, image, plan->config, err);
}

static int plan_boot(struct plan *plan, struct fcvm_spec *spec, struct fcvm_error *err)
{
	plan->config = cJSON_CreateObject();
	int r = choose_machine(plan, err);
	if (r < 0)
		return r;
	if (!spec->machine.is_bare)
		return plan_container(plan, spec, err);
	/* Listings show its kernel as the image. */
	fcvm_json_set_text(plan->config, "image", spec->machine.kernel);
	return bare_disks_open(&plan->bare_disks, &spec->machine.drives, &plan->machine, err)
		       ?: workload_of_bare_machine(&plan->workload, spec, plan->config, err);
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

static int plan_clone(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;
	const struct origin *origin = &plan->origin;

	int r = origin_open_snapshot(&plan->origin, plan->store, &spec->launch, err);
	if (r < 0)
		return r;
	plan->config = cJSON_Duplicate(origin_config(origin), true);
	r = inherit_machine(plan, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", origin->title);
	if (plan->network.keeper >= 0 && !plan->machine.has_nic)
		return fcvm_fail(err, -ENODEV,
				 "%s has no network card; take it again, or use --network none",
				 origin->title);
	return workload_of_clone(&plan->workload, spec, origin, err);
}

static void add_labels(const struct fcvm_list *given, cJSON *config)
{
	if (!cJSON_IsObject(fcvm_json_get(config, "labels")))
		fcvm_json_set(config, "labels", cJSON_CreateObject());
	for (size_t i = 0; i < given->count; i++) {
		const char *label = given->items[i];
		FCVM_AUTO_FREE char *key = strndup(label, strcspn(label, "="));

		if (key)
			fcvm_json_set_text(fcvm_json_get(config, "labels"), key,
					   fcvm_option_value(label) ?: "");
	}
}

static void describe(const struct plan *plan)
{
	const cJSON *parent = origin_parent(&plan->origin);

	fcvm_spec_record(plan->spec, plan->config);
	fcvm_machine_to_json(&plan->machine, plan->config);
	add_labels(&plan->spec->labels, plan->config);
	fcvm_json_set(plan->config, "mounts", mount_set_to_json(&plan->mounts));
	fcvm_json_set_flag(plan->config, "vmm_from_profile", plan->kernel.vmm_is_from_profile);
	fcvm_json_set_text(plan->config, "snapshot_name", plan->origin.tag);
	fcvm_json_set(plan->config, "forked_from",
		      parent ? cJSON_Duplicate(parent, true) : cJSON_CreateNull());
}

/* The steps that are the same for a boot and a clone. */
static int plan_surroundings(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;
	const struct mount_context context = {
		plan->store,	     spec,	     &plan->origin,
		&plan->kernel.guest, &plan->machine, &plan->network,
	};

	int r = network_compose_identity(&plan->network, &spec->network, err);
	if (r == 0 && !plan->machine.is_bare)
		r = proxies_pass_on(spec, &plan->network, &plan->workload.process, err);
	if (r == 0)
		r = workload_encode(&plan->workload, spec, err);
	if (r == 0)
		r = kernel_find_vmm(&plan->kernel, plan->store, &plan->machine, err);
	return r ?: mounts_open(&plan->mounts, &context, err);
}

int plan_make(struct plan *plan, const struct fcvm_store *store, struct fcvm_spec *spec,
	      struct fcvm_error *err)
{
	plan->store = store;
	plan->spec = spec;

	int r = network_init(&plan->network, fcvm_take_fd(&spec->launch.keeper_fd), err);
	if (r == 0)
		r = fcvm_spec_is_clone(spec) ? plan_clone(plan, err) : plan_boot(plan, spec, err);
	/* Before the name servers are inherited, since those of a stranger's snapshot must open no
	 * port. */
	if (r == 0)
		r = network_join(&plan->network, &spec->network.resolver.servers, &plan->origin,
				 plan->config, err);
	if (r == 0)
		r = fcvm_spec_inherit(spec, origin_config(&plan->origin), err);
	if (r < 0)
		return r;
	spec->container.stop_signal = spec->container.stop_signal ?: SIGTERM;
	spec->timeout_ms = MAX(spec->timeout_ms, 0);

	r = plan_surroundings(plan, err);
	if (r < 0)
		return r;
	plan->is_forkable = spec->machine.is_forkable &&
			    fcvm_vmm_check_protection(&plan->machine, &plan->fork_obstacle) == 0;
	describe(plan);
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
	fcvm_snapshot_close(&plan->origin.snapshot);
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
}
