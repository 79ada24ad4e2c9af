#include "protection.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "core/io.h"

/* Each page that is unprotected must be saved now, and shared again by the next fork. */
#define LONGEST_RUN 128

/* An idle guest writes to about 600 in freezing and thawing. All are protected in the pause. */
#define MAX_HOT_PAGES 1024

static int set_protection(const struct protection *protection, uint64_t address, size_t count,
			  bool protects)
{
	struct uffdio_writeprotect change = { { address, count * FCVM_PAGE_SIZE },
					      protects ? UFFDIO_WRITEPROTECT_MODE_WP : 0 };

	return ioctl(protection->uffd, UFFDIO_WRITEPROTECT, &change) < 0 ? fcvm_errno() : 0;
}

/*
 * A VMM that exits unmaps its memory first, and something else could be mapped there. That would
 * not be registered, so an offer to fill a page shows whose it was. Protecting the page once more
 * would too, but would flush TLBs and take the page from KVM.
 */
static int read_at(const struct protection *protection, uint64_t address, size_t count,
		   uint8_t *out)
{
	struct uffdio_zeropage offer = { { address, FCVM_PAGE_SIZE } };

	int r = fcvm_pread_all(protection->memory, out, count * FCVM_PAGE_SIZE, address);
	if (r < 0)
		return r;
	return ioctl(protection->uffd, UFFDIO_ZEROPAGE, &offer) < 0 && errno == EEXIST ? 0
										       : -EFAULT;
}

/* Reads the pages, or with no `out` protects them. They may lie in several regions. */
static int visit(const struct fcvm_page_owner *owner, uint64_t page, size_t count, uint8_t *out)
{
	const struct protection *protection = (const struct protection *)owner;
	int r = 0;

	for (size_t done = 0, length; done < count && r == 0; done += length) {
		const struct region *region = region_at_page(&protection->layout, page + done);

		if (!region)
			return -EFAULT;
		uint64_t address = region_address_of(region, page + done);

		length = MIN(count - done, region_end(region) - (page + done));
		r = out ? read_at(protection, address, length, out + done * FCVM_PAGE_SIZE)
			: set_protection(protection, address, length, true);
	}
	return r;
}

static int protect(const struct fcvm_page_owner *owner, uint64_t page, size_t count)
{
	return visit(owner, page, count, NULL);
}

int protection_open(struct protection *protection, struct fcvm_table *table,
		    struct fcvm_table *origin, struct fcvm_error *err)
{
	*protection = (struct protection){ { visit, protect },
					   .uffd = -1,
					   .memory = -1,
					   .block_pages = 1,
					   .obstacle = { "its VMM has not connected" } };
	hot_pages_open(&protection->writes, origin->page_count, MAX_HOT_PAGES);
	return fcvm_live_open(&protection->live, table, origin, &protection->owner, err);
}

void protection_close(struct protection *protection)
{
	fcvm_live_close(&protection->live);
	hot_pages_close(&protection->writes);
	fcvm_close(&protection->uffd);
	fcvm_close(&protection->memory);
}

static int reach_stage(struct protection *protection, bool is_fixed, struct fcvm_error *err)
{
	FCVM_LOCK_FAIRLY(&protection->live.lock);

	protection->was_just_forked = is_fixed;
	protection->block_pages = 1;
	if (!is_fixed)
		hot_pages_age(&protection->writes);
	return protection->obstacle.message[0]
		       ? fcvm_fail(err, -ENOTSUP, "%s", protection->obstacle.message)
		       : 0;
}

int protection_begin_point(struct protection *protection, int *memory, struct fcvm_table *point,
			   struct fcvm_error *err)
{
	if (protection->memory < 0)
		protection->memory = fcvm_take_fd(memory);
	return reach_stage(protection, false, err)
		       ?: fcvm_live_begin_point(&protection->live, protection->writes.pages, point,
						err);
}

int protection_fix_point(struct protection *protection, struct fcvm_table *point,
			 struct fcvm_error *err)
{
	return fcvm_live_fix_point(&protection->live, point, err)
		       ?: reach_stage(protection, true, err);
}

