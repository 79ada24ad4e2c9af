#include "layer/stack.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/bits.h"
#include "core/io.h"
#include "core/lock.h"
#include "core/zeros.h"

static int top_fd(const struct fcvm_stack *stack)
{
	return stack->table.layers[fcvm_stack_top(stack)].fd;
}

static bool top_is_mapped(const struct fcvm_stack *stack)
{
	return stack->files.numbers[fcvm_stack_top(stack)] > 0;
}

static size_t size_of_maps(const struct fcvm_stack *stack)
{
	return fcvm_region_count(&stack->table) * sizeof(*stack->maps);
}

static int init(struct fcvm_stack *stack, const struct fcvm_stack_files *files, uint64_t size,
		struct fcvm_error *err)
{
	*stack = (struct fcvm_stack){
		.files = *files,
		.table.supply = files->supply,
		.size = size,
		.naming = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.flushing = PTHREAD_MUTEX_INITIALIZER,
		.laying = PTHREAD_MUTEX_INITIALIZER,
	};
	if (size == 0 || size % FCVM_PAGE_SIZE || size > FCVM_MAX_DISK_SIZE)
		return fcvm_fail(err, -ENOTSUP, "%s is not whole pages of 4 KiB, up to 8 TiB",
				 files->name);
	int r = fcvm_table_init(&stack->table, size, err);
	if (r < 0)
		return r;
	stack->regions = calloc(fcvm_region_count(&stack->table), sizeof(*stack->regions));
	stack->maps = fcvm_zeros_new(size_of_maps(stack));
	return stack->regions && stack->maps ? 0 : fcvm_fail_memory(err);
}

/* A crash can leave a new top with no length. Nothing in it had been flushed then. */
static int open_layer(struct fcvm_stack *stack, unsigned number, bool is_top,
		      struct fcvm_error *err)
{
	struct fcvm_stack_path path = fcvm_stack_path(&stack->files, number);
	uint64_t length = number ? fcvm_mapped_length(&stack->table) : stack->size;
	struct stat status;

	int height = fcvm_table_open_layer(&stack->table, stack->files.dirfd, path.text, err);
	if (height < 0)
		return height;
	if (fstat(stack->table.layers[height].fd, &status) < 0)
		return fcvm_fail_errno(err, "open %s", path.text);
	if ((uint64_t)status.st_size == length)
		return 0;
	if (!is_top || number == 0 || status.st_size > 0)
		return fcvm_fail(err, -EBADMSG, "its file %s is damaged", path.text);
	fcvm_close(&stack->table.layers[--stack->table.layer_count].fd);
	stack->files.count--;
	if (stack->mode != FCVM_STACK_READ_ONLY && unlinkat(stack->files.dirfd, path.text, 0) < 0)
		return fcvm_fail_errno(err, "remove %s", path.text);
	return 0;
}

static int open_layers(struct fcvm_stack *stack, struct fcvm_error *err)
{
	const struct fcvm_stack_files files = stack->files;
	int r = 0;

	for (size_t i = 0; i < files.count && r == 0; i++)
		r = open_layer(stack, files.numbers[i], i > 0 && i + 1 == files.count, err);
	return r;
}

static int add_top(struct fcvm_stack *stack, struct fcvm_error *err)
{
	struct fcvm_stack_files *files = &stack->files;
	unsigned number = files->numbers[files->count - 1] + 1;
	struct fcvm_stack_path path = fcvm_stack_path(files, number);

	if (files->count == FCVM_MAX_LAYERS)
		return fcvm_fail(err, -E2BIG, "the disk %s has too many layers", files->name);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(files->dirfd, path.text);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "make a layer of its disk");
	if (ftruncate(fd, (off_t)fcvm_mapped_length(&stack->table)) < 0) {
		int r = fcvm_fail_errno(err, "make a layer of its disk");

		unlinkat(files->dirfd, path.text, 0);
		return r;
	}
	stack->table.layers[stack->table.layer_count++] = (struct fcvm_layer){ fcvm_take_fd(&fd) };
	files->numbers[files->count++] = number;
	fcvm_zeros_reset(stack->maps, size_of_maps(stack));
	stack->top_is_empty = stack->has_unsynced_files = true;
	return 0;
}

