#include "vmm/changes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/io.h"
#include "layer/pack.h"

#define DRAFT "changes.new"

/*
 * A pack is merged into the next unless it is over this many times as large. So the stack takes
 * under twice the room of its lowest pack, and a page is copied again only a few times.
 */
#define GROWTH 2

static struct fcvm_layer_name pack_name(size_t index)
{
	struct fcvm_layer_name name;

	snprintf(name.text, sizeof(name.text), "changes.%zu", index);
	return name;
}

static int written(int result, struct fcvm_error *err)
{
	return result < 0 ? fcvm_fail_code(err, result, "write the snapshot") : 0;
}

int fcvm_changes_open(struct fcvm_changes *changes, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("changes", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, (off_t)changes->memory_size) < 0)
		return fcvm_fail_errno(err, "make a memory file");
	changes->new_fd = fcvm_take_fd(&fd);
	return 0;
}

static void remove_packs_from(struct fcvm_changes *changes, size_t lowest)
{
	while (changes->count > lowest)
		unlinkat(changes->dirfd, pack_name(--changes->count).text, 0);
}

void fcvm_changes_close(struct fcvm_changes *changes)
{
	remove_packs_from(changes, 0);
	fcvm_close(&changes->new_fd);
}

/* The VM's layers from `lowest_layer` up, then its packs from `lowest_pack` up. */
static int open_stack(const struct fcvm_changes *changes, size_t lowest_layer, size_t lowest_pack,
		      struct fcvm_table *memory, struct fcvm_error *err)
{
	int r = fcvm_table_init(memory, changes->memory_size, err)
			?: fcvm_layers_add(memory, changes->dirfd, changes->layers, lowest_layer,
					   err);

	memory->rings = changes->rings;
	for (size_t i = lowest_pack; i < changes->count && r == 0; i++)
		r = fcvm_table_add_pack(memory, changes->dirfd, pack_name(i).text, err);
	return r;
}

static int add_new(const struct fcvm_changes *changes, struct fcvm_table *memory,
		   struct fcvm_error *err)
{
	return fcvm_table_add_flat(memory, AT_FDCWD, fcvm_fd_path(changes->new_fd).text, err);
}

int fcvm_changes_read(const struct fcvm_changes *changes, unsigned parts, struct fcvm_table *memory,
		      struct fcvm_error *err)
{
	int r = open_stack(changes, parts & FCVM_CHANGES_BASE ? 0 : changes->layers->count,
			   parts & FCVM_CHANGES_KEPT ? 0 : changes->count, memory, err);

	return r == 0 && parts & FCVM_CHANGES_NEW ? add_new(changes, memory, err) : r;
}

/*
 * New changes are known by the holes around them. Where memory files are made of huge pages those
 * are too few, so the old contents go in first, and whatever is taken for a change is right.
 */
int fcvm_changes_prepare(const struct fcvm_changes *changes, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	struct fcvm_extent data = { 0 };

	/* After a save that failed, it still holds what the VMM has given up. */
	if (fcvm_next_extent(changes->new_fd, &data) > 0 || fcvm_memory_files_have_exact_holes())
		return 0;
	int r = open_stack(changes, 0, 0, &memory, err)
			?: written(fcvm_table_write_flat(&memory, changes->new_fd), err);
	if (r < 0)
		fcvm_punch_hole(changes->new_fd, 0, changes->memory_size);
	return r;
}

static size_t base_height(const struct fcvm_changes *changes)
{
	return changes->has_upper_layers ? 1 : changes->layers->count;
}

/* The lowest pack that is to be merged with the new changes, or the count if none is. */
static size_t choose_lowest(const struct fcvm_changes *changes, size_t most_packs)
{
	uint64_t size = (uint64_t)fcvm_allocated_size(AT_FDCWD, fcvm_fd_path(changes->new_fd).text);
	size_t lowest = changes->count;

	while (lowest >= most_packs || (lowest > 0 && changes->sizes[lowest - 1] <= GROWTH * size))
		size += changes->sizes[--lowest];
	return lowest;
}

/* In one step, and forks keep the pack that it replaces. */
static int replace_pack(struct fcvm_changes *changes, size_t index, struct fcvm_table *memory)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(changes->dirfd, DRAFT);

	int r = fd < 0 ? fd : fcvm_table_write_pack(memory, fd, false);
	if (r == 0 && renameat(changes->dirfd, DRAFT, changes->dirfd, pack_name(index).text) < 0)
		r = fcvm_errno();
	if (r < 0) {
		unlinkat(changes->dirfd, DRAFT, 0);
		return r;
	}
	remove_packs_from(changes, index + 1);
	changes->count = index + 1;
	changes->sizes[index] = (uint64_t)lseek(fd, 0, SEEK_END);
	return 0;
}

int fcvm_changes_keep(struct fcvm_changes *changes, size_t most_packs, size_t most_below,
		      struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	bool takes_layers = base_height(changes) > most_below;
	size_t lowest = takes_layers ? 0 : choose_lowest(changes, most_packs);

	int r = open_stack(changes, takes_layers ? 1 : changes->layers->count, lowest, &memory,
			   err);
	if (r == 0)
		r = add_new(changes, &memory, err)
			    ?: written(replace_pack(changes, lowest, &memory), err);
	if (r < 0)
		return r;
	changes->has_upper_layers |= takes_layers;
	return written(fcvm_punch_hole(changes->new_fd, 0, changes->memory_size), err);
}

int fcvm_changes_link(const struct fcvm_changes *changes, int dirfd, struct fcvm_list *names,
		      struct fcvm_error *err)
{
	size_t height = base_height(changes);
	int r = fcvm_layers_link(changes->layers, height, changes->dirfd, dirfd);

	for (size_t i = 0; i < height; i++)
		fcvm_list_add(names, changes->layers->items[i]);
	for (size_t i = 0; i < changes->count && r == 0; i++) {
		struct fcvm_layer_name name = fcvm_layer_name(height + i);

		fcvm_list_add(names, name.text);
		if (linkat(changes->dirfd, pack_name(i).text, dirfd, name.text, 0) < 0)
			r = fcvm_errno();
	}
	return written(r == 0 && names->failed ? -ENOMEM : r, err) ?: (int)height;
}