static int register_region(int uffd, const struct region *region)
{
	struct uffdio_register wish = { { region->address, region->page_count * FCVM_PAGE_SIZE },
					UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_WP };

	if (region->unit > 1)
		return -ENOTSUP;
	return ioctl(uffd, UFFDIO_REGISTER, &wish) < 0 ? fcvm_errno() : 0;
}

void protection_attach(struct protection *protection, const struct layout *layout, int uffd)
{
	FCVM_LOCK_FAIRLY(&protection->live.lock);

	protection->layout = *layout;
	protection->uffd = fcntl(uffd, F_DUPFD_CLOEXEC, 0);
	int r = protection->uffd < 0 ? fcvm_errno() : 0;

	for (size_t i = 0; i < layout->count && r == 0; i++)
		r = register_region(uffd, &layout->regions[i]);
	if (r < 0)
		fcvm_error_set_code(&protection->obstacle, r, "register its memory for protection");
	else
		protection->obstacle.message[0] = '\0';
}

/* For pages of one region. */
static int release(struct protection *protection, uint64_t page, size_t count)
{
	const struct region *region = region_at_page(&protection->layout, page);

	fcvm_live_claim(&protection->live, page, count);
	return set_protection(protection, region_address_of(region, page), count, false);
}

/*
 * Leaves out what is writable already, since KVM would have to map that again. What a failure
 * leaves protected, the VM asks for when it needs it.
 */
static void release_shared(struct protection *protection, uint64_t page, uint64_t end)
{
	for (uint64_t next; page < end; page = next) {
		next = page + 1;
		if (!fcvm_live_is_shared(&protection->live, page))
			continue;
		uint64_t limit = MIN(end, region_end(region_at_page(&protection->layout, page)));

		while (next < limit && fcvm_live_is_shared(&protection->live, next))
			next++;
		release(protection, page, next - page);
	}
}

static void release_hot_pages(struct protection *protection)
{
	size_t count;

	for (uint64_t page = 0;
	     (count = hot_pages_next_run(&protection->writes, &page, LONGEST_RUN)); page += count)
		release_shared(protection, page, page + count);
}

/*
 * A program's consecutive pages lie in short runs of the guest's, which go down as often as up. So
 * the block is aligned, and its size outlasts a jump. It grows while most of the faults are
 * next to a page that is writable, and scattered writes keep it at one page.
 */
static size_t choose_block(struct protection *protection, const struct region *region,
			   uint64_t page)
{
	const uint64_t *writable = protection->live.writable;
	bool has_neighbour = (page > region->first_page && fcvm_bit(writable, page - 1)) ||
			     (page + 1 < region_end(region) && fcvm_bit(writable, page + 1));
	size_t size = protection->block_pages;

	protection->block_pages = has_neighbour ? MIN(2 * size, LONGEST_RUN) : MAX(size / 2, 1);
	return protection->block_pages;
}

int protection_allow_write(struct protection *protection, uint64_t page)
{
	const struct region *region = region_at_page(&protection->layout, page);
	const struct fcvm_live *live = &protection->live;
	size_t size = choose_block(protection, region, page);
	uint64_t start = page - (page - region->first_page) % size;
	uint64_t end = MIN(start + size, region_end(region)), first = page, last = page;

	while (first > start && fcvm_live_is_shared(live, first - 1))
		first--;
	while (last + 1 < end && fcvm_live_is_shared(live, last + 1))
		last++;
	int r = release(protection, first, last + 1 - first);

	hot_pages_note(&protection->writes, page, 1);
	if (protection->was_just_forked)
		release_hot_pages(protection);
	protection->was_just_forked = false;
	return r;
}

/* The pages are going already. Each is either read whole or not at all, and is then lost. */
void protection_note_removal(struct protection *protection, uint64_t page, size_t count)
{
	fcvm_error_set(&protection->obstacle, "it has given memory back, as a balloon does");
	fcvm_live_claim(&protection->live, page, count);
}
