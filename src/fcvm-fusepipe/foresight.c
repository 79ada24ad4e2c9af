#include "foresight.h"

#include <stdatomic.h>
#include <string.h>

#include "export.h"
#include "nodes.h"
#include "stamps.h"
#include "stream.h"

#define LOOKUPS_BEFORE_LISTING 3

/* A few hundred names. More would cost too much where the guess is wrong. */
#define MAX_DIRECTORY_SIZE (16 * FCVM_KIB)

/* Some directories in which another has earned its listing. Those beside that need not. */
static _Atomic uint64_t walked[64];

void foresight_note_lookup(uint64_t node, const struct file *directory)
{
	struct node_name name = { 0 };

	/* A state with stamps would depend on files that nobody has used. */
	if (!export.is_replayed || stamps_are_kept() ||
	    (size_t)directory->real.st_size > MAX_DIRECTORY_SIZE)
		return;
	bool is_on_walk =
		nodes_name(node, &name) && walked[name.parent % FCVM_COUNT(walked)] == name.parent;

	if (!nodes_count_lookup(node, is_on_walk ? 1 : LOOKUPS_BEFORE_LISTING))
		return;
	walked[name.parent % FCVM_COUNT(walked)] = name.parent;
	FCVM_AUTO_FREE char *path = node == FUSE_ROOT_ID ? strdup(".") : nodes_path(node);

	if (path && strlen(path) < PATH_MAX)
		stream_send(0, FCVM_FUSE_LIST, path, strlen(path) + 1);
}
