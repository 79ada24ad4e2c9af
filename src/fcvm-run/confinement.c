/* What the runner keeps once it has no more programs to start. */
#include <fcntl.h>

#include "confine/cgroup.h"
#include "confine/confine.h"
#include "disk/batch.h"
#include "runner.h"
#include "store/rights.h"

static void add_store(const struct runner *runner, struct fcvm_view *view)
{
	const struct fcvm_store *store = runner->store;
	const struct plan *plan = runner->plan;

	fcvm_store_allow_own_object(store, FCVM_STORE_VMS, runner->home.dir.fd, view);
	fcvm_store_allow_stages(store, view);
	if (plan->cache.takes_startup)
		fcvm_view_add(view, store->fd, FCVM_STORE_CACHE, FCVM_MAY_MANAGE);
	/* For the output that its workload had written. */
	if (plan->origin == ORIGIN_STARTUP)
		fcvm_view_add(view, plan->snapshot.fd, "", FCVM_MAY_READ);
}

int runner_confine(struct runner *runner, struct fcvm_error *err)
{
	if (runner->is_confined)
		return 0;
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_OTHERS);

	runner->is_confined = true;
	fcvm_rings_open(&runner->rings, 1, FCVM_BATCH_SIZE);
	runner->vmm.rings = &runner->rings;
	add_store(runner, &view);
	drives_allow(&runner->plan->drives, &view);
	fcvm_view_add(&view, AT_FDCWD, "/dev/null", FCVM_MAY_WRITE);
	fcvm_view_add(&view, runner->home.dir.fd, FCVM_CGROUP_LINK "/..", FCVM_MAY(REMOVE_DIR));
	/* Under root, the VMM is another user. */
	return fcvm_confine(&view, &fcvm_filter_runner,
			    FCVM_CAP(KILL) | fcvm_store_capabilities(runner->store), err);
}
