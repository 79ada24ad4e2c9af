/* What goes into the directory of a snapshot or a fork point. */
#include "cli/report.h"
#include "control/forks.h"
#include "core/clock.h"
#include "core/io.h"
#include "disks.h"
#include "memory/layers.h"
#include "runner.h"
#include "store/image.h"
#include "store/seal.h"
#include "text/format.h"

/* A save is made of the VM's layers and changes, so all that it started with must be a layer. */
static int complete_layers(struct runner *runner, struct fcvm_error *err)
{
	struct fcvm_vmm *vmm = &runner->vmm;
	struct fcvm_layer_name name = fcvm_layer_name(vmm->layers.count);

	if (runner->has_own_layer || !plan_has_live_origin(runner->plan))
		return 0;
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(vmm->dirfd, name.text);

	int r = fd < 0 ? fcvm_fail_code(err, fd, "write out its memory")
		       : fcvm_forks_write_layer(&runner->supply, fd, err);
	if (r == 0)
		fcvm_list_add(&vmm->layers, name.text);
	if (r == 0 && vmm->layers.failed)
		r = fcvm_fail_memory(err);
	if (r < 0)
		unlinkat(vmm->dirfd, name.text, 0);
	runner->has_own_layer = r == 0;
	return r;
}

int saving_prepare(struct runner *runner, struct fcvm_save save, struct fcvm_error *err)
{
	fcvm_list_free(&runner->save.layers);
	runner->save = save;
	return (save.keep_memory ? 0 : complete_layers(runner, err))
		       ?: fcvm_save_prepare(&runner->vmm, &runner->save, err);
}

int saving_write_mounts(struct runner *runner, struct fcvm_list *names, struct fcvm_error *err)
{
	int dirfd = runner->save.dirfd;

	if (runner->plan->machine.is_bare)
		return drives_save(runner->plan, runner->home.dir.fd, dirfd, names, err);
	return volumes_save(runner, dirfd, names, err)
		       ?: disks_save(runner->plan, runner->home.dir.fd, dirfd, names, err);
}

static void describe_lineage(const struct runner *runner, cJSON *record)
{
	const struct plan *plan = runner->plan;
	const cJSON *parent = plan->snapshot.record;
	const struct fcvm_list *layers = &runner->save.layers;
	bool is_diff = layers->count > 1;

	fcvm_json_set_text(record, "parent",
			   is_diff ? plan->tag ?: plan->cache.prestart.digits : NULL);
	fcvm_json_set_text(record, "parent_created_at",
			   is_diff ? fcvm_json_text(parent, "created_at") : NULL);
	fcvm_seal_inherit(parent, FCVM_IMAGE_DISK, record);
	for (size_t i = 0; i + 1 < layers->count; i++)
		fcvm_seal_inherit(parent, layers->items[i], record);
}

cJSON *saving_describe(const struct runner *runner, const cJSON *config,
		       const struct fcvm_list *mount_files)
{
	cJSON *record = fcvm_record_new(FCVM_SNAPSHOT_FORMAT);

	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(record, "source", runner->has_begun ? runner->home.name : NULL);
	fcvm_json_set_number(record, "link_version", runner->link.peer_version);
	fcvm_json_set_number(record, "pause_us", runner->save.pause_ns / 1000);
	fcvm_json_set(record, "config", cJSON_Duplicate(config, true));
	fcvm_json_set_strings(record, "layers", &runner->save.layers);
	fcvm_json_set_strings(record, "mount_files", mount_files);
	describe_lineage(runner, record);
	return record;
}

int saving_write(struct runner *runner, const cJSON *config, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list mount_files = { 0 };

	cli_log("saving a snapshot");
	int r = (runner->has_begun ? saving_write_mounts(runner, &mount_files, err) : 0)
			?: fcvm_save_perform(&runner->vmm, &runner->save, err);

	cli_log("resumed");
	if (r < 0)
		return r;
	FCVM_AUTO_JSON cJSON *record = saving_describe(runner, config, &mount_files);

	return fcvm_record_save(runner->save.dirfd, FCVM_SNAPSHOT_RECORD, record, false, err);
}
