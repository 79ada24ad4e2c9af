#include "confinement.h"

#include <fcntl.h>

#include "confine/cgroup.h"
#include "confine/confine.h"
#include "store/rights.h"

int confinement_enter(const struct plan *plan, int dirfd, bool adds_to_cache,
		      struct fcvm_error *err)
{
	const struct fcvm_store *store = plan->store;
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_OTHERS);

	fcvm_store_allow_own_object(store, FCVM_STORE_VMS, dirfd, &view);
	fcvm_store_allow_stages(store, &view);
	fcvm_view_add(&view, store->fd, FCVM_STORE_EVENTS,
		      FCVM_MAY(READ_DIR) | FCVM_MAY(WRITE_FILE) | FCVM_MAY(MAKE_REG) |
			      FCVM_MAY(REMOVE_FILE));
	if (adds_to_cache)
		fcvm_view_add(&view, store->fd, FCVM_STORE_CACHE, FCVM_MAY_MANAGE);
	/* For the output that its workload had written. */
	if (plan->origin.kind == ORIGIN_STARTUP)
		fcvm_view_add(&view, plan->origin.snapshot.fd, "", FCVM_MAY_READ);
	bare_disks_allow(&plan->bare_disks, &view);
	for (size_t i = 0; i < plan->mounts.list.count; i++)
		if (plan->mounts.list.items[i].is_disk && plan->mounts.sources[i].fd >= 0)
			fcvm_view_add(&view, plan->mounts.sources[i].fd, "",
				      FCVM_MAY(READ_DIR) | FCVM_MAY(REMOVE_FILE));
	fcvm_view_add(&view, AT_FDCWD, "/dev/null", FCVM_MAY_WRITE);
	fcvm_view_add(&view, dirfd, FCVM_CGROUP_LINK "/..", FCVM_MAY(REMOVE_DIR));
	/* Under root, the VMM is another user. */
	return fcvm_confine(&view, &fcvm_filter_runner,
			    FCVM_CAP(KILL) | fcvm_store_capabilities(store), err);
}
