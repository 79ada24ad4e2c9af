#include "store/usage.h"

#include <string.h>

#include "disk/walk.h"

#define FIRST_CAPACITY 256

/* A directory, or a file with several links. No other can be met twice. */
struct inode {
	dev_t device;
	ino_t number;
	int64_t bytes;
	nlink_t links; /* 0 in a free slot */
	nlink_t links_met, links_going;
	size_t first_object, last_object;
};

struct census {
	struct inode *slots;
	size_t capacity, count; /* the first is a power of two */

	size_t object; /* the one that is being walked */
	bool object_goes;
	struct fcvm_usage *usages;
};

static void free_census(struct census *census)
{
	free(census->slots);
}

/* The inode's slot, or the free one that it would take. */
static struct inode *find_slot(struct inode *slots, size_t capacity, dev_t device, ino_t number)
{
	size_t at = (size_t)(((uint64_t)number + device) * UINT64_C(0x9e3779b97f4a7c15) >> 32);

	for (;; at++) {
		struct inode *slot = &slots[at & (capacity - 1)];

		if (slot->links == 0 || (slot->number == number && slot->device == device))
			return slot;
	}
}

static int make_room(struct census *census)
{
	if (census->count < census->capacity / 2)
		return 0;
	size_t capacity = 2 * census->capacity ?: FIRST_CAPACITY;
	struct inode *slots = calloc(capacity, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (size_t i = 0; i < census->capacity; i++) {
		const struct inode *inode = &census->slots[i];

		if (inode->links > 0)
			*find_slot(slots, capacity, inode->device, inode->number) = *inode;
	}
	free(census->slots);
	census->slots = slots;
	census->capacity = capacity;
	return 0;
}

/* For an inode of which all links have been met that will be. */
static void settle(const struct inode *inode, struct fcvm_usage *usages)
{
	struct fcvm_usage *usage = &usages[inode->first_object];

	usage->charged += inode->bytes;
	if (inode->links_met < inode->links)
		return;
	if (inode->first_object == inode->last_object)
		usage->own += inode->bytes;
	if (inode->links_going == inode->links_met)
		usage->reclaimable += inode->bytes;
}

static int count_file(const struct stat *status, void *context)
{
	struct census *census = context;
	bool is_directory = S_ISDIR(status->st_mode);
	struct inode met = {
		status->st_dev,
		status->st_ino,
		status->st_blocks * 512,
		.links = is_directory ? 1 : MAX(status->st_nlink, 1),
		.first_object = census->object,
	};
	struct inode *inode = &met;

	if (is_directory || met.links > 1) {
		if (make_room(census) < 0)
			return -ENOMEM;
		inode = find_slot(census->slots, census->capacity, met.device, met.number);
		if (inode->links > 0 && is_directory)
			return 0;
		if (inode->links == 0) {
			*inode = met;
			census->count++;
		}
	}
	if (inode->links_met == 0 || inode->last_object != census->object)
		census->usages[census->object].size += inode->bytes;
	inode->last_object = census->object;
	inode->links_met++;
	inode->links_going += census->object_goes;
	if (inode == &met)
		settle(inode, census->usages);
	return 1;
}

int fcvm_usage_measure(const struct fcvm_store *store, const struct fcvm_object *objects,
		       size_t count, struct fcvm_usage *usages, struct fcvm_error *err)
{
	FCVM_CLEANUP(free_census) struct census census = { .usages = usages };

	memset(usages, 0, count * sizeof(*usages));
	for (size_t i = 0; i < count; i++) {
		struct fcvm_object_path path = fcvm_object_path(&objects[i]);
		struct fcvm_walk walk = { count_file, &census };

		census.object = i;
		census.object_goes = objects[i].fate == FCVM_FATE_GOES;
		int r = fcvm_walk_tree(store->fd, path.text, &walk);
		if (r < 0)
			return fcvm_fail_code(err, r, "measure %s/%s", store->path, path.text);
		usages[i].missed_directories = walk.missed;
	}
	for (size_t i = 0; i < census.capacity; i++)
		if (census.slots[i].links > 0)
			settle(&census.slots[i], usages);
	return 0;
}
