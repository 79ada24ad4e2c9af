#include "handles.h"

#include "core/lock.h"
#include "nodes.h"
#include "slots.h"

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct slots by_id;

static int enter(struct handle *handle)
{
	FCVM_LOCK(&table_lock);

	if (by_id.count >= MAX_HANDLES)
		return -ENFILE;
	if (handle->id != 0)
		return handle->id <= MAX_HANDLES && slots_put(&by_id, handle->id, handle)
			       ? 0
			       : -EBADMSG;
	handle->id = slots_add(&by_id, handle);
	return handle->id != 0 ? 0 : -ENOMEM;
}

int handles_add(struct handle *model, const struct file *file)
{
	struct handle *handle = malloc(sizeof(*handle));

	int r = handle ? nodes_hold(model->node, file) : -ENOMEM;
	if (r < 0) {
		fcvm_close(&model->fd);
		free(handle);
		return r;
	}
	*handle = *model;
	/* One user is the table, and the other this function. */
	handle->users = 2;
	r = enter(handle);
	if (r < 0)
		handle->users--;
	model->id = handle->id;
	handles_put(&handle);
	return r;
}

void handles_remove(uint64_t id)
{
	struct handle *handle = NULL;

	FCVM_LOCKED(&table_lock) {
		handle = slots_get(&by_id, id);
		if (handle)
			slots_remove(&by_id, id);
	}
	handles_put(&handle);
}

struct handle *handles_get(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct handle *handle = slots_get(&by_id, id);

	if (handle)
		handle->users++;
	return handle;
}

void handles_put(struct handle **slot)
{
	struct handle *handle = FCVM_TAKE(*slot);
	bool is_last = false;

	if (!handle)
		return;
	FCVM_LOCKED(&table_lock)
		is_last = --handle->users == 0;
	if (is_last) {
		fcvm_close(&handle->fd);
		nodes_release(handle->node);
		old_listing_free(&handle->old_listing);
		free(handle);
	}
}

int handle_check(const struct handle *handle)
{
	if (!handle)
		return -EBADF;
	return handle->fd < 0 ? -ESTALE : 0;
}

bool handles_run(uint64_t node)
{
	FCVM_LOCK(&table_lock);

	for (uint64_t id = slots_highest(&by_id); id > 0; id--) {
		const struct handle *handle = slots_get(&by_id, id);

		if (handle && handle->node == node && (handle->client_flags & OPENED_TO_RUN))
			return true;
	}
	return false;
}

uint64_t handles_highest(void)
{
	FCVM_LOCK(&table_lock);

	return slots_highest(&by_id);
}