static int open_top(struct fcvm_stack *stack, struct fcvm_error *err)
{
	const struct fcvm_stack_files *files = &stack->files;
	struct fcvm_stack_path path = fcvm_stack_path(files, files->numbers[files->count - 1]);
	int *fd = &stack->table.layers[fcvm_stack_top(stack)].fd;
	struct stat status;

	if ((fstat(*fd, &status) == 0 && status.st_nlink > 1) || fcvm_file_is_partial(*fd, ""))
		return add_top(stack, err);
	fcvm_close(fd);
	*fd = openat(files->dirfd, path.text, O_RDWR | O_CLOEXEC);
	int has_data = *fd < 0 ? fcvm_errno() : fcvm_next_extent(*fd, &(struct fcvm_extent){ 0 });

	stack->top_is_empty = has_data == 0 && top_is_mapped(stack);
	stack->has_unsynced_files = true;
	return has_data < 0 ? fcvm_fail_code(err, has_data, "open %s", path.text) : 0;
}

int fcvm_stack_open(struct fcvm_stack *stack, const struct fcvm_stack_files *files,
		    enum fcvm_stack_mode mode, struct fcvm_error *err)
{
	struct stat lowest;

	if (fstatat(files->dirfd, files->name, &lowest, 0) < 0)
		return fcvm_fail_errno(err, "open %s", files->name);
	int r = init(stack, files, (uint64_t)lowest.st_size, err);

	stack->mode = mode;
	if (r == 0)
		r = open_layers(stack, err);
	return r < 0 || mode == FCVM_STACK_READ_ONLY ? r : open_top(stack, err);
}

int fcvm_stack_open_part(struct fcvm_stack *stack, const struct fcvm_stack_files *files,
			 uint64_t size, struct fcvm_error *err)
{
	return init(stack, files, size, err) ?: open_layers(stack, err);
}

void fcvm_stack_close(struct fcvm_stack *stack)
{
	fcvm_zeros_free(FCVM_TAKE(stack->maps), size_of_maps(stack));
	fcvm_table_close(&stack->table);
	free(FCVM_TAKE(stack->regions));
	free(FCVM_TAKE(stack->written));
}

static int lay_layer(struct fcvm_stack *stack, size_t height, size_t region)
{
	struct fcvm_table *table = &stack->table;
	bool is_top = height == fcvm_stack_top(stack);
	struct fcvm_map map;

	if (stack->files.numbers[height] == 0)
		return fcvm_table_lay_flat(table, (int)height, region * FCVM_REGION_PAGES,
					   fcvm_region_pages(table, region));
	if (is_top && stack->regions[region].is_dirty)
		return fcvm_table_lay_mapped(table, (int)height, region, &stack->maps[region]);
	int r = fcvm_map_read(table, (int)height, region, &map)
			?: fcvm_table_lay_mapped(table, (int)height, region, &map);

	if (r > 0 && is_top)
		stack->maps[region] = map;
	return r;
}

int fcvm_stack_lay(struct fcvm_stack *stack, uint64_t page, uint64_t count)
{
	FCVM_LOCK(&stack->laying);

	for (size_t i = page / FCVM_REGION_PAGES; i < howmany(page + count, FCVM_REGION_PAGES);
	     i++) {
		struct fcvm_region *region = &stack->regions[i];

		for (size_t height = 0; !region->is_laid && height < stack->table.layer_count;
		     height++) {
			int r = lay_layer(stack, height, i);
			if (r < 0)
				return r;
			region->is_used |= r > 0;
		}
		region->is_laid = true;
	}
	return 0;
}

void fcvm_stack_forget(struct fcvm_stack *stack)
{
	fcvm_table_forget(&stack->table);
	for (size_t i = 0; i < fcvm_region_count(&stack->table); i++)
		stack->regions[i].is_laid = false;
}

/* The pages that a range of bytes touches. */
struct span {
	uint64_t page;
	size_t count;
};

