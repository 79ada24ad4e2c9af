#include "guard.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "core/io.h"

/* Each page that is unprotected must be saved now, and lent again by the next fork. */
#define LONGEST_RUN 64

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
	return fcvm_live_open(&guard->live, table, origin, &guard->lender, err);
}

void guard_close(struct guard *guard)
{
	fcvm_live_close(&guard->live);
	fcvm_close(&guard->uffd);
	fcvm_close(&guard->memory);
}

static int check_obstacle(struct guard *guard, struct fcvm_error *err)
{
	FCVM_LOCK_FAIRLY(&guard->live.lock);

	return guard->obstacle.message[0] ? fcvm_fail(err, -ENOTSUP, "%s", guard->obstacle.message)
					  : 0;
}

int guard_begin_point(struct guard *guard, int *memory, struct fcvm_memory *point,
		      struct fcvm_error *err)
{
	if (guard->memory < 0)
		guard->memory = fcvm_take_fd(memory);
	return check_obstacle(guard, err) ?: fcvm_live_begin_point(&guard->live, point, err);
}

int guard_fix_point(struct guard *guard, struct fcvm_memory *point, struct fcvm_error *err)
{
	return fcvm_live_fix_point(&guard->live, point, err) ?: check_obstacle(guard, err);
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

/* The run doubles while the VM writes on, and ends at a page that it has not lent. */
static size_t run_from(const struct guard *guard, const struct region *region, uint64_t page)
{
	size_t before = 0, count = 1;

	while (before < MIN(LONGEST_RUN, page) &&
	       fcvm_live_is_writable(&guard->live, page - before - 1))
		before++;
	while (count < MIN(before, region_end(region) - page) &&
	       fcvm_live_has_lent(&guard->live, page + count))
		count++;
	return count;
}

int guard_allow_write(struct guard *guard, const struct region *region, uint64_t page)
{
	size_t count = run_from(guard, region, page);

	fcvm_live_claim(&guard->live, page, count);
	return set_protection(guard, region_address_of(region, page), count, false);
}

/* The pages are going already. Each is either read whole or not at all, and is then lost. */
void guard_note_removal(struct guard *guard, uint64_t page, size_t count)
{
	fcvm_error_set(&guard->obstacle, "it has given memory back, as a balloon does");
	fcvm_live_claim(&guard->live, page, count);
}
