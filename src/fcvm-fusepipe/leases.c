#include "leases.h"

#include "core/fusepipe.h"
#include "identity.h"
#include "nodes.h"

double lease_of_names(uint64_t directory)
{
	struct node node;

	return nodes_copy(directory, &node) && node.watch ? LONG_LEASE_S : SHORT_LEASE_S;
}

double lease_attributes(uint64_t id, const struct file *file, struct stat *ret_shown)
{
	struct file now = *file;
	struct node node = { 0 };
	bool is_current = !nodes_watch(id, file) || file_examine(&now) == 0;

	*ret_shown = identity_show(&now);
	nodes_note_attributes(id, &now);
	nodes_copy(id, &node);
	/* A write can take these bits away, and the client would not know. */
	if (ret_shown->st_mode != identity_without_privileges(ret_shown->st_mode))
		return 0;
	/*
	 * Whoever has a file open may write to it through a mapping, which raises no event. And the
	 * client's asking about the root is how the server knows that the volume is in use.
	 */
	return is_current && node.watch && node.opens == 0 && !node.is_anchor && id != FUSE_ROOT_ID
		       ? LONG_LEASE_S
		       : SHORT_LEASE_S;
}
