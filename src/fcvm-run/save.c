#include "save.h"

#include "cli/report.h"
#include "control/forks.h"
#include "core/io.h"
#include "disks.h"
#include "memory/layers.h"
#include "store/contents.h"
#include "store/definition.h"
#include "store/seal.h"
#include "suspension.h"
#include "text/format.h"

/* A save is made of the VM's layers and changes, so all that it started with must be a layer. */
static int complete_layers(struct machine *machine, struct fcvm_error *err)
{
	struct fcvm_vmm *vmm = &machine->vmm;
	struct fcvm_layer_name name = fcvm_layer_name(vmm->layers.count);

	if (machine->has_own_layer || !origin_is_live(&machine->plan->origin))
		return 0;
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(vmm->dirfd, name.text);

	int r = fd < 0 ? fcvm_fail_code(err, fd, "write out its memory")
		       : fcvm_forks_write_layer(&machine->memory_client, fd, err);
	if (r == 0)
		fcvm_list_add(&vmm->layers, name.text);
	if (r == 0 && vmm->layers.failed)
		r = fcvm_fail_memory(err);
	if (r < 0)
		unlinkat(vmm->dirfd, name.text, 0);
	machine->has_own_layer = r == 0;
	return r;
}

/* A pre-start entry has not read its further disks, and serves runs with others. */
static size_t count_saved_disks(const struct save *save)
{
	return save->purpose == SAVE_FOR_PRESTART ? 1 : save->machine->disks.count;
}

static int prepare_disks(struct save *save, struct fcvm_error *err)
{
	const struct fcvm_vmm *vmm = &save->machine->vmm;
	int r = 0;

	for (size_t i = 0; i < count_saved_disks(save) && r == 0; i++)
		r = own_disk_prepare_save(&save->machine->disks.items[i],
					  fcvm_vmm_flushes_disks(&vmm->machine), vmm->interrupt_fd,
					  err);
	return r;
}

/* A bare machine goes on writing to its user's files, so those can only be copied. */
static int copy_users_disks(const struct fcvm_vmm *vmm, int dirfd, struct fcvm_error *err)
{
	int r = 0;

	for (unsigned i = 0; i < vmm->machine.disk_count && r == 0 && vmm->machine.is_bare; i++)
		if (!vmm->machine.disks[i].is_read_only && vmm->disk_fds[i] < 0)
			r = fcvm_copy_sparse_at(vmm->dirfd, dirfd, fcvm_disk_name(i).text);
	return r < 0 ? fcvm_fail_code(err, r, "copy the disk") : 0;
}

static int keep_disks(void *owner, struct fcvm_error *err)
{
	struct save *save = owner;
	struct machine *machine = save->machine;
	int r = 0;

	for (size_t i = 0; i < count_saved_disks(save) && r == 0; i++)
		r = own_disk_save(&machine->disks.items[i], save->dirfd, machine->vmm.interrupt_fd,
				  err);
	return r ?: copy_users_disks(&machine->vmm, save->dirfd, err);
}

int save_prepare_memory(struct save *save, struct fcvm_save memory, struct fcvm_error *err)
{
	fcvm_list_free(&save->memory.layers);
	save->memory = memory;
	save->memory.dirfd = save->dirfd;
	save->memory.keep_disks = keep_disks;
	save->memory.owner = save;

	int r = memory.keep_memory ? 0 : complete_layers(save->machine, err);
	if (r == 0)
		r = fcvm_save_prepare(&save->machine->vmm, &save->memory, err);
	return r ?: prepare_disks(save, err);
}

/*
 * Of users' snapshots, only a clone's is a diff. Other VMs are saved flat, so that their clones
 * need no memory server, and keep no entry of the cache alive.
 */
int save_prepare(struct save *save, struct fcvm_error *err)
{
	const struct plan *plan = save->machine->plan;
	bool suspends = save->purpose == SAVE_FOR_SUSPENSION;
	const struct fcvm_save memory = {
		.wants_diff = save_is_for_cache(save->purpose) ||
			      (plan->origin.kind == ORIGIN_SNAPSHOT && !suspends),
		.omits_disks = suspends ||
			       (save->purpose == SAVE_FOR_PRESTART && plan->machine.defers_disks),
		.stays_paused = suspends,
	};

	return save_prepare_memory(save, memory, err);
}

