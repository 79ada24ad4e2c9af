#include "confinement.h"

#include "confine/confine.h"
#include "confine/user_namespace.h"
#include "core/fusepipe.h"
#include "export.h"
#include "held_locks.h"
#include "nodes.h"

/* Without CAP_FSETID, the host's kernel itself takes the set-uid bit off a file that is written. */
static uint64_t needed(void)
{
	uint64_t mask = FCVM_CAP(DAC_OVERRIDE) | FCVM_CAP(FOWNER);

	if (export.is_root)
		mask |= FCVM_CAP(CHOWN) | FCVM_CAP(SETGID);
	if (export.allows_setuid)
		mask |= FCVM_CAP(FSETID) | FCVM_CAP(SETFCAP);
	return export.allows_devices ? mask | FCVM_CAP(MKNOD) : mask;
}

static uint64_t rights_in_volume(void)
{
	if (export.is_read_only)
		return FCVM_MAY_READ;
	/* Anyone may make a whiteout, which is a device. */
	return FCVM_MAY_MANAGE | FCVM_MAY_MAKE_DEVICES;
}

int confinement_enter(int workplace, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);

	/* The client's root expects to write the user's read-only files too. It can do without. */
	if (export.own_uid != 0)
		fcvm_unshare_as_user(0);
	fcvm_view_add(&view, nodes_get(FUSE_ROOT_ID)->pin, "", rights_in_volume());
	fcvm_view_add(&view, workplace, "", rights_in_volume());
	fcvm_view_add(&view, held_locks_prepare(), "", FCVM_MAY_READ);
	fcvm_view_add(&view, export.owners_fd, "", FCVM_MAY(MAKE_SYM) | FCVM_MAY(REMOVE_FILE));
	/* These go even where nothing else is wanted, since they decide what a guest can make. */
	return fcvm_capabilities_keep(needed(), false, err)
		       ?: fcvm_confine(&view, &fcvm_filter_volume_server, needed(), err);
}
