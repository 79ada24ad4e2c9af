#include "fork_point.h"

#include "control/forks.h"
#include "memory/layers.h"

static int prepare_copy(struct save *save, struct fcvm_error *err)
{
	return save_prepare_memory(
		save, (struct fcvm_save){ .wants_diff = true, .is_for_fork = true }, err);
}

static int fix_point(void *owner, struct fcvm_error *err)
{
	struct save *save = owner;

	save->has_draft_point = false;
	return fcvm_forks_fix(&save->machine->memory_client, save->dirfd, save->hold, err);
}

int fork_point_prepare(struct save *save, struct fcvm_error *err)
{
	struct machine *machine = save->machine;

	if (!fcvm_forks_can_protect(&machine->memory_client) || machine->cannot_protect)
		return prepare_copy(save, err);
	int r = save_prepare_memory(
		save, (struct fcvm_save){ .wants_diff = true, .keep_memory = fix_point }, err);
	if (r < 0)
		return r;
	/* Last, so that the guest has the least time to write before its pause. */
	save->has_draft_point =
		fcvm_forks_begin(&machine->memory_client, machine->vmm.process_memory.contents,
				 &machine->fork_obstacle) == 0;
	return save->has_draft_point ? 0 : prepare_copy(save, err);
}

void fork_point_abandon(struct save *save)
{
	if (save->has_draft_point)
		fcvm_forks_cancel(&save->machine->memory_client);
	save->has_draft_point = false;
}

/* The server's pages lie on the layers that the family began with. */
static int link_first_layers(struct save *save, struct fcvm_error *err)
{
	const struct fcvm_list *layers = &save->machine->plan->origin.snapshot.layers;

	fcvm_list_extend(&save->memory.layers, layers);
	save->memory.inherited_layers = layers->count;
	int r = fcvm_layers_link(layers, layers->count, save->machine->vmm.dirfd, save->dirfd);

	return r < 0 ? fcvm_fail_code(err, r, "link to its memory") : 0;
}

static int save_machine(struct save *save, struct fcvm_error *err)
{
	struct machine *machine = save->machine;

	int r = fcvm_save_perform(&machine->vmm, &save->memory, err);
	if (r == 0 && save->memory.keep_memory)
		return link_first_layers(save, err);
	if (r != -ENOTSUP || !save->has_draft_point)
		return r;
	/* The container is still frozen, so a second pause finds it as the first did. */
	machine->cannot_protect = true;
	machine->fork_obstacle = *err;
	fork_point_abandon(save);
	return prepare_copy(save, err) ?: fcvm_save_perform(&machine->vmm, &save->memory, err);
}

int fork_point_write(struct save *save, struct fcvm_error *err)
{
	const char *obstacle = save->machine->fork_obstacle.message;
	cJSON *fork = fcvm_json_get(save->record, "fork");

	int r = save_write_mounts(save, err) ?: save_machine(save, err);
	if (r < 0)
		return r;
	bool protects = save->memory.keep_memory;

	fcvm_json_set_text(fork, "method", protects ? FCVM_FORK_BY_PROTECTION : FCVM_FORK_BY_COPY);
	fcvm_json_set_text(fork, "fallback_reason", !protects && *obstacle ? obstacle : NULL);
	return save_write_record(save, err);
}
