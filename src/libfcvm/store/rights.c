#include "store/rights.h"

#include <sys/stat.h>

/* Landlock refuses a move that would gain rights, so no other object can be taken this way. */
void fcvm_store_allow_own_object(const struct fcvm_store *store, const char *area, int object_fd,
				 struct fcvm_view *view)
{
	const uint64_t to_move_out = FCVM_MAY(REFER) | FCVM_MAY(REMOVE_DIR);

	fcvm_view_add(view, object_fd, "", FCVM_MAY_MANAGE);
	fcvm_view_add(view, store->fd, area, to_move_out | FCVM_MAY(READ_DIR));
	fcvm_view_add(view, store->fd, FCVM_STORE_TMP, to_move_out | FCVM_MAY(MAKE_DIR));
}

void fcvm_store_allow_stages(const struct fcvm_store *store, struct fcvm_view *view)
{
	fcvm_view_add(view, store->fd, FCVM_STORE_TMP, FCVM_MAY_MANAGE);
}

uint64_t fcvm_store_capabilities(const struct fcvm_store *store)
{
	struct stat status;

	if (fstatat(store->fd, FCVM_STORE_TMP, &status, 0) == 0 && status.st_uid == geteuid())
		return 0;
	return FCVM_CAP(DAC_OVERRIDE) | FCVM_CAP(FOWNER);
}
