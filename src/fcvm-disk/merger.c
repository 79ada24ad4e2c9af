#include "merger.h"

/* If it fails, merger_make_room() tries again when it must, and says why. */
static void *merge(void *stack)
{
	struct fcvm_error ignored;

	fcvm_stack_merge(stack, &ignored);
	return NULL;
}

void merger_consider(struct merger *merger)
{
	if (merger->has_thread && pthread_tryjoin_np(merger->thread, NULL) != 0)
		return;
	merger->has_thread = fcvm_stack_depth(merger->stack) >= FCVM_MERGE_DEPTH &&
			     pthread_create(&merger->thread, NULL, merge, merger->stack) == 0;
}

static bool has_room(const struct merger *merger)
{
	return fcvm_stack_depth(merger->stack) <= FCVM_MAX_DEPTH_TO_SEAL;
}

int merger_make_room(struct merger *merger, struct fcvm_error *err)
{
	if (!has_room(merger) && merger->has_thread) {
		pthread_join(merger->thread, NULL);
		merger->has_thread = false;
	}
	return has_room(merger) ? 0 : fcvm_stack_merge(merger->stack, err);
}
