/* Bringing a VMM up from the plan's origin: its disks, its memory, and another try if need be. */
#include <fcntl.h>

#include "child/program.h"
#include "cli/report.h"
#include "control/forks.h"
#include "core/io.h"
#include "disk/ext4.h"
#include "disks.h"
#include "memory/layers.h"
#include "options.h"
#include "runner.h"
#include "store/contents.h"
#include "timeline.h"

static int make_containers_disks(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	int source_fd = plan->origin == ORIGIN_BOOT ? plan->image.fd : plan->snapshot.fd;

	if (linkat(source_fd, FCVM_IMAGE_DISK, dirfd, FCVM_IMAGE_DISK, 0) < 0)
		return fcvm_fail_errno(err, "link to the image's disk");
	if (plan->origin != ORIGIN_BOOT) {
		int r = fcvm_copy_sparse_at(source_fd, dirfd, FCVM_SCRATCH_DISK);

		return r < 0 ? fcvm_fail_code(err, r, "copy its disk") : 0;
	}

	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, FCVM_SCRATCH_DISK);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "make the VM's disk");
	return fcvm_ext4_format(fd, (uint64_t)fcvm_json_number(plan->config, "rootfs_bytes"), err);
}

static int make_disks(const struct plan *plan, int dirfd, struct fcvm_error *err)
{
	if (plan->machine.is_bare)
		return drives_provide(plan, dirfd, err);
	return make_containers_disks(plan, dirfd, err) ?: disks_provide(plan, dirfd, err);
}

static int boot(struct runner *runner, struct fcvm_error *err)
{
	timeline_step("start the VMM");
	timeline_vmm_step("start and configure");
	return kernel_boot(runner->plan, &runner->vmm, home_config(&runner->home), err);
}

static int find_server(struct runner *runner, enum fcvm_delivery delivery, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-uffd");
	return fcvm_vmm_check_delivery(&runner->plan->machine, delivery, err)
		       ?: fcvm_supply_obtain(runner->store, &runner->plan->snapshot, delivery,
					     program, &runner->supply, err);
}

/* Where no file can be shared, a fork has its memory as its parent does. */
static int join_family(struct runner *runner, struct fcvm_error *err)
{
	const struct plan *plan = runner->plan;
	struct fcvm_supply *supply = &runner->supply;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-uffd");
	int r = plan_has_live_origin(plan)
			? fcvm_supply_connect(plan->snapshot.fd, supply, err)
			: fcvm_forks_found(&plan->snapshot, program, supply, err);
	if (r < 0)
		return r;
	if (!plan->is_forkable && fcvm_forks_share(supply, err) == 0)
		return 0;
	return fcvm_forks_adopt(supply, runner->home.dir.fd, err);
}

/* Opens a file to map, or connects to a server, or neither if the VMM takes a copy. */
static int find_memory(struct runner *runner, int *ret_file, struct fcvm_error *err)
{
	const struct plan *plan = runner->plan;
	enum fcvm_memory_need need = fcvm_vmm_memory_need(&plan->machine);

	if (need == FCVM_NEEDS_COPY)
		return 0;
	if (plan->is_forkable || plan_has_live_origin(plan))
		return join_family(runner, err);
	if (options.server_pid)
		return fcvm_supply_connect(plan->snapshot.fd, &runner->supply, err)
			       ?: fcvm_vmm_check_delivery(&plan->machine, runner->supply.delivery,
							  err);
	if (need == FCVM_NEEDS_UFFD)
		return find_server(runner, FCVM_DELIVERY_UFFD, err);
	if (fcvm_layers_are_flat(&plan->snapshot.layers)) {
		*ret_file = openat(plan->snapshot.fd, FCVM_FLAT_LAYER, O_RDONLY | O_CLOEXEC);
		return *ret_file < 0 ? fcvm_fail_errno(err, "open its memory") : 0;
	}
	*ret_file = fcvm_snapshot_open_flattened(&plan->snapshot, false, err);
	if (*ret_file >= 0 || find_server(runner, FCVM_DELIVERY_SHARED, err) == 0)
		return 0;
	cli_log("writing the memory out, for want of a server: %s", err->message);
	fcvm_supply_close(&runner->supply);
	*ret_file = fcvm_snapshot_open_flattened(&plan->snapshot, true, err);
	return MIN(*ret_file, 0);
}

static int restore(struct runner *runner, struct fcvm_error *err)
{
	const struct fcvm_supply *supply = &runner->supply;
	FCVM_AUTO_CLOSE int file = -1;

	timeline_step("find the memory");
	int r = find_memory(runner, &file, err);
	if (r < 0)
		return r;
	struct fcvm_vmm_memory memory = { file, -1, supply->fd };

	if (supply->fd >= 0 && supply->delivery == FCVM_DELIVERY_UFFD)
		memory.handler_dirfd = supply->handle;
	else if (supply->fd >= 0)
		memory.file = supply->handle;
	timeline_step("start the VMM");
	timeline_vmm_step("start and load the snapshot");
	r = fcvm_vmm_restore(&runner->vmm, &runner->plan->vmm_command, &runner->plan->snapshot,
			     memory, err);
	if (r < 0 && !fcvm_supply_has_failed(supply, err))
		fcvm_vmm_explain_restore(&runner->vmm, err);
	return r;
}

