#include "layer/merge.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "core/bits.h"
#include "core/io.h"
#include "core/lock.h"

#define COPY_PAGES 256

/* Layers below this size count as equal. */
#define SMALL_LAYER ((int64_t)FCVM_MIB)

static int copy_region(struct fcvm_table *table, size_t region, uint8_t *buffer, int fd)
{
	uint64_t page = region * FCVM_REGION_PAGES, end = page + fcvm_region_pages(table, region);
	struct fcvm_batch batch = { 0 };
	int r = 0;

	for (size_t count; page < end && r == 0; page += count) {
		count = fcvm_table_run(table, page, MIN(COPY_PAGES, end - page));
		if (!fcvm_table_has_data(table, page))
			continue;
		fcvm_table_read(table, &batch, page, count, buffer);
		r = fcvm_batch_flush(&batch)
			    ?: fcvm_write_sparse(fd, buffer, count * FCVM_PAGE_SIZE,
						 page * FCVM_PAGE_SIZE);
	}
	return r;
}

static int write_map(const struct fcvm_table *table, size_t region, int fd)
{
	const struct fcvm_source *sources = table->sources + region * FCVM_REGION_PAGES;
	struct fcvm_map map = { 0 };

	for (size_t i = 0; i < fcvm_region_pages(table, region); i++)
		fcvm_bits_set(map.bits, i, 1, sources[i].kind != FCVM_SOURCE_ABSENT);
	return fcvm_map_write(table, fd, region, &map);
}

/* The result is mapped if the lowest of them is. */
static int write_layers(struct fcvm_stack *part, int fd, struct fcvm_error *err)
{
	FCVM_AUTO_FREE uint8_t *buffer = malloc(COPY_PAGES * FCVM_PAGE_SIZE);
	struct fcvm_table *table = &part->table;
	bool is_mapped = part->files.numbers[0] > 0;
	int r = buffer ? 0 : -ENOMEM;

	if (ftruncate(fd, (off_t)(is_mapped ? fcvm_mapped_length(table) : part->size)) < 0)
		r = fcvm_errno();
	for (size_t region = 0; region < fcvm_region_count(table) && r == 0; region++) {
		r = fcvm_stack_lay(part, region * FCVM_REGION_PAGES, 1);
		if (r < 0 || !part->regions[region].is_used)
			continue;
		r = copy_region(table, region, buffer, fd);
		if (r == 0 && is_mapped)
			r = write_map(table, region, fd);
		fcvm_stack_forget(part);
	}
	return r < 0 ? fcvm_fail_code(err, r, "copy its disk") : 0;
}

int fcvm_stack_flatten(const struct fcvm_stack_files *files, int fd, struct fcvm_error *err)
{
	FCVM_AUTO_STACK struct fcvm_stack stack = { 0 };

	if (files->count > 1 || fcvm_file_is_partial(files->dirfd, files->name))
		return fcvm_stack_open(&stack, files, FCVM_STACK_READ_ONLY, err)
			       ?: write_layers(&stack, fd, err);
	FCVM_AUTO_CLOSE int from = openat(files->dirfd, files->name, O_RDONLY | O_CLOEXEC);
	int r = from < 0 ? fcvm_errno() : fcvm_copy_sparse(from, fd);

	return r < 0 ? fcvm_fail_code(err, r, "copy its disk") : 0;
}

struct draft {
	int dirfd, fd;
	struct fcvm_stack_path path;
};

static struct draft open_draft(const struct fcvm_stack_files *files)
{
	struct draft draft = { files->dirfd };

	snprintf(draft.path.text, sizeof(draft.path.text), "%s" FCVM_STACK_DRAFT, files->name);
	unlinkat(draft.dirfd, draft.path.text, 0);
	draft.fd = fcvm_create_file(draft.dirfd, draft.path.text);
	return draft;
}

static void close_draft(struct draft *draft)
{
	unlinkat(draft->dirfd, draft->path.text, 0);
	fcvm_close(&draft->fd);
}

/*
 * The draft takes the place of the lowest of `merged`, and the others go from below. The upper ones
 * that a crash leaves then only repeat what it has. Returns how many it has replaced.
 */
static int replace_files(const struct fcvm_stack_files *merged, const struct draft *draft,
			 bool is_durable)
{
	int dirfd = merged->dirfd, count = 1;

	if (renameat(dirfd, draft->path.text, dirfd,
		     fcvm_stack_path(merged, merged->numbers[0]).text) < 0)
		return fcvm_errno();
	while ((!is_durable || fsync(dirfd) == 0) && (size_t)count < merged->count &&
	       unlinkat(dirfd, fcvm_stack_path(merged, merged->numbers[count]).text, 0) == 0)
		count++;
	return count;
}

int fcvm_stack_make_plain(const struct fcvm_stack_files *files, bool is_durable,
			  struct fcvm_error *err)
{
	struct stat status;