static int lay_span(struct fcvm_stack *stack, size_t size, uint64_t offset, struct span *ret_span)
{
	if (offset > stack->size || size > stack->size - offset)
		return -EINVAL;
	ret_span->page = offset / FCVM_PAGE_SIZE;
	ret_span->count = size ? howmany(offset + size, FCVM_PAGE_SIZE) - ret_span->page : 0;
	return fcvm_stack_lay(stack, ret_span->page, ret_span->count);
}

static int read_span(struct fcvm_stack *stack, struct span span, uint8_t *out)
{
	struct fcvm_batch batch = { 0 };

	fcvm_table_read(&stack->table, &batch, span.page, span.count, out);
	return fcvm_batch_flush(&batch);
}

int fcvm_stack_read(struct fcvm_stack *stack, uint8_t *out, size_t size, uint64_t offset)
{
	FCVM_READ_LOCK(&stack->lock);
	struct span span;

	int r = lay_span(stack, size, offset, &span);
	if (r < 0 || size == span.count * FCVM_PAGE_SIZE)
		return r ?: read_span(stack, span, out);
	FCVM_AUTO_FREE uint8_t *pages = malloc(span.count * FCVM_PAGE_SIZE);

	r = pages ? read_span(stack, span, pages) : -ENOMEM;
	if (r == 0)
		memcpy(out, pages + offset % FCVM_PAGE_SIZE, size);
	return r;
}

int fcvm_stack_lend(struct fcvm_stack *stack, size_t size, uint64_t offset,
		    void (*use)(void *object, int fd, size_t size, uint64_t offset), void *object)
{
	FCVM_READ_LOCK(&stack->lock);
	struct fcvm_table *table = &stack->table;
	struct span span;

	int r = lay_span(stack, size, offset, &span);
	if (r < 0 || span.count == 0 || !fcvm_table_has_data(table, span.page) ||
	    fcvm_table_piece(table, span.page, span.count) < span.count)
		return r;
	int number = table->sources[span.page].layer;

	r = fcvm_table_need(table, number, offset, size);
	if (r == 0)
		use(object, table->layers[number].fd, size, offset);
	return r ?: 1;
}

static int write_maps(struct fcvm_stack *stack, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (!stack->regions[i].is_dirty)
			continue;
		int r = fcvm_map_write(&stack->table, top_fd(stack), i, &stack->maps[i]);
		if (r < 0)
			return r;
		FCVM_LOCKED(&stack->laying)
			stack->regions[i].is_dirty = false;
		stack->has_unsynced_data = true;
	}
	return 0;
}

int fcvm_stack_cover(struct fcvm_stack *stack, uint64_t page, uint64_t count,
		     enum fcvm_source_kind kind)
{
	int top = (int)fcvm_stack_top(stack);
	bool is_mapped = top_is_mapped(stack);

	for (uint64_t each = page; each < page + count; each++) {
		struct fcvm_region *region = &stack->regions[each / FCVM_REGION_PAGES];
		uint64_t *bits = stack->maps[each / FCVM_REGION_PAGES].bits;

		stack->table.sources[each] = kind == FCVM_SOURCE_FILE ? fcvm_source(kind, top, each)
								      : fcvm_source(kind, 0, 0);
		region->is_used = true;
		if (is_mapped && !fcvm_bit(bits, each % FCVM_REGION_PAGES)) {
			fcvm_bits_set(bits, each % FCVM_REGION_PAGES, 1, true);
			region->is_dirty = true;
		}
	}
	stack->top_is_empty = false;
	stack->has_unsynced_data = true;
	if (stack->mode == FCVM_STACK_DURABLE)
		return 0;
	return write_maps(stack, page / FCVM_REGION_PAGES,
			  howmany(page + count, FCVM_REGION_PAGES));
}

/* For a write that begins or ends at `offset`: the rest of its page must be in the top too. */
static int copy_up(struct fcvm_stack *stack, uint64_t offset)
{
	uint64_t page = offset / FCVM_PAGE_SIZE;
	uint8_t bytes[FCVM_PAGE_SIZE];

	if (offset % FCVM_PAGE_SIZE == 0 ||
	    (fcvm_table_has_data(&stack->table, page) &&
	     stack->table.sources[page].layer == fcvm_stack_top(stack)))
		return 0;
	return read_span(stack, (struct span){ page, 1 }, bytes)
		       ?: fcvm_pwrite_all(top_fd(stack), bytes, sizeof(bytes),
					  page * FCVM_PAGE_SIZE);
}

