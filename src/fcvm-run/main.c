/* fcvm-run: starts or restores one VM, and supervises it until it ends. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/process.h"
#include "control/keeper.h"
#include "core/io.h"
#include "foreground.h"
#include "membership.h"
#include "rollback.h"
#include "runner.h"

static void prepare_process(const struct fcvm_launch_spec *launch)
{
	const int kept[] = {
		launch->keeper_fd, launch->point_fd,  launch->snapshot_fd, launch->ready_fd,
		launch->leash_fd,  launch->record_fd, launch->input_fd,	   launch->output_fd,
		launch->error_fd,  launch->vm_fd,
	};

	fcvm_close_strays(kept, FCVM_COUNT(kept));
	umask(077);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* Each exec takes four descriptors. */
	cli_allow_many_files();
	/* A heap for the worker alone would stay, mostly unused, for the VM's life. */
	mallopt(M_ARENA_MAX, 1);
	/* This fails only for the leader of a process group, which its caller has set apart
	 * already. */
	if (launch->is_detached)
		setsid();
}

/* The user may detach, so the runner is a child, and this process stays in the foreground. */
static int supervise_from_terminal(struct plan *plan, struct cache *cache,
				   struct timeline *timeline, int *ready_fd, struct fcvm_error *err)
{
	int leash = -1;

	int r = foreground_split(plan->spec->launch.detach_keys, &plan->origin.vm.fd, &leash, err);
	if (leash >= 0)
		return runner_supervise(plan, cache, timeline, fcvm_take_fd(ready_fd), leash);
	/* These are the runner's, which may carry on. */
	fcvm_close(&plan->network.keeper);
	fcvm_close(&plan->mounts.stage.fd);
	fcvm_close(&cache->claim);
	if (r >= 0)
		fcvm_close(ready_fd);
	return r;
}

static int create(struct plan *plan, int *ready_fd, struct fcvm_error *err)
{
	FCVM_CLEANUP(record_free) struct record record = RECORD_INIT;
	FCVM_CLEANUP(membership_close) struct membership membership = { &plan->network, -1 };
	struct fcvm_error ignored;

	int r = record_open(&record, plan, err)
			?: membership_claim(&membership, plan, &record, err);
	if (r == 0)
		r = record_publish(&record, FCVM_VM_CREATED, err)
			    ?: record_write_id(&record, plan->spec->launch.id_file, err);
	if (r == 0)
		record_keep(&record);
	plan_release(plan);
	r = record_release(&record, r < 0 ? &ignored : err) ?: r;
	if (r < 0)
		return r;
	if (*ready_fd < 0)
		puts(record.id);
	else
		dprintf(*ready_fd, "ready %s\n", record.id);
	fcvm_close(ready_fd);
	return 0;
}

static int run(struct fcvm_spec *spec, char **command, struct fcvm_error *err)
{
	struct fcvm_launch_spec *launch = &spec->launch;
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_CLEANUP(plan_free) struct plan plan = PLAN_INIT;
	FCVM_CLEANUP(cache_close) struct cache cache = CACHE_INIT;
	struct timeline timeline = TIMELINE_INIT;

	int r = fcvm_spec_complete(spec, command, err);
	if (r < 0)
		return r;
	prepare_process(launch);
	r = fcvm_store_open(&store, err) ?: plan_make(&plan, &store, spec, err);
	if (r == 0 && launch->only_creates)
		return create(&plan, &launch->ready_fd, err);
	if (r == 0)
		r = cache_open(&cache, &plan, err);
	if (r == 0 && launch->boot_profile)
		r = timeline_open(&timeline, launch->boot_profile, err);
	if (r < 0) {
		rollback_plan(&plan);
		return r;
	}
	if (plan.workload.takes_terminal)
		return supervise_from_terminal(&plan, &cache, &timeline, &launch->ready_fd, err);
	return runner_supervise(&plan, &cache, &timeline, fcvm_take_fd(&launch->ready_fd),
				launch->leash_fd);
}

int main(int argc, char **argv)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	const struct cli_command command = {
		.operands = "(--image IMAGE | --snapshot TAG | --server PID | --point-fd FD | "
			    "--vm-fd FD | "
			    "--bare) [--] "
			    "[COMMAND...]",
		.summary =
			"Run one VM until its workload ends. In a clone, run COMMAND and then end.",
		.max_operands = CLI_ANY_NUMBER,
		.run_spec = run,
		.takes = fcvm_is_for_runner,
		.spec = &spec,
	};

	(void)argc;
	spec.launch.keeper_fd = network_find_keeper();
	int status =
		cli_main("fcvm-run", (const struct cli_command *const[]){ &command, NULL }, argv);

	/* These two are still open if it failed before it got to them. The ports must be free
	 * first. */
	fcvm_keeper_dismiss(&spec.launch.keeper_fd, true);
	if (status != 0)
		cli_announce_failure(spec.launch.ready_fd, status);
	return status;
}
