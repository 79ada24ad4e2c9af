#include "vmm/own_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include <linux/memfd.h>

#include "core/io.h"
#include "store/contents.h"

#define HUGE_PAGE_MIB 2
#define POOL "/sys/kernel/mm/hugepages/hugepages-2048kB/"

static int64_t pool_count(const char *path)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	fcvm_read_file(AT_FDCWD, path, FCVM_KIB, &text);
	return strtoll(fcvm_buffer_text(&text) ?: "", NULL, 10);
}

int fcvm_huge_pages_check(const struct fcvm_machine *machine, struct fcvm_error *err)
{
	if (!machine->has_huge_pages)
		return 0;
	int64_t needed = machine->memory_mib / HUGE_PAGE_MIB;
	int64_t spare = pool_count(POOL "free_hugepages") - pool_count(POOL "resv_hugepages") +
			pool_count(POOL "nr_overcommit_hugepages") -
			pool_count(POOL "surplus_hugepages");

	if (machine->memory_mib % HUGE_PAGE_MIB)
		return fcvm_fail(err, -EINVAL, "huge pages need an even number of MiB, and not %u",
				 machine->memory_mib);
	if (spare < needed)
		return fcvm_fail(err, -ENOMEM,
				 "the VM needs %lld huge pages and %lld are free; run `sudo sysctl "
				 "vm.nr_hugepages=%lld`",
				 (long long)needed, (long long)spare,
				 (long long)(pool_count(POOL "nr_hugepages") + needed - spare));
	return 0;
}

/* Through a mapping, because a file of huge pages cannot be written to. */
static int fill(int fd, const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	FCVM_AUTO_RINGS struct fcvm_rings rings = { 0 };
	struct fcvm_batch batch = fcvm_table_batch(&memory, &rings);
	size_t size = fcvm_snapshot_memory_size(snapshot);

	int r = fcvm_snapshot_open_memory(snapshot, &memory, err);
	if (r < 0)
		return r;
	uint8_t *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (pages == MAP_FAILED)
		return fcvm_fail_errno(err, "map the guest's memory");
	for (size_t page = 0, length; page < memory.page_count; page += length) {
		length = fcvm_table_run(&memory, page, MIN(memory.page_count - page, 1024));
		if (fcvm_table_has_data(&memory, page))
			fcvm_table_read(&memory, &batch, page, length,
					pages + page * FCVM_PAGE_SIZE);
	}
	r = fcvm_batch_flush(&batch);
	munmap(pages, size);
	return r < 0 ? fcvm_fail_code(err, r, "read its memory") : 0;
}

int fcvm_own_memory_create(const struct fcvm_machine *machine, const struct fcvm_snapshot *snapshot,
			   struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = memfd_create(
		"guest", MFD_CLOEXEC | (machine->has_huge_pages ? MFD_HUGETLB | MFD_HUGE_2MB : 0));

	if (fd < 0 || ftruncate(fd, (off_t)fcvm_machine_memory_size(machine)) < 0)
		return fcvm_fail_errno(err, "make the guest's memory");
	return (snapshot ? fill(fd, snapshot, err) : 0) ?: fcvm_take_fd(&fd);
}