int fcvm_stack_write(struct fcvm_stack *stack, const uint8_t *bytes, size_t size, uint64_t offset)
{
	FCVM_WRITE_LOCK(&stack->lock);
	struct span span;

	int r = lay_span(stack, size, offset, &span) ?: stack->failure;
	if (r < 0 || size == 0)
		return r;
	if (stack->written)
		fcvm_bits_set(stack->written, span.page, span.count, true);
	r = copy_up(stack, offset) ?: copy_up(stack, offset + size);
	if (r == 0)
		r = fcvm_pwrite_all(top_fd(stack), bytes, size, offset);
	return r ?: fcvm_stack_cover(stack, span.page, span.count, FCVM_SOURCE_FILE);
}

static int sync_with(struct fcvm_stack *stack, int (*sync)(int fd), int fd)
{
	if (!stack->failure && sync(fd) < 0)
		stack->failure = fcvm_errno();
	return stack->failure;
}

static int sync_top(struct fcvm_stack *stack)
{
	int r = stack->has_unsynced_data ? sync_with(stack, fdatasync, top_fd(stack)) : 0;

	stack->has_unsynced_data = r < 0;
	return r;
}

/* The lower layers may be those of a VM that was temporary. */
static int sync_files(struct fcvm_stack *stack)
{
	for (size_t i = 0; i < stack->table.layer_count; i++)
		sync_with(stack, fsync, stack->table.layers[i].fd);
	stack->has_unsynced_files = false;
	return sync_with(stack, fsync, stack->files.dirfd);
}

/* The map follows the data, or a crash could leave it covering an old page with zeros. */
int fcvm_stack_flush_locked(struct fcvm_stack *stack)
{
	FCVM_LOCK(&stack->flushing);

	if (stack->mode <= FCVM_STACK_TEMPORARY || stack->failure)
		return stack->failure;
	int r = sync_top(stack);
	if (r == 0 && stack->has_unsynced_files)
		r = sync_files(stack);
	if (r == 0)
		r = write_maps(stack, 0, fcvm_region_count(&stack->table));
	return r ?: sync_top(stack);
}

int fcvm_stack_flush(struct fcvm_stack *stack)
{
	FCVM_READ_LOCK(&stack->lock);

	return fcvm_stack_flush_locked(stack);
}

int fcvm_stack_write_back(struct fcvm_stack *stack)
{
	FCVM_AUTO_CLOSE int fd = -1;

	if (stack->mode <= FCVM_STACK_TEMPORARY)
		return 0;
	/* Opened anew, so that a flush meanwhile hears of a failure too. */
	FCVM_LOCKED(&stack->naming) {
		const struct fcvm_stack_files *files = &stack->files;

		fd = openat(files->dirfd,
			    fcvm_stack_path(files, files->numbers[files->count - 1]).text,
			    O_RDONLY | O_CLOEXEC);
	}
	return (fd < 0 ? fcvm_errno() : sync_with(stack, fdatasync, fd)) ?: fcvm_stack_flush(stack);
}

int fcvm_stack_seal(struct fcvm_stack *stack, int to_dirfd, const char *name,
		    struct fcvm_error *err)
{
	FCVM_LOCK(&stack->naming);
	FCVM_WRITE_LOCK(&stack->lock);

	int r = fcvm_stack_flush_locked(stack)
			?: write_maps(stack, 0, fcvm_region_count(&stack->table));
	if (r < 0)
		return fcvm_fail_code(err, r, "write out its disk");
	r = stack->top_is_empty ? 0 : add_top(stack, err);
	if (r < 0)
		return r;
	struct fcvm_stack_files sealed = stack->files;

	sealed.count--;
	r = fcvm_stack_link(&sealed, to_dirfd, name);
	return r < 0 ? fcvm_fail_code(err, r, "link to its disk") : 0;
}
