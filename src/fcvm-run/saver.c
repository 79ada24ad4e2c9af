#include "saver.h"

#include "fork_point.h"

/* A resumed workload's output starts with what it wrote before it was saved. */
#define MAX_STARTUP_OUTPUT FCVM_MIB

void saver_init(struct saver *saver, struct machine *machine, const struct container *container,
		const struct record *record, struct trims *trims, struct membership *membership)
{
	*saver = (struct saver){ machine,
				 container,
				 record,
				 trims,
				 membership,
				 .save = SAVE_INIT,
				 .deadline_ms = FCVM_NEVER };
}

static void enter(struct saver *saver, enum saver_state state)
{
	saver->state = state;
	saver->is_overdue = false;
	saver->deadline_ms = state == SAVER_IDLE ? FCVM_NEVER : fcvm_now_ms() + saver->limit_ms;
}

/* These two run on the worker. */
static int prepare(void *object, int interrupt_fd, struct fcvm_error *err)
{
	struct save *save = object;

	save->machine->vmm.interrupt_fd = interrupt_fd;
	int r = save->purpose == SAVE_FOR_FORK ? fork_point_prepare(save, err)
					       : save_prepare(save, err);

	save->machine->vmm.interrupt_fd = -1;
	return r;
}

static int write_out(void *object, int interrupt_fd, struct fcvm_error *err)
{
	struct save *save = object;

	save->machine->vmm.interrupt_fd = interrupt_fd;
	int r = save->purpose == SAVE_FOR_FORK ? fork_point_write(save, err)
					       : save_write(save, err);

	save->machine->vmm.interrupt_fd = -1;
	return r;
}

static void drop_save(struct saver *saver)
{
	fork_point_abandon(&saver->save);
	save_free(&saver->save);
	saver->owes_result = false;
}

static int check_savable(const struct plan *plan, struct fcvm_error *err)
{
	if (plan->spec->launch.is_pod)
		return fcvm_fail(err, -ENOTSUP,
				 "it is a pod, whose files and network are its engine's");
	int r = fcvm_machine_check_page_size(err);
	if (r == 0)
		r = mount_set_check_snapshot(&plan->mounts, err);
	return r ?: bare_disks_check_snapshot(&plan->bare_disks, err);
}

/* A fork is to be quick, and a snapshot is to hold nothing that was deleted. */
static void begin_trims(struct saver *saver)
{
	enum save_purpose purpose = saver->save.purpose;

	if (purpose == SAVE_FOR_SNAPSHOT)
		trims_begin(saver->trims, TRIM_ALL);
	else if (purpose != SAVE_FOR_PRESTART)
		trims_begin(saver->trims, purpose == SAVE_FOR_FORK ? TRIM_LARGE_TOPS : TRIM_LARGE);
}

static int begin_preparing(struct saver *saver, struct fcvm_error *err)
{
	int r = worker_start(&saver->worker, prepare, &saver->save, err);

	enter(saver, r < 0 ? SAVER_IDLE : SAVER_PREPARING);
	return r;
}

int saver_begin(struct saver *saver, struct save save, struct fcvm_error *err)
{
	const struct plan *plan = saver->machine->plan;
	const struct fcvm_launch_spec *launch = &plan->spec->launch;
	bool is_booting = save.purpose == SAVE_FOR_PRESTART;

	saver->save = save;
	saver->save.machine = saver->machine;
	saver->limit_ms = is_booting ? launch->boot_timeout_ms : launch->limits.freeze_ms;
	saver->save.dirfd = fcvm_stage_reopen(plan->store, save.stage_fd, err);

	int r = MIN(saver->save.dirfd, 0);
	if (r == 0 && !is_booting)
		r = check_savable(plan, err);
	if (r == 0) {
		begin_trims(saver);
		enter(saver, SAVER_TRIMMING);
	}
	if (r == 0 && !trims_are_running(saver->trims))
		r = begin_preparing(saver, err);
	if (r < 0)
		drop_save(saver);
	saver->owes_result = saver->is_wanted = r == 0;
	return r;
}

void saver_abandon(struct saver *saver)
{
	saver->is_wanted = false;
}

