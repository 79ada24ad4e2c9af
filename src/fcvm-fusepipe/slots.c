#include "slots.h"

#include <string.h>

static void **items_of(const struct slots *slots)
{
	return (void **)slots->items.data;
}

uint64_t slots_highest(const struct slots *slots)
{
	return slots->items.length / sizeof(void *);
}

void *slots_get(const struct slots *slots, uint64_t id)
{
	return id > 0 && id <= slots_highest(slots) ? items_of(slots)[id - 1] : NULL;
}

bool slots_put(struct slots *slots, uint64_t id, void *item)
{
	const void *none = NULL;

	while (slots_highest(slots) < id && !slots->items.failed) {
		fcvm_buffer_append(&slots->items, (const void *)&none, sizeof(none));
		uint64_t skipped = slots_highest(slots);

		if (skipped < id)
			fcvm_buffer_append(&slots->freed, &skipped, sizeof(skipped));
	}
	if (id == 0 || id > slots_highest(slots) || slots_get(slots, id))
		return false;
	items_of(slots)[id - 1] = item;
	slots->count++;
	return true;
}

uint64_t slots_add(struct slots *slots, void *item)
{
	uint64_t id;

	/* A number that was skipped may have been put to use since. */
	while (slots->freed.length > 0) {
		slots->freed.length -= sizeof(id);
		memcpy(&id, slots->freed.data + slots->freed.length, sizeof(id));
		if (slots_put(slots, id, item))
			return id;
	}
	id = slots_highest(slots) + 1;
	return slots_put(slots, id, item) ? id : 0;
}

void slots_remove(struct slots *slots, uint64_t id)
{
	items_of(slots)[id - 1] = NULL;
	slots->count--;
	fcvm_buffer_append(&slots->freed, &id, sizeof(id));
}
