#include "vmm/private_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "vmm/differences.h"
#include "vmm/write_tracker.h"

/* Bits of an entry of /proc/PID/pagemap. */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_OF_FILE (1ULL << 61)
#define PAGE_PROTECTED (1ULL << 57)

#define BATCH_PAGES 512

struct scan {
	const struct fcvm_private_copy *copy;
	int pagemap;
	struct fcvm_comparison comparison;
};

/* By its size, since on btrfs and overlayfs the device and inode here differ from stat(2)'s. */
static int find_mapping(int maps_fd, uint64_t size, uint64_t *ret_address)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer maps = { 0 };

	int r = lseek(maps_fd, 0, SEEK_SET) < 0 ? fcvm_errno()
						: fcvm_read_to_end(maps_fd, 64 * FCVM_MIB, &maps);
	if (r < 0)
		return r;
	char *rest = fcvm_buffer_text(&maps);

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		uint64_t start = strtoull(line, &line, 16);
		uint64_t end = strtoull(line + 1, &line, 16);

		if (end - start == size && strncmp(line, " rw-p 00000000 ", 15) == 0 &&
		    strchr(line, '/')) {
			*ret_address = start;
			return 0;
		}
	}
	return -ENXIO;
}

static bool may_have_changed(const struct scan *scan, uint64_t entry)
{
	return (entry & (PAGE_PRESENT | PAGE_SWAPPED)) && !(entry & PAGE_OF_FILE) &&
	       (!(entry & PAGE_PROTECTED) || scan->copy->takes_protected);
}

/* Protection comes first, so that any write is either in this copy or noted for the next. */
static int copy_run(const struct scan *scan, uint64_t page, size_t count)
{
	int *tracker = scan->copy->tracker;

	if (*tracker >= 0 &&
	    fcvm_write_tracker_protect(*tracker, scan->comparison.address + page * FCVM_PAGE_SIZE,
				       count * FCVM_PAGE_SIZE) < 0)
		fcvm_close(tracker);
	return fcvm_copy_differences(&scan->comparison, page, count);
}

static int copy_batch(const struct scan *scan, uint64_t page, size_t count)
{
	uint64_t entries[BATCH_PAGES];
	int r = fcvm_pread_all(scan->pagemap, entries, count * sizeof(*entries),
			       (scan->comparison.address / FCVM_PAGE_SIZE + page) *
				       sizeof(*entries));

	for (size_t first = 0, end = 0; first < count && r == 0; first = ++end) {
		while (end < count && may_have_changed(scan, entries[end]))
			end++;
		if (end > first)
			r = copy_run(scan, page + first, end - first);
	}
	return r;
}

static int open_in_proc(pid_t pid, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fd;
}

struct fcvm_process_memory fcvm_process_memory_open(pid_t pid)
{
	return (struct fcvm_process_memory){ open_in_proc(pid, "maps"),
					     open_in_proc(pid, "pagemap"),
					     open_in_proc(pid, "mem") };
}

void fcvm_process_memory_close(struct fcvm_process_memory *process)
{
	fcvm_close(&process->maps);
	fcvm_close(&process->pagemap);
	fcvm_close(&process->contents);
}

int fcvm_copy_private_pages(const struct fcvm_process_memory *process,
			    const struct fcvm_private_copy *copy, struct fcvm_error *err)
{
	struct scan scan = { copy,
			     process->pagemap,
			     { process->contents, 0, copy->out, copy->saved } };
	uint64_t page_count = copy->size / FCVM_PAGE_SIZE;

	int r = MIN(process->maps, MIN(process->pagemap, process->contents));
	if (r < 0)
		return fcvm_fail_code(err, r, "open the VMM's memory");
	r = fcvm_comparison_open(&scan.comparison)
		    ?: find_mapping(process->maps, copy->size, &scan.comparison.address);
	/* No sooner, since the kernel then maps the file's pages one by one. */
	if (r == 0 && *copy->tracker >= 0 &&
	    fcvm_write_tracker_watch(*copy->tracker, scan.comparison.address, copy->size) < 0)
		fcvm_close(copy->tracker);
	for (uint64_t page = 0; page < page_count && r == 0; page += BATCH_PAGES)
		r = copy_batch(&scan, page, MIN(BATCH_PAGES, page_count - page));
	fcvm_comparison_close(&scan.comparison);
	return r < 0 ? fcvm_fail_code(err, r, "copy the guest's memory") : 0;
}