/* It shares one deadline with settling. */
static void freeze(struct saver *saver)
{
	struct fcvm_link *link = &saver->machine->agent.link;
	struct fcvm_buffer fields = { 0 };

	saver->syncs_disk = save_needs_synced_disk(saver->save.purpose) &&
			    link->peer_version >= FCVM_LINK_VERSION_WITH_PAUSES;
	fcvm_put_number(&fields, FCVM_FIELD_FLAGS, saver->syncs_disk ? FCVM_FREEZE_SYNCS : 0);
	fcvm_link_send_fields(link, FCVM_FRAME_FREEZE, 0, &fields);
	fcvm_link_hold(link);
	saver->state = SAVER_FREEZING;
}

static void bring_to_rest(struct saver *saver)
{
	const struct volume_servers *volumes = &saver->machine->volumes;

	enter(saver, SAVER_SETTLING);
	if (volumes->first && volumes->are_serving)
		agent_ask(&saver->machine->agent, FCVM_FRAME_SETTLE);
	else
		freeze(saver);
}

void saver_receive(struct saver *saver, const struct fcvm_frame *frame)
{
	if (frame->type == FCVM_FRAME_SETTLED && saver->state == SAVER_SETTLING)
		freeze(saver);
	if (frame->type != FCVM_FRAME_FROZEN || saver->state != SAVER_FREEZING)
		return;
	saver->runs_vms = fcvm_get_number(frame->payload, FCVM_FIELD_RUNS_VMS, 0);
	/* A call that the container has left waiting must not pass for the agent's return. */
	fcvm_vmm_refuse_links(&saver->machine->vmm);
	enter(saver, SAVER_FROZEN);
}

void saver_note_link(struct saver *saver)
{
	if (saver->state != SAVER_THAWING)
		return;
	agent_thaw(&saver->machine->agent);
	enter(saver, SAVER_IDLE);
}

int64_t saver_watch(struct saver *saver, struct fcvm_loop *loop)
{
	worker_watch(&saver->worker, loop);
	return saver->deadline_ms;
}

/* A pre-start entry serves every run of its image and size, so it says nothing of this one. */
static cJSON *describe_shape(const struct machine *machine)
{
	cJSON *config = cJSON_CreateObject();

	fcvm_machine_to_json(&machine->vmm.machine, config);
	fcvm_json_set_text(config, "image", fcvm_json_text(machine->plan->config, "image"));
	fcvm_json_set_text(config, "image_id", machine->plan->origin.image.id);
	return config;
}

static cJSON *describe_fork(const struct record *record)
{
	cJSON *fork = cJSON_CreateObject(), *parent = cJSON_CreateObject();

	fcvm_json_set_text(parent, "vm_id", record->id);
	fcvm_json_set_text(parent, "name", record->name);
	fcvm_json_set(fork, "parent", parent);
	return fork;
}

static cJSON *begin_record(const struct saver *saver)
{
	bool is_prestart = saver->save.purpose == SAVE_FOR_PRESTART;
	cJSON *record = fcvm_record_new(FCVM_SNAPSHOT_FORMAT);

	fcvm_json_set_text(record, "source", is_prestart ? NULL : saver->record->name);
	fcvm_json_set_number(record, "link_version", saver->machine->agent.link.peer_version);
	fcvm_json_set(record, "config",
		      is_prestart ? describe_shape(saver->machine)
				  : cJSON_Duplicate(saver->record->config, true));
	if (saver->save.purpose == SAVE_FOR_FORK)
		fcvm_json_set(record, "fork", describe_fork(saver->record));
	return record;
}

/*
 * A frozen guest's kernel goes on sending. A peer that is saved later must get none of that, or its
 * copy would have heard what this one's has never said.
 */
static int cut_off(struct saver *saver, struct fcvm_error *err)
{
	struct network *network = saver->membership->network;

	if (saver->machine->agent.link.peer_version < FCVM_LINK_VERSION_WITH_PEERS)
		return fcvm_fail(err, -ENOTSUP,
				 "its agent is from a snapshot of fcvm 0.2, and would drop its "
				 "connections; stop and start it");
	membership_set_cut_off(saver->membership, true);
	return network->has_failed ? fcvm_fail(err, -EIO, "%s", network->failure.message) : 0;
}

