#include "filler.h"

#include <string.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

enum content {
	CONTENT_PRESENT,
	CONTENT_ZEROS,
	CONTENT_DATA
};

int filler_open(struct filler *filler, struct source *source, struct protection *protection,
		int uffd)
{
	filler->source = source;
	filler->protection = protection;
	filler->uffd = uffd;
	filler->batch.rings = &source_rings;
	filler->filled = fcvm_bits_new(source->memory.page_count);
	filler->removed = fcvm_bits_new(source->memory.page_count);
	filler->buffer = aligned_alloc(FCVM_PAGE_SIZE, FILLER_PAGES * FCVM_PAGE_SIZE);
	return filler->filled && filler->removed && filler->buffer ? 0 : -ENOMEM;
}

void filler_close(struct filler *filler)
{
	free(filler->filled);
	free(filler->removed);
	free(filler->buffer);
}

/* A huge page is data if any part of it may be. */
static enum content content_of(const struct filler *filler, uint64_t page, size_t unit)
{
	if (fcvm_bit(filler->filled, page))
		return CONTENT_PRESENT;
	if (fcvm_bit(filler->removed, page))
		return CONTENT_ZEROS;
	return unit > 1 || fcvm_table_has_data(&filler->source->memory, page) ? CONTENT_DATA
									      : CONTENT_ZEROS;
}

static void plan_piece(struct filler *filler, struct piece piece, enum content content)
{
	uint8_t *room = filler->buffer + filler->pages_planned * FCVM_PAGE_SIZE;

	if (content == CONTENT_DATA)
		fcvm_table_read(&filler->source->memory, &filler->batch, piece.page, piece.count,
				room);
	/* There is no huge page of zeros to share. */
	else if (piece.region->unit > 1)
		memset(room, 0, piece.count * FCVM_PAGE_SIZE);
	else
		room = NULL;
	piece.bytes = room;
	filler->pieces[filler->piece_count++] = piece;
	filler->pages_planned += piece.count;
}

void filler_plan(struct filler *filler, const struct region *region, uint64_t page, size_t count)
{
	for (uint64_t end = page + count, next; page < end; page = next) {
		enum content content = content_of(filler, page, region->unit);

		next = page + region->unit;
		while (next < end && content_of(filler, next, region->unit) == content)
			next += region->unit;
		if (content != CONTENT_PRESENT)
			plan_piece(filler, (struct piece){ region, page, next - page }, content);
	}
}

/* Returns how many pages the kernel took, or a negative errno if none. */
static int64_t offer(const struct filler *filler, const struct piece *piece, size_t skip,
		     size_t count)
{
	uint64_t address = region_address_of(piece->region, piece->page + skip);
	struct uffdio_zeropage zeros = { { address, count * FCVM_PAGE_SIZE },
					 UFFDIO_ZEROPAGE_MODE_DONTWAKE };
	struct uffdio_copy copy = { address, (uintptr_t)piece->bytes + skip * FCVM_PAGE_SIZE,
				    count * FCVM_PAGE_SIZE, UFFDIO_COPY_MODE_DONTWAKE };

	if (piece->bytes)
		ioctl(filler->uffd, UFFDIO_COPY, &copy);
	else
		ioctl(filler->uffd, UFFDIO_ZEROPAGE, &zeros);
	int64_t bytes = piece->bytes ? copy.copy : zeros.zeropage;

	return bytes > 0 ? bytes / (int64_t)FCVM_PAGE_SIZE : fcvm_errno();
}

static int place(struct filler *filler, const struct piece *piece)
{
	size_t unit = piece->region->unit, most = piece->count;

	for (size_t done = 0; done < piece->count;) {
		size_t count = MIN(most, piece->count - done);
		int64_t taken = offer(filler, piece, done, count);

		/* The pages may lie in two mappings. */
		if (taken == -ENOENT && count > unit) {
			most = unit;
			continue;
		}
		/* It is there already, or is not mapped any more. */
		if (taken == -EEXIST || taken == -ENOENT)
			taken = (int64_t)unit;
		if (taken < 0)
			return (int)taken;
		fcvm_bits_set(filler->filled, piece->page + done, (size_t)taken, true);
		if (filler->protection)
			fcvm_live_claim(&filler->protection->live, piece->page + done,
					(size_t)taken);
		done += (size_t)taken;
	}
	return 0;
}

int filler_commit(struct filler *filler)
{
	int r = source_check(filler->source, fcvm_batch_flush(&filler->batch));

	for (size_t i = 0; i < filler->piece_count && r == 0; i++)
		r = place(filler, &filler->pieces[i]);
	filler->piece_count = filler->pages_planned = 0;
	return r;
}

void filler_forget(struct filler *filler, uint64_t page, size_t count, bool removed)
{
	fcvm_bits_set(filler->filled, page, count, false);
	if (removed)
		fcvm_bits_set(filler->removed, page, count, true);
}
