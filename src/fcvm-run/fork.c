/*
 * Fork points of this VM. Where its memory server can protect the memory, the point's directory
 * gets only a socket to that. Otherwise it gets what the VM has changed, as a diff snapshot does.
 */
#include "cli/report.h"
#include "control/forks.h"
#include "memory/layers.h"
#include "options.h"
#include "runner.h"

void fork_warn_of_fallback(const struct runner *runner)
{
	if (options.forkable && !fcvm_forks_can_protect(&runner->supply))
		cli_report("warning: its forks will copy what it has changed, because %s",
			   runner->plan->fork_obstacle.message);
}

static int prepare_copy(struct runner *runner, int dirfd, struct fcvm_error *err)
{
	return saving_prepare(runner, (struct fcvm_save){ dirfd, .wants_diff = true }, err);
}

static int fix_point(void *owner, struct fcvm_error *err)
{
	struct runner *runner = owner;

	runner->has_draft_point = false;
	return fcvm_forks_fix(&runner->supply, runner->save.dirfd,
			      runner->snapshot_client->passed.fds[1], err);
}

int fork_prepare(struct runner *runner, int dirfd, struct fcvm_error *err)
{
	struct plan *plan = runner->plan;

	if (!fcvm_forks_can_protect(&runner->supply) || runner->cannot_protect)
		return prepare_copy(runner, dirfd, err);
	int r = saving_prepare(runner, (struct fcvm_save){ dirfd, true, fix_point, runner }, err);
	if (r < 0)
		return r;
	/* Last, so that the guest has the least time to write before its pause. */
	runner->has_draft_point =
		fcvm_forks_begin(&runner->supply, runner->vmm.process_memory.contents,
				 &plan->fork_obstacle) == 0;
	return runner->has_draft_point ? 0 : prepare_copy(runner, dirfd, err);
}

void fork_abandon(struct runner *runner)
{
	if (runner->has_draft_point)
		fcvm_forks_cancel(&runner->supply);
	runner->has_draft_point = false;
}

/* The server's pages lie on the layers that the family began with. */
static int link_first_layers(struct runner *runner, struct fcvm_error *err)
{
	const struct fcvm_list *layers = &runner->plan->snapshot.layers;

	fcvm_list_extend(&runner->save.layers, layers);
	int r = fcvm_layers_link(layers, layers->count, runner->vmm.dirfd, runner->save.dirfd);

	return r < 0 ? fcvm_fail_code(err, r, "link to its memory") : 0;
}

static int save_machine(struct runner *runner, struct fcvm_error *err)
{
	int r = fcvm_save_perform(&runner->vmm, &runner->save, err);

	if (r == 0 && runner->save.keep_memory)
		return link_first_layers(runner, err);
	if (r != -ENOTSUP || !runner->has_draft_point)
		return r;
	/* The container is still frozen, so a second pause finds it as the first did. */
	runner->cannot_protect = true;
	runner->plan->fork_obstacle = *err;
	fork_abandon(runner);
	return prepare_copy(runner, runner->save.dirfd, err)
		       ?: fcvm_save_perform(&runner->vmm, &runner->save, err);
}

static cJSON *describe_fork(const struct runner *runner)
{
	const char *obstacle = runner->plan->fork_obstacle.message;
	cJSON *fork = cJSON_CreateObject(), *parent = cJSON_CreateObject();
	bool protects = runner->save.keep_memory;

	fcvm_json_set_text(parent, "vm_id", runner->home.id);
	fcvm_json_set_text(parent, "name", runner->home.name);
	fcvm_json_set(fork, "parent", parent);
	fcvm_json_set_text(fork, "method", protects ? FCVM_FORK_BY_PROTECTION : FCVM_FORK_BY_COPY);
	fcvm_json_set_text(fork, "fallback_reason", !protects && *obstacle ? obstacle : NULL);
	return fork;
}

int fork_write(struct runner *runner, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list mount_files = { 0 };

	int r = saving_write_mounts(runner, &mount_files, err) ?: save_machine(runner, err);
	if (r < 0)
		return r;
	FCVM_AUTO_JSON cJSON *record =
		saving_describe(runner, home_config(&runner->home), &mount_files);

	fcvm_json_set(record, "fork", describe_fork(runner));
	return fcvm_record_save(runner->save.dirfd, FCVM_SNAPSHOT_RECORD, record, false, err);
}

/* `rm -f` kills a runner that seems deaf. So all are answered first, and wait for its lock. */
void fork_hand_over(struct runner *runner)
{
	struct fcvm_error err;

	if (!fcvm_forks_can_protect(&runner->supply))
		return;
	fcvm_close(&runner->home.listener);
	clients_announce_end(runner);
	if (fcvm_forks_save_loans(&runner->supply, &err) < 0)
		cli_log("%s", err.message);
}
