#include "save.h"

#include "cli/report.h"
#include "control/forks.h"
#include "core/io.h"
#include "disks.h"
#include "memory/layers.h"
#include "store/contents.h"
#include "store/seal.h"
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

int save_prepare_memory(struct save *save, struct fcvm_save memory, struct fcvm_error *err)
{
	fcvm_list_free(&save->memory.layers);
	save->memory = memory;
	save->memory.dirfd = save->dirfd;

	int r = memory.keep_memory ? 0 : complete_layers(save->machine, err);

	return r ?: fcvm_save_prepare(&save->machine->vmm, &save->memory, err);
}

/*
 * Of users' snapshots, only a clone's is a diff. Other VMs are saved flat, so that their clones
 * need no memory server, and keep no entry of the cache alive.
 */
int save_prepare(struct save *save, struct fcvm_error *err)
{
	bool wants_diff = save_is_for_cache(save->purpose) ||
			  save->machine->plan->origin.kind == ORIGIN_SNAPSHOT;

	return save_prepare_memory(save, (struct fcvm_save){ .wants_diff = wants_diff }, err);
}

int save_write_mounts(struct save *save, struct fcvm_error *err)
{
	struct machine *machine = save->machine;
	const struct volume_save volumes = {
		save->dirfd,
		save_is_for_cache(save->purpose),
		&save->redirected,
		machine->vmm.interrupt_fd,
	};

	return volume_servers_save(&machine->volumes, &machine->plan->mounts.list, &volumes,
				   &save->mount_files, err)
		       ?: disks_save(machine->plan, machine->vmm.dirfd, save->dirfd,
				     &save->mount_files, err);
}

static void describe_lineage(const struct origin *origin, const struct fcvm_list *layers,
			     cJSON *record)
{
	const cJSON *parent = origin->snapshot.record;
	bool is_diff = layers->count > 1;

	fcvm_json_set_text(record, "parent", is_diff ? origin->tag ?: origin->cache_key : NULL);
	fcvm_json_set_text(record, "parent_created_at",
			   is_diff ? fcvm_json_text(parent, "created_at") : NULL);
	fcvm_seal_inherit(parent, FCVM_IMAGE_DISK, record);
	for (size_t i = 0; i + 1 < layers->count; i++)
		fcvm_seal_inherit(parent, layers->items[i], record);
}

int save_write_record(struct save *save, struct fcvm_error *err)
{
	cJSON *record = save->record;

	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_number(record, "pause_us", save->memory.pause_ns / 1000);
	fcvm_json_set_strings(record, "layers", &save->memory.layers);
	fcvm_json_set_strings(record, "mount_files", &save->mount_files);
	describe_lineage(&save->machine->plan->origin, &save->memory.layers, record);
	return fcvm_record_save(save->dirfd, FCVM_SNAPSHOT_RECORD, record, false, err);
}

int save_write(struct save *save, struct fcvm_error *err)
{
	cli_log("saving a snapshot");
	/* A container that has not started has no mounts yet. */
	int r = save->purpose == SAVE_FOR_PRESTART ? 0 : save_write_mounts(save, err);
	if (r == 0)
		r = fcvm_save_perform(&save->machine->vmm, &save->memory, err);
	cli_log("resumed");
	if (r == 0)
		r = save_write_record(save, err);
	return r == 0 && save->entry ? fcvm_snapshot_complete(save->entry, false, err) : r;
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