	if (files->count == 1 && fstatat(files->dirfd, files->name, &status, 0) == 0 &&
	    status.st_nlink == 1 && !(status.st_mode & FCVM_PARTIAL_MODE))
		return 0;
	FCVM_CLEANUP(close_draft) struct draft draft = open_draft(files);

	int r = draft.fd < 0 ? fcvm_fail_code(err, draft.fd, "copy its disk")
			     : fcvm_stack_flatten(files, draft.fd, err);
	if (r < 0)
		return r;
	if ((is_durable && fsync(draft.fd) < 0) ||
	    replace_files(files, &draft, is_durable) != (int)files->count)
		return fcvm_fail_errno(err, "copy its disk");
	return 0;
}

size_t fcvm_stack_depth(struct fcvm_stack *stack)
{
	FCVM_READ_LOCK(&stack->lock);

	return stack->files.count;
}

struct choice {
	struct fcvm_stack_files files;
	size_t height; /* of the first */
	int64_t bytes;
};

/* Unless `is_forced`, it stops above the first layer that is larger than all above it. */
static struct choice choose(struct fcvm_stack *stack, bool is_forced)
{
	FCVM_READ_LOCK(&stack->lock);
	const struct fcvm_stack_files *files = &stack->files;
	struct choice choice = { *files, fcvm_stack_top(stack) };
	int64_t above = 0, bytes = 0;

	for (size_t height = fcvm_stack_top(stack); height-- > 0;) {
		int64_t size = fcvm_allocated_size(
			files->dirfd, fcvm_stack_path(files, files->numbers[height]).text);

		bytes += size;
		if (MAX(size, SMALL_LAYER) <= above) {
			choice.height = height;
			choice.bytes = bytes;
		} else if (above > 0 && !is_forced) {
			break;
		}
		above += MAX(size, SMALL_LAYER);
	}
	choice.files.count = fcvm_stack_top(stack) - choice.height;
	memcpy(choice.files.numbers, files->numbers + choice.height,
	       choice.files.count * sizeof(*files->numbers));
	return choice;
}

/* Takes `*fd`. The caller's own copies of the old files keep their freeing out of the lock. */
static void replace_layers(struct fcvm_stack *stack, size_t height, size_t count, int *fd)
{
	FCVM_WRITE_LOCK(&stack->lock);
	struct fcvm_layer *layers = stack->table.layers;
	unsigned *numbers = stack->files.numbers;
	size_t rest = stack->files.count - height - count;

	for (size_t i = height; i < height + count; i++)
		fcvm_close(&layers[i].fd);
	layers[height] = (struct fcvm_layer){ fcvm_take_fd(fd) };
	memmove(layers + height + 1, layers + height + count, rest * sizeof(*layers));
	memmove(numbers + height + 1, numbers + height + count, rest * sizeof(*numbers));
	stack->files.count = stack->table.layer_count = height + 1 + rest;
	fcvm_stack_forget(stack);
}

static int commit(struct fcvm_stack *stack, const struct choice *choice, struct draft *draft)
{
	bool is_durable = stack->mode > FCVM_STACK_TEMPORARY;

	if (is_durable && fsync(draft->fd) < 0)
		return fcvm_errno();
	FCVM_AUTO_CLOSE int lock = fcvm_stack_lock(draft->dirfd);

	if (lock < 0)
		return lock;
	FCVM_LOCK(&stack->naming);
	int count = replace_files(&choice->files, draft, is_durable);

	if (count > 0)
		replace_layers(stack, choice->height, (size_t)count, &draft->fd);
	return MIN(count, 0);
}

/* A merge must not be what fills the disk, which would cost running VMs. */
static bool has_room(int dirfd, int64_t bytes)
{
	struct statvfs disk;

	return fstatvfs(dirfd, &disk) == 0 && disk.f_bavail * disk.f_frsize / 2 >= (uint64_t)bytes;
}

int fcvm_stack_merge(struct fcvm_stack *stack, struct fcvm_error *err)
{
	struct choice choice = choose(stack, false);
	FCVM_AUTO_STACK struct fcvm_stack part = { 0 };

	if (choice.files.count < 2 && fcvm_stack_depth(stack) > FCVM_MAX_DEPTH_TO_SEAL)
		choice = choose(stack, true);
	if (choice.files.count < 2)
		return 0;
	if (!has_room(choice.files.dirfd, choice.bytes))
		return fcvm_fail_code(err, -ENOSPC, "merge the layers of its disk");
	FCVM_CLEANUP(close_draft) struct draft draft = open_draft(&choice.files);

	if (draft.fd < 0)
		return fcvm_fail_code(err, draft.fd, "merge the layers of its disk");
	int r = fcvm_stack_open_part(&part, &choice.files, stack->size, err)
			?: write_layers(&part, draft.fd, err);
	if (r < 0)
		return r;
	r = commit(stack, &choice, &draft);
	return r < 0 ? fcvm_fail_code(err, r, "merge the layers of its disk") : 0;
}
