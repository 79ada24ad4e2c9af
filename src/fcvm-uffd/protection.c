#include "protection.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "core/io.h"

/* Each page that is unprotected must be saved now, and shared again by the next fork. */
#define LONGEST_RUN 64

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
 * not be registered, so protecting a page once more shows whose it was.
 */
static int read_at(const struct protection *protection, uint64_t address, size_t count,
		   uint8_t *out)
{
	return fcvm_pread_all(protection->memory, out, count * FCVM_PAGE_SIZE, address)
		       ?: set_protection(protection, address, 1, true);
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

/* The first page, and up to `most` in all, while they are shared and in the same region. */
static int release(struct protection *protection, uint64_t page, size_t most, size_t *ret_count)
{
	const struct region *region = region_at_page(&protection->layout, page);
	size_t count = 1;

	while (count < MIN(most, region_end(region) - page) &&
	       fcvm_live_is_shared(&protection->live, page + count))
		count++;
	fcvm_live_claim(&protection->live, page, count);
	*ret_count = count;
	return set_protection(protection, region_address_of(region, page), count, false);
}

/* What a failure leaves protected, the VM asks for when it needs it. */
static void release_hot_pages(struct protection *protection)
{
	size_t count;

	for (uint64_t page = 0;
	     (count = hot_pages_next_run(&protection->writes, &page, LONGEST_RUN)); page += count)
		if (fcvm_live_is_shared(&protection->live, page))
			release(protection, page, count, &count);
		else
			count = 1;
}

int protection_allow_write(struct protection *protection, uint64_t page)
{
	size_t count, before = fcvm_bits_before(protection->live.writable, page, LONGEST_RUN);

	/* The run doubles while the VM writes on. */
	int r = release(protection, page, before, &count);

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
