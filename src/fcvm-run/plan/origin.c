#include "origin.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "core/io.h"
#include "store/arrival.h"
#include "store/definition.h"
#include "store/server.h"

static int open_trace(struct origin *origin, const struct fcvm_spec *spec, struct fcvm_error *err)
{
	if (spec->launch.is_cold || spec->launch.server_pid || spec->machine.is_forkable)
		return fcvm_fail(err, -EINVAL,
				 "--record-working-set rules out --cold, --forkable and --pid");
	int r = fcvm_arrival_finish(&origin->snapshot, err);
	if (r < 0)
		return r;
	unlinkat(origin->snapshot.fd, FCVM_SNAPSHOT_READS, 0);
	origin->trace = openat(origin->snapshot.fd, FCVM_SNAPSHOT_READS,
			       O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	return origin->trace < 0 ? fcvm_fail_errno(err, "record its working set") : 0;
}

/* Only a plain clone can start on a snapshot that is still arriving. */
static int open_supply(struct origin *origin, const struct fcvm_spec *spec, struct fcvm_error *err)
{
	if (spec->launch.records_working_set)
		return open_trace(origin, spec, err);
	if (spec->launch.is_cold || spec->machine.is_forkable)
		return fcvm_arrival_finish(origin_cloned(origin), err);
	return fcvm_arrival_connect(&origin->snapshot, &origin->fetcher, err)
		       ?: fcvm_arrival_await_start(&origin->snapshot, origin->fetcher, err);
}

bool origin_is_arriving(const struct origin *origin)
{
	return origin->fetcher >= 0 && fcvm_snapshot_is_partial(&origin->snapshot);
}

int origin_await_all(const struct origin *origin, int interrupt_fd, struct fcvm_error *err)
{
	return fcvm_arrival_await_all(&origin->snapshot, origin->fetcher, interrupt_fd, err);
}

static int open_tagged(struct origin *origin, const struct fcvm_store *store,
		       const struct fcvm_launch_spec *launch, struct fcvm_error *err)
{
	struct fcvm_snapshot *snapshot =
		launch->is_cold ? &origin->cold_snapshot : &origin->snapshot;

	if (launch->server_pid)
		return fcvm_server_open(store, (pid_t)launch->server_pid, snapshot, &origin->tag,
					err);
	origin->tag = strdup(launch->snapshot);
	if (!origin->tag)
		return fcvm_fail_memory(err);
	snapshot->fd = launch->snapshot_fd >= 0 ? launch->snapshot_fd
						: fcvm_snapshot_find(store, origin->tag, err);
	if (snapshot->fd < 0)
		return snapshot->fd;
	int r = launch->is_cold ? fcvm_snapshot_load_disks(snapshot, err)
				: fcvm_snapshot_load(snapshot, err);

	return fcvm_snapshot_blame(origin->tag, r, err);
}

static int open_cloned(struct origin *origin, const struct fcvm_store *store,
		       const struct fcvm_launch_spec *launch, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int point_fd = launch->point_fd;

	if (!launch->is_cold)
		origin->kind = point_fd >= 0 ? ORIGIN_FORK : ORIGIN_SNAPSHOT;
	int r = point_fd >= 0 ? fcvm_snapshot_open_point(point_fd, &origin->snapshot, err)
			      : open_tagged(origin, store, launch, err);
	if (r < 0)
		return r;
	origin->has_disk = true;
	snprintf(origin->title, sizeof(origin->title), "%s %s",
		 origin->tag ? "snapshot" : "the fork of",
		 origin->tag ?: fcvm_json_text(origin->snapshot.record, "source"));
	return 0;
}

static int open_vm(struct origin *origin, const struct fcvm_store *store,
		   const struct fcvm_launch_spec *launch, struct fcvm_error *err)
{
	struct fcvm_vmdir *vm = &origin->vm;

	vm->fd = launch->vm_fd;
	int r = fcvm_vmdir_adopt(vm, err) ?: fcvm_arrival_finish_for_vm(store, vm, err);
	if (r < 0)
		return r;
	origin->is_restart = true;
	origin->has_disk = fcvm_vmdir_has_disk(vm->fd);
	snprintf(origin->title, sizeof(origin->title), "VM %s", vm->name);
	if (fcvm_vm_record_status(vm->record) != FCVM_VM_SUSPENDED || launch->is_cold)
		return 0;
	if (launch->files)
		return fcvm_fail(err, -EBUSY, "VM %s is suspended", vm->name);
	origin->kind = ORIGIN_SUSPENDED;
	origin->snapshot.fd = fcvm_open_dir(vm->fd, FCVM_VM_SUSPENDED_STATE);
	r = origin->snapshot.fd < 0 ? fcvm_fail_code(err, origin->snapshot.fd, "open its memory")
				    : fcvm_snapshot_load(&origin->snapshot, err);
	if (r == -EBADMSG)
		fcvm_error_set(err, "%s; `fcvm start --cold` boots from its disk", err->message);
	return origin_blame(origin, r, err);
}

static int open_definition(struct origin *origin, const struct fcvm_store *store,
			   struct fcvm_error *err)
{
	struct fcvm_error warning;

	int r = fcvm_definition_open(store, origin_source_fd(origin), origin_config(origin),
				     &origin->image, &warning, err);
	if (r == 0 && warning.message[0])
		cli_report("warning: %s: %s", origin->title, warning.message);
	return origin_blame(origin, r, err);
}

int origin_open(struct origin *origin, const struct fcvm_store *store, const struct fcvm_spec *spec,
		struct fcvm_error *err)
{
	if (spec->machine.is_bare)
		return 0;
	if (spec->container.image)
		return fcvm_image_open(store, spec->container.image, &origin->image, err);
	int r = spec->launch.vm_fd >= 0 ? open_vm(origin, store, &spec->launch, err)
					: open_cloned(origin, store, &spec->launch, err);

	if (r == 0 && origin->tag)
		r = origin_blame(origin, open_supply(origin, spec, err), err);
	return r < 0 || origin_resumes_source(origin) ? r : open_definition(origin, store, err);
}

void origin_release(struct origin *origin)
{
	fcvm_snapshot_close(&origin->snapshot);
	fcvm_snapshot_close(&origin->cold_snapshot);
	fcvm_vmdir_close(&origin->vm);
	fcvm_close(&origin->fetcher);
	fcvm_close(&origin->trace);
}

void origin_close(struct origin *origin)
{
	origin_release(origin);
	fcvm_image_close(&origin->image);
	free(FCVM_TAKE(origin->tag));
}

const struct fcvm_snapshot *origin_cloned(const struct origin *origin)
{
	return origin_resumes_source(origin) ? &origin->snapshot : &origin->cold_snapshot;
}

int origin_source_fd(const struct origin *origin)
{
	return origin->is_restart ? origin->vm.fd : origin_cloned(origin)->fd;
}

static const cJSON *fork_of(const struct origin *origin)
{
	return origin->kind == ORIGIN_FORK ? fcvm_json_get(origin->snapshot.record, "fork") : NULL;
}

bool origin_is_live(const struct origin *origin)
{
	return strcmp(fcvm_json_text(fork_of(origin), "method"), FCVM_FORK_BY_PROTECTION) == 0;
}

const cJSON *origin_config(const struct origin *origin)
{
	bool is_stopped = origin->is_restart && !origin_resumes_source(origin);

	return fcvm_json_get(is_stopped ? origin->vm.record : origin_cloned(origin)->record,
			     "config");
}

const cJSON *origin_parent(const struct origin *origin)
{
	return fcvm_json_get(fork_of(origin), "parent");
}

bool origin_is_imported(const struct origin *origin)
{
	return fcvm_json_flag(origin_cloned(origin)->record, "imported");
}

const char *origin_name(const struct origin *origin)
{
	static const char *const names[] = {
		"boot", "prestart", "startup", "snapshot", "fork", "suspended",
	};

	return names[origin->has_booted ? ORIGIN_BOOT : origin->kind];
}

int origin_blame(const struct origin *origin, int result, struct fcvm_error *err)
{
	if (result < 0 && origin_has_source(origin))
		fcvm_error_prefix(err, "%s", origin->title);
	if (result < 0 && origin->kind == ORIGIN_SUSPENDED && !strchr(err->message, ';')) {
		const struct fcvm_error cause = *err;

		fcvm_error_set(err, "%s; `fcvm start --cold` would boot it from its disk",
			       cause.message);
	}
	return result;
}
