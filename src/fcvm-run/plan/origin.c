#include "origin.h"

#include <stdio.h>
#include <string.h>

#include "store/server.h"

static int open_tagged(struct origin *origin, const struct fcvm_store *store,
		       const struct fcvm_launch_spec *launch, struct fcvm_error *err)
{
	if (launch->server_pid)
		return fcvm_server_open(store, (pid_t)launch->server_pid, &origin->snapshot,
					&origin->tag, err);
	origin->tag = strdup(launch->snapshot);
	if (!origin->tag)
		return fcvm_fail_memory(err);
	if (launch->snapshot_fd < 0)
		return fcvm_snapshot_open(store, origin->tag, &origin->snapshot, err);
	origin->snapshot.fd = launch->snapshot_fd;
	return fcvm_snapshot_blame(origin->tag, fcvm_snapshot_load(&origin->snapshot, err), err);
}

int origin_open_snapshot(struct origin *origin, const struct fcvm_store *store,
			 const struct fcvm_launch_spec *launch, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int point_fd = launch->point_fd;

	origin->kind = point_fd >= 0 ? ORIGIN_FORK : ORIGIN_SNAPSHOT;
	int r = point_fd >= 0 ? fcvm_snapshot_open_point(point_fd, &origin->snapshot, err)
			      : open_tagged(origin, store, launch, err);
	if (r < 0)
		return r;
	snprintf(origin->title, sizeof(origin->title), "%s %s",
		 origin->tag ? "snapshot" : "the fork of",
		 origin->tag ?: fcvm_json_text(origin->snapshot.record, "source"));
	return 0;
}

void origin_close(struct origin *origin)
{
	fcvm_image_close(&origin->image);
	fcvm_snapshot_close(&origin->snapshot);
	free(FCVM_TAKE(origin->tag));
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
	return fcvm_json_get(origin->snapshot.record, "config");
}

const cJSON *origin_parent(const struct origin *origin)
{
	return fcvm_json_get(fork_of(origin), "parent");
}

bool origin_is_imported(const struct origin *origin)
{
	return fcvm_json_flag(origin->snapshot.record, "imported");
}

const char *origin_name(const struct origin *origin)
{
	static const char *const names[] = { "boot", "prestart", "startup", "snapshot", "fork" };

	return names[origin->has_booted ? ORIGIN_BOOT : origin->kind];
}
