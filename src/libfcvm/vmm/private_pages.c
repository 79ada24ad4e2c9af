#include "vmm/private_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/sparse.h"

/* Bits of an entry of /proc/PID/pagemap. */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_OF_FILE (1ULL << 61)

#define BATCH_PAGES 512

struct scan {
	int pagemap, memory, out;
	uint64_t address;
	uint8_t *pages; /* room for a batch */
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

static bool is_private(uint64_t entry)
{
	return (entry & (PAGE_PRESENT | PAGE_SWAPPED)) && !(entry & PAGE_OF_FILE);
}

static int copy_batch(const struct scan *scan, uint64_t offset, size_t count)
{
	uint64_t entries[BATCH_PAGES];
	int r = fcvm_pread_all(scan->pagemap, entries, count * sizeof(*entries),
			       (scan->address + offset) / FCVM_PAGE_SIZE * sizeof(*entries));

	for (size_t first = 0, end = 0; first < count && r == 0; first = ++end) {
		while (end < count && is_private(entries[end]))
			end++;
		uint64_t at = offset + first * FCVM_PAGE_SIZE;
		size_t size = (end - first) * FCVM_PAGE_SIZE;

		r = fcvm_pread_all(scan->memory, scan->pages, size, scan->address + at)
			    ?: fcvm_pwrite_all(scan->out, scan->pages, size, at);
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

int fcvm_copy_private_pages(const struct fcvm_process_memory *process, uint64_t size, int out,
			    struct fcvm_error *err)
{
	FCVM_AUTO_FREE uint8_t *pages = malloc(BATCH_PAGES * FCVM_PAGE_SIZE);
	struct scan scan = { process->pagemap, process->contents, out, 0, pages };
	int r = pages ? MIN(process->maps, MIN(process->pagemap, process->contents)) : -ENOMEM;

	if (r < 0)
		return fcvm_fail_code(err, r, "open the VMM's memory");
	r = find_mapping(process->maps, size, &scan.address);

	for (uint64_t offset = 0; offset < size && r == 0; offset += BATCH_PAGES * FCVM_PAGE_SIZE)
		r = copy_batch(&scan, offset, MIN(BATCH_PAGES, (size - offset) / FCVM_PAGE_SIZE));
	return r < 0 ? fcvm_fail_code(err, r, "copy the guest's memory") : 0;
}