static int begin_writing(struct saver *saver, struct fcvm_error *err)
{
	const struct session *workload = saver->container->workload;

	if (!saver->is_wanted)
		return fcvm_fail(err, -ECANCELED, "the save is no longer wanted");
	if (workload && workload->has_exited)
		return fcvm_fail(err, -ESRCH, "its workload has ended");
	if (saver->runs_vms)
		return fcvm_fail(err, -EBUSY,
				 "it runs VMs of its own, whose state a snapshot or a fork "
				 "would lose; end those first");
	if (saver->save.purpose == SAVE_FOR_STARTUP) {
		if (saver->container->is_disturbed)
			return fcvm_fail(err, -EBUSY, "it has been sent a signal");
		int copied = fcvm_log_copy(&saver->container->log, saver->save.dirfd,
					   MAX_STARTUP_OUTPUT);
		if (copied < 0)
			return fcvm_fail_code(err, copied, "keep its output");
	}
	int r = saver->save.is_with_peers ? cut_off(saver, err) : 0;
	if (r < 0)
		return r;
	saver->save.record = begin_record(saver);
	return worker_start(&saver->worker, write_out, &saver->save, err);
}

static bool note_silence(struct saver *saver, struct save_result *result)
{
	result->code =
		fcvm_fail(&result->error, -ETIMEDOUT, "its guest does not answer within %g s",
			  (double)saver->limit_ms / 1000);
	result->guest_is_silent = true;
	saver->is_wanted = false;
	return true;
}

/* True if that has ended the save. */
static bool step(struct saver *saver, struct save_result *result)
{
	switch (saver->state) {
	case SAVER_TRIMMING:
		if (!trims_are_running(saver->trims))
			return (result->code = begin_preparing(saver, &result->error)) < 0;
		if (!saver->is_overdue)
			return false;
		enter(saver, SAVER_IDLE);
		return note_silence(saver, result);
	case SAVER_PREPARING:
		if (!saver->worker.is_done)
			return false;
		result->code = worker_join(&saver->worker, &result->error);
		if (result->code < 0)
			enter(saver, SAVER_IDLE);
		else
			bring_to_rest(saver);
		return result->code < 0;
	case SAVER_SETTLING:
	case SAVER_FREEZING:
		return saver->is_overdue && note_silence(saver, result);
	case SAVER_FROZEN:
		result->code = begin_writing(saver, &result->error);
		enter(saver, result->code < 0 ? SAVER_PARKED : SAVER_WRITING);
		return result->code < 0;
	case SAVER_WRITING:
		if (!saver->worker.is_done)
			return false;
		result->code = worker_join(&saver->worker, &result->error);
		enter(saver, SAVER_PARKED);
		return true;
	default:
		return false;
	}
}

bool saver_advance(struct saver *saver, struct save_result *ret_result)
{
	struct save_result result = { saver->save.purpose, saver->save.is_with_peers };

	saver->is_overdue |= fcvm_deadline_expires(&saver->deadline_ms);
	if (!step(saver, &result) || !saver->owes_result)
		return false;
	drop_save(saver);
	*ret_result = result;
	return true;
}

void saver_resume(struct saver *saver)
{
	if (saver->state != SAVER_PARKED)
		return;
	membership_set_cut_off(saver->membership, false);
	enter(saver, SAVER_THAWING);
	agent_reconnect(&saver->machine->agent);
}

void saver_cancel(struct saver *saver)
{
	struct fcvm_error ignored;

	if (saver->worker.is_busy)
		worker_join(&saver->worker, &ignored);
	drop_save(saver);
	enter(saver, SAVER_IDLE);
}

int saver_check_progress(const struct saver *saver, struct fcvm_error *err)
{
	if (!saver->is_overdue)
		return 0;
	if (saver_has_machine(saver))
		return fcvm_fail(err, -ETIMEDOUT,
				 "it is being saved, which has taken over %g s so far",
				 (double)saver->limit_ms / 1000);
	return fcvm_fail(err, -ETIMEDOUT, "its guest does not answer");
}

int saver_check_guest(const struct saver *saver, struct fcvm_error *err)
{
	if (saver->state != SAVER_THAWING || !saver->is_overdue)
		return 0;
	return fcvm_fail(err, -ETIMEDOUT, "the guest did not come back within %g s of being saved",
			 (double)saver->limit_ms / 1000);
}
