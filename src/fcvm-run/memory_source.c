#include "memory_source.h"

#include <fcntl.h>
#include <stdio.h>

#include "child/program.h"
#include "cli/report.h"
#include "control/forks.h"
#include "memory/layers.h"
#include "store/contents.h"

static int find_server(const struct plan *plan, enum fcvm_delivery delivery,
		       struct fcvm_memory_client *client, struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");
	char option[32];

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-uffd");
	int r = fcvm_vmm_check_delivery(&plan->machine, delivery, err);
	if (r < 0 || origin->trace < 0)
		return r
			       ?: fcvm_memory_client_obtain(plan->store, &origin->snapshot,
							    delivery, program, client, err);
	/* A server of its own, since a shared one is not asked for the pages that others have read.
	 */
	snprintf(option, sizeof(option), "--memory=%s", fcvm_delivery_name(delivery));
	return fcvm_memory_client_start(&origin->snapshot, program, option, origin->trace, client,
					err);
}

/* Where no file can be shared, a fork has its memory as its parent does. */
static int join_family(const struct plan *plan, int dirfd, struct fcvm_memory_client *client,
		       struct fcvm_error *err)
{
	const struct origin *origin = &plan->origin;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");

	if (!program)
		return fcvm_fail_errno(err, "find fcvm-uffd");
	int r = origin_is_live(origin)
			? fcvm_memory_client_connect(origin->snapshot.fd, client, err)
			: fcvm_forks_start_server(&origin->snapshot, program, client, err);
	if (r < 0)
		return r;
	if (!plan->is_forkable && fcvm_forks_share(client, err) == 0)
		return 0;
	return fcvm_forks_use_uffd(client, dirfd, err);
}

static int open_flat(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	if (!fcvm_layers_are_flat(&snapshot->layers))
		return fcvm_snapshot_open_flattened(snapshot, true, err);
	int fd = openat(snapshot->fd, FCVM_FLAT_LAYER, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fcvm_fail_errno(err, "open its memory") : fd;
}

static int open_layers(const struct plan *plan, struct fcvm_memory_client *client, int *ret_file,
		       struct fcvm_error *err)
{
	const struct fcvm_snapshot *snapshot = &plan->origin.snapshot;

	*ret_file = fcvm_snapshot_open_flattened(snapshot, false, err);
	if (*ret_file >= 0 || find_server(plan, FCVM_DELIVERY_SHARED, client, err) == 0)
		return 0;
	cli_log("writing the memory out, for want of a server: %s", err->message);
	fcvm_memory_client_close(client);
	*ret_file = origin_await_all(&plan->origin, -1, err) ?: open_flat(snapshot, err);
	return MIN(*ret_file, 0);
}

int memory_source_open(const struct plan *plan, int dirfd, struct fcvm_memory_client *client,
		       int *ret_file, struct fcvm_error *err)
{
	const struct fcvm_snapshot *snapshot = &plan->origin.snapshot;
	enum fcvm_memory_need need = fcvm_vmm_memory_need(&plan->machine);

	if (need == FCVM_NEEDS_COPY)
		return 0;
	if (plan->is_forkable || origin_is_live(&plan->origin))
		return join_family(plan, dirfd, client, err);
	if (plan->spec->launch.server_pid)
		return fcvm_memory_client_connect(snapshot->fd, client, err)
			       ?: fcvm_vmm_check_delivery(&plan->machine, client->delivery, err);
	if (need == FCVM_NEEDS_UFFD)
		return find_server(plan, FCVM_DELIVERY_UFFD, client, err);
	if (plan->origin.trace >= 0)
		return find_server(plan, FCVM_DELIVERY_SHARED, client, err);
	if (!fcvm_layers_are_flat(&snapshot->layers) ||
	    fcvm_file_is_partial(snapshot->fd, FCVM_FLAT_LAYER))
		return open_layers(plan, client, ret_file, err);
	*ret_file = open_flat(snapshot, err);
	return MIN(*ret_file, 0);
}