/* A clone of a snapshot of fcvm 0.2 has none. */
static int pass_definition_on(struct save *save, struct fcvm_error *err)
{
	int r = linkat(save->machine->vmm.dirfd, FCVM_DEFINITION, save->dirfd, FCVM_DEFINITION, 0);

	if (r < 0 && errno != ENOENT)
		return fcvm_fail_errno(err, "write the snapshot");
	fcvm_json_set_flag(save->record, "has_definition", r == 0);
	return 0;
}

int save_write_mounts(struct save *save, struct fcvm_error *err)
{
	struct machine *machine = save->machine;
	bool is_for_clones = save->purpose == SAVE_FOR_SNAPSHOT || save->purpose == SAVE_FOR_FORK;
	const struct volume_save volumes = {
		save->dirfd,	   save_is_for_cache(save->purpose), is_for_clones,
		&save->redirected, machine->vmm.interrupt_fd,
	};

	int r = volume_servers_save(&machine->volumes, &machine->plan->mounts.list, &volumes,
				    &save->mount_files, err);
	if (r == 0 && !save->memory.omits_disks)
		r = disks_save(machine->plan, machine->vmm.dirfd, save->dirfd, &save->mount_files,
			       err);
	return r == 0 && is_for_clones ? pass_definition_on(save, err) : r;
}

static void describe_lineage(const struct save *save, cJSON *record)
{
	const struct origin *origin = &save->machine->plan->origin;
	const struct fcvm_list *layers = &save->memory.layers;
	const cJSON *parent = origin->snapshot.record;
	bool is_diff = save->memory.inherited_layers > 0;

	fcvm_json_set_text(record, "parent", is_diff ? origin->tag ?: origin->cache_key : NULL);
	fcvm_json_set_text(record, "parent_created_at",
			   is_diff ? fcvm_json_text(parent, "created_at") : NULL);
	if (disks_share_image(origin->snapshot.fd, save->dirfd))
		fcvm_seal_inherit(parent, FCVM_IMAGE_DISK, record);
	for (size_t i = 0; i < save->memory.inherited_layers; i++)
		fcvm_seal_inherit(parent, layers->items[i], record);
}

int save_write_record(struct save *save, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list disk_layers = { 0 };
	cJSON *record = save->record;

	int r = fcvm_snapshot_find_disk_layers(save->dirfd, &disk_layers);
	if (r < 0)
		return fcvm_fail_code(err, r, "write the snapshot");
	fcvm_json_set_strings(record, "disk_layers", &disk_layers);
	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_number(record, "pause_us", save->memory.pause_ns / 1000);
	fcvm_json_set_strings(record, "layers", &save->memory.layers);
	fcvm_json_set_strings(record, "mount_files", &save->mount_files);
	describe_lineage(save, record);
	return fcvm_record_save(save->dirfd, FCVM_SNAPSHOT_RECORD, record, false, err);
}

int save_write(struct save *save, struct fcvm_error *err)
{
	struct fcvm_vmm *vmm = &save->machine->vmm;
	struct fcvm_error ignored;

	cli_log("saving a snapshot");
	/* A container that has not started has no mounts yet. */
	int r = save->purpose == SAVE_FOR_PRESTART ? 0 : save_write_mounts(save, err);
	if (r == 0)
		r = fcvm_save_perform(vmm, &save->memory, err);
	cli_log("resumed");
	if (r == 0)
		r = save_write_record(save, err);
	if (r == 0 && save->entry)
		r = fcvm_snapshot_complete(save->entry, false, err);
	if (r == 0 && save->purpose == SAVE_FOR_SUSPENSION)
		r = own_disks_flush(&save->machine->disks, true,
				    save->machine->plan->spec->launch.limits.flush_ms,
				    vmm->interrupt_fd, err)
			    ?: suspension_commit(vmm->dirfd, save->dirfd, err);
	if (r < 0 && save->memory.is_paused)
		fcvm_save_resume(vmm, &ignored);
	return r;
}

void save_free(struct save *save)
{
	fcvm_close(&save->dirfd);
	fcvm_close(&save->stage_fd);
	fcvm_close(&save->hold);
	fcvm_list_free(&save->redirected);
	fcvm_list_free(&save->memory.layers);
	fcvm_list_free(&save->mount_files);
	cJSON_Delete(FCVM_TAKE(save->record));
}
