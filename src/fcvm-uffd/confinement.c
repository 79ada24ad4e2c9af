#include "confinement.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "shared.h"
#include "source.h"
#include "store/rights.h"

struct fcvm_rings source_rings;

static int confine(const struct fcvm_view *view, const struct sock_fprog *filter,
		   uint64_t capabilities, struct fcvm_error *err)
{
	fcvm_rings_open(&source_rings, FCVM_MAX_RINGS, FCVM_BATCH_SIZE);
	return fcvm_confine(view, filter, capabilities, err);
}

int confine_server(const struct fcvm_store *store, int home_fd, int snapshot_fd,
		   const char *socket_path, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_OTHERS);
	FCVM_AUTO_FREE char *path = socket_path ? strdup(socket_path) : NULL;
	uint64_t capabilities = FCVM_CAP(KILL);

	if (store->fd >= 0) {
		fcvm_store_allow_own_object(store, FCVM_STORE_SERVERS, home_fd, &view);
		/* To give its working set a name. */
		fcvm_view_add(&view, snapshot_fd, "", FCVM_MAY(MAKE_REG));
		capabilities |= fcvm_store_capabilities(store);
	}
	if (path) {
		fcvm_view_add(&view, AT_FDCWD, dirname(path), FCVM_MAY(REMOVE_FILE));
		/* A jailer's directory is its VMM's. */
		capabilities |= FCVM_CAP(DAC_OVERRIDE);
	}
	return confine(&view, &fcvm_filter_memory_server, capabilities, err);
}

int confine_family(struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	fcvm_view_add(&view, AT_FDCWD, FUSE_DEVICE, FCVM_MAY_WRITE);
	/* For each point's file system. Its filter has no other call that this would help. */
	return confine(&view, &fcvm_filter_family_server, FCVM_CAP(SYS_ADMIN), err);
}