static void describe_start(const struct runner *runner)
{
	static const char *const origins[] = { "boot", "prestart", "startup", "snapshot", "fork" };
	const struct plan *plan = runner->plan;
	const struct fcvm_supply *supply = &runner->supply;
	const char *unserved = runner->vmm.layers.count > 0 ? "file" : "own";
	cJSON *config = home_config(&runner->home);

	fcvm_machine_to_json(&runner->vmm.machine, config);
	fcvm_json_set_text(config, "started_from",
			   origins[plan->has_booted ? ORIGIN_BOOT : plan->origin]);
	fcvm_json_set_text(config, "memory_source",
			   supply->fd >= 0 ? fcvm_delivery_name(supply->delivery) : unserved);
	fcvm_json_set_text(config, "fork_method",
			   fcvm_forks_can_protect(supply) ? FCVM_FORK_BY_PROTECTION
							  : FCVM_FORK_BY_COPY);
	fcvm_json_set(config, "memory_server_pid",
		      supply->fd >= 0 ? cJSON_CreateNumber(supply->pid) : cJSON_CreateNull());
}

static int start_once(struct runner *runner, struct fcvm_error *err)
{
	const struct plan *plan = runner->plan;
	struct fcvm_vmm *vmm = &runner->vmm;

	start_undo(runner);
	runner_enter(runner, PHASE_STARTING, options.boot_timeout_ms);
	fcvm_vmm_init(vmm, &plan->machine, runner->home.dir.fd, plan->tap);
	/* A host that is slow to boot a guest is slow to start its VMM too. */
	vmm->call_limit_ms = MAX(vmm->call_limit_ms, options.boot_timeout_ms);
	timeline_step("make the disks");
	int r = guest_link_init(runner, err) ?: make_disks(plan, runner->home.dir.fd, err);
	cli_log("starting %s with %s", plan->vmm_command.items[0],
		fcvm_machine_accelerator(&plan->machine));
	if (r == 0)
		r = plan->origin == ORIGIN_BOOT ? boot(runner, err) : restore(runner, err);
	if (r < 0)
		return r;
	timeline_vmm_step("run the guest");
	timeline_step("wait for the agent");
	r = volumes_start(runner, err);
	if (r < 0)
		return r;
	guest_reach_out(runner);
	describe_start(runner);
	cli_log("%s %s is up", fcvm_machine_vmm(&vmm->machine), vmm->machine.version);
	return 0;
}

bool start_can_fall_back(struct runner *runner, int code, const struct fcvm_error *why)
{
	if (runner->has_begun || !cache_fall_back(runner->store, runner->plan, code))
		return false;
	cli_log("passed over a cached snapshot: %s", why->message);
	/* A startup snapshot whose files have changed is meant to be passed over. */
	if (code != -ESTALE)
		fcvm_error_set(&runner->cache_warning, "%s: %s",
			       runner->plan->has_booted
				       ? "booting a second time, since the cache cannot restore "
					 "(--no-snapshot boots once)"
				       : "passing over a cached snapshot that cannot be restored",
			       why->message);
	if (runner->plan->is_forkable)
		runner->plan->fork_obstacle = *why;
	return true;
}

int start_vmm(struct runner *runner, struct fcvm_error *err)
{
	int r;

	do
		r = start_once(runner, err);
	while (r < 0 && start_can_fall_back(runner, r, err));
	/* If nothing starts, the cause was not the cache. */
	if (r == 0 && runner->cache_warning.message[0])
		cli_report("warning: %s", runner->cache_warning.message);
	runner->cache_warning.message[0] = '\0';
	/* Done while the guest wakes, it delays nobody. */
	fcvm_vmdir_sweep(runner->store);
	if (r == 0 && !cache_may_start_again(runner->plan))
		r = runner_confine(runner, err);
	return r < 0 && plan_is_clone(runner->plan)
		       ? fcvm_fail_within(err, r, "%s", runner->plan->title)
		       : r;
}

void start_undo(struct runner *runner)
{
	if (runner->vmm.process.pid > 0) {
		fcvm_child_kill(&runner->vmm.process);
		cli_log("the VMM has ended");
	}
	fcvm_link_finish(&runner->link);
	stand_in_finish(&runner->stand_in);
	fcvm_vmm_finish(&runner->vmm);
	fcvm_supply_close(&runner->supply);
	volumes_stop(runner);
	runner->vmm_exited = runner->supply_failed = false;
	runner->priming = PRIMING_NONE;
}
