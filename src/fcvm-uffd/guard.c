#include "guard.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "core/io.h"

/* Each page that is unprotected must be saved now, and lent again by the next fork. */
#define LONGEST_RUN 64

/* An idle guest writes to about 600 in freezing and thawing. All are protected in the pause. */
#define HABIT_PAGES 1024

static int set_protection(const struct guard *guard, uint64_t address, size_t count, bool protects)
{
	struct uffdio_writeprotect change = { { address, count * FCVM_PAGE_SIZE },
					      protects ? UFFDIO_WRITEPROTECT_MODE_WP : 0 };

	return ioctl(guard->uffd, UFFDIO_WRITEPROTECT, &change) < 0 ? fcvm_errno() : 0;
}

/*
 * A VMM that exits unmaps its memory first, and something else could be mapped there. That would
 * not be registered, so protecting a page once more shows whose it was.
 */
static int read_at(const struct guard *guard, uint64_t address, size_t count, uint8_t *out)
{
	return fcvm_pread_all(guard->memory, out, count * FCVM_PAGE_SIZE, address)
		       ?: set_protection(guard, address, 1, true);
}

/* Reads the pages, or with no `out` protects them. They may lie in several regions. */
static int visit(const struct fcvm_lender *lender, uint64_t page, size_t count, uint8_t *out)
{
	const struct guard *guard = (const struct guard *)lender;
	int r = 0;

	for (size_t done = 0, length; done < count && r == 0; done += length) {
		const struct region *region = region_at_page(&guard->layout, page + done);

		if (!region)
			return -EFAULT;
		uint64_t address = region_address_of(region, page + done);

		length = MIN(count - done, region_end(region) - (page + done));
		r = out ? read_at(guard, address, length, out + done * FCVM_PAGE_SIZE)
			: set_protection(guard, address, length, true);
	}
	return r;
}

static int protect(const struct fcvm_lender *lender, uint64_t page, size_t count)
{
	return visit(lender, page, count, NULL);
}

int guard_open(struct guard *guard, struct fcvm_memory *table, struct fcvm_memory *origin,
	       struct fcvm_error *err)
{
	*guard = (struct guard){ { visit, protect },
				 .uffd = -1,
				 .memory = -1,
				 .obstacle = { "its VMM has not connected" } };
	habit_open(&guard->writes, origin->page_count, HABIT_PAGES);
	return fcvm_live_open(&guard->live, table, origin, &guard->lender, err);
}

void guard_close(struct guard *guard)
{
	fcvm_live_close(&guard->live);
	habit_close(&guard->writes);
	fcvm_close(&guard->uffd);
	fcvm_close(&guard->memory);
}

static int reach_stage(struct guard *guard, bool is_fixed, struct fcvm_error *err)
{
	FCVM_LOCK_FAIRLY(&guard->live.lock);

	guard->was_just_forked = is_fixed;
	if (!is_fixed)
		habit_age(&guard->writes);
	return guard->obstacle.message[0] ? fcvm_fail(err, -ENOTSUP, "%s", guard->obstacle.message)
					  : 0;
}

int guard_begin_point(struct guard *guard, int *memory, struct fcvm_memory *point,
		      struct fcvm_error *err)
{
	if (guard->memory < 0)
		guard->memory = fcvm_take_fd(memory);
	return reach_stage(guard, false, err)
		       ?: fcvm_live_begin_point(&guard->live, guard->writes.pages, point, err);
}

int guard_fix_point(struct guard *guard, struct fcvm_memory *point, struct fcvm_error *err)
{
	return fcvm_live_fix_point(&guard->live, point, err) ?: reach_stage(guard, true, err);
}

static int register_region(int uffd, const struct region *region)
{
	struct uffdio_register wish = { { region->address, region->page_count * FCVM_PAGE_SIZE },
					UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_WP };

	if (region->unit > 1)
		return -ENOTSUP;
	return ioctl(uffd, UFFDIO_REGISTER, &wish) < 0 ? fcvm_errno() : 0;
}

void guard_attach(struct guard *guard, const struct layout *layout, int uffd)
{
	FCVM_LOCK_FAIRLY(&guard->live.lock);

	guard->layout = *layout;
	guard->uffd = fcntl(uffd, F_DUPFD_CLOEXEC, 0);
	int r = guard->uffd < 0 ? fcvm_errno() : 0;

	for (size_t i = 0; i < layout->count && r == 0; i++)
		r = register_region(uffd, &layout->regions[i]);
	if (r < 0)
		fcvm_error_set_code(&guard->obstacle, r, "register its memory for protection");
	else
		guard->obstacle.message[0] = '\0';
}

/* The first page, and up to `most` in all, while they are lent and in the same region. */
static int release(struct guard *guard, uint64_t page, size_t most, size_t *ret_count)
{
	const struct region *region = region_at_page(&guard->layout, page);
	size_t count = 1;

	while (count < MIN(most, region_end(region) - page) &&
	       fcvm_live_has_lent(&guard->live, page + count))
		count++;
	fcvm_live_claim(&guard->live, page, count);
	*ret_count = count;
	return set_protection(guard, region_address_of(region, page), count, false);
}

/* What a failure leaves protected, the VM asks for when it needs it. */
static void release_habit(struct guard *guard)
{
	size_t count;

	for (uint64_t page = 0; (count = habit_next_run(&guard->writes, &page, LONGEST_RUN));
	     page += count)
		if (fcvm_live_has_lent(&guard->live, page))
			release(guard, page, count, &count);
		else
			count = 1;
}

int guard_allow_write(struct guard *guard, uint64_t page)
{
	size_t count, before = fcvm_bits_before(guard->live.writable, page, LONGEST_RUN);

	/* The run doubles while the VM writes on. */
	int r = release(guard, page, before, &count);

	habit_note(&guard->writes, page, 1);
	if (guard->was_just_forked)
		release_habit(guard);
	guard->was_just_forked = false;
	return r;
}

/* The pages are going already. Each is either read whole or not at all, and is then lost. */
void guard_note_removal(struct guard *guard, uint64_t page, size_t count)
{
	fcvm_error_set(&guard->obstacle, "it has given memory back, as a balloon does");
	fcvm_live_claim(&guard->live, page, count);
}
