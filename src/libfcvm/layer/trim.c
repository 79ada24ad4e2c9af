#include "layer/trim.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/bits.h"
#include "core/lock.h"

int fcvm_trim_begin(struct fcvm_stack *stack)
{
	FCVM_WRITE_LOCK(&stack->lock);

	free(stack->written);
	stack->written = fcvm_bits_new(stack->table.page_count);
	return stack->written ? 0 : -ENOMEM;
}

/* The start of the first region from `offset` on in which a layer has data, or the disk's end. */
static int find_data(const struct fcvm_stack *stack, uint64_t offset, uint64_t *ret_start)
{
	*ret_start = stack->size;
	for (size_t i = 0; i < stack->table.layer_count; i++) {
		off_t start = lseek(stack->table.layers[i].fd, (off_t)offset, SEEK_DATA);

		if (start < 0 && errno != ENXIO)
			return fcvm_errno();
		if (start >= 0 && (uint64_t)start < *ret_start)
			*ret_start = (uint64_t)start - (uint64_t)start % FCVM_REGION_SIZE;
	}
	return 0;
}

int fcvm_trim_next_range(struct fcvm_stack *stack, struct fcvm_extent *range)
{
	FCVM_READ_LOCK(&stack->lock);

	int r = find_data(stack, range->end, &range->start);
	uint64_t next = range->end = range->start;

	while (r == 0 && next == range->end && range->end < stack->size) {
		range->end = MIN(range->end + FCVM_REGION_SIZE, stack->size);
		r = find_data(stack, range->end, &next);
	}
	return r < 0 ? r : range->start < range->end;
}

static bool is_discardable(const struct fcvm_stack *stack, uint64_t page)
{
	return fcvm_table_has_data(&stack->table, page) && !fcvm_bit(stack->written, page);
}

/* The lock is taken for one region at a time, so the guest does not wait for long. */
static int discard_in_region(struct fcvm_stack *stack, uint64_t page, uint64_t end)
{
	FCVM_WRITE_LOCK(&stack->lock);

	int r = fcvm_stack_lay(stack, page, end - page);

	if (!stack->regions[page / FCVM_REGION_PAGES].is_used)
		return r;
	for (uint64_t count; page < end && r == 0; page += count ?: 1) {
		for (count = 0; page + count < end && is_discardable(stack, page + count);)
			count++;
		if (count > 0)
			r = fcvm_punch_hole(stack->table.layers[fcvm_stack_top(stack)].fd,
					    page * FCVM_PAGE_SIZE, count * FCVM_PAGE_SIZE)
				    ?: fcvm_stack_cover(stack, page, count, FCVM_SOURCE_ZERO);
	}
	return r;
}

int fcvm_trim_discard(struct fcvm_stack *stack, struct fcvm_extent range)
{
	uint64_t end = MIN(range.end, stack->size) / FCVM_PAGE_SIZE;
	int r = stack->written ? 0 : -EINVAL;

	for (uint64_t page = howmany(MIN(range.start, stack->size), FCVM_PAGE_SIZE), next;
	     page < end && r == 0; page = next) {
		next = MIN(roundup(page + 1, FCVM_REGION_PAGES), end);
		r = discard_in_region(stack, page, next);
	}
	return r;
}

static bool shows(const struct fcvm_stack *stack, size_t height, uint64_t page)
{
	return fcvm_table_has_data(&stack->table, page) &&
	       stack->table.sources[page].layer == height;
}

/* `data` lies in one region. What hides a page must be on the host's disk before that page goes. */
static int punch_hidden(struct fcvm_stack *stack, size_t height, int fd, struct fcvm_extent data)
{
	FCVM_WRITE_LOCK(&stack->lock);
	uint64_t page = data.start / FCVM_PAGE_SIZE, end = data.end / FCVM_PAGE_SIZE;

	int r = fcvm_stack_lay(stack, page, end - page);

	for (uint64_t count; page < end && r == 0; page += count ?: 1) {
		for (count = 0; page + count < end && !shows(stack, height, page + count);)
			count++;
		if (count > 0)
			r = fcvm_stack_flush_locked(stack)
				    ?: fcvm_punch_hole(fd, page * FCVM_PAGE_SIZE,
						       count * FCVM_PAGE_SIZE);
	}
	return r;
}

/* With one link left, nobody else can make another. */
static int reclaim(struct fcvm_stack *stack, size_t height)
{
	const struct fcvm_stack_files *files = &stack->files;
	struct fcvm_extent data = { 0 };
	struct stat status;
	int r = 0;

	if (fstat(stack->table.layers[height].fd, &status) < 0 || status.st_nlink != 1 ||
	    (status.st_mode & FCVM_PARTIAL_MODE))
		return 0;
	FCVM_AUTO_CLOSE int fd =
		openat(files->dirfd, fcvm_stack_path(files, files->numbers[height]).text,
		       O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return fcvm_errno();
	while (r == 0 && (r = fcvm_next_extent(fd, &data)) > 0 && data.start < stack->size) {
		data.end =
			MIN(MIN(data.end, stack->size), roundup(data.start + 1, FCVM_REGION_SIZE));
		r = punch_hidden(stack, height, fd, data);
	}
	return MIN(r, 0);
}

int fcvm_trim_end(struct fcvm_stack *stack)
{
	FCVM_LOCK(&stack->naming);
	int r = 0;

	for (size_t height = 0; height < fcvm_stack_top(stack) && r == 0; height++)
		r = reclaim(stack, height);
	FCVM_WRITE_LOCK(&stack->lock);

	free(FCVM_TAKE(stack->written));
	fcvm_stack_forget(stack);
	return r;
}
