#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "core/io.h"
#include "disk/ext4.h"
#include "disk/sparse.h"
#include "unit.h"
#include "vmm/private_pages.h"

#define PAGES 1237
#define SIZE (PAGES * FCVM_PAGE_SIZE)

static uint8_t model[SIZE], actual[SIZE];

/* In memory, where holes are exact on any machine. */
static int new_file(void)
{
	int fd = memfd_create("test", MFD_CLOEXEC);

	ck_assert_int_ge(fd, 0);
	return fd;
}

static int64_t allocated_pages(int fd)
{
	return fcvm_allocated_size(AT_FDCWD, fcvm_fd_path(fd).text) / (int64_t)FCVM_PAGE_SIZE;
}

static void check_contents(int fd, const uint8_t *expected)
{
	ck_assert_int_eq(fcvm_pread_all(fd, actual, SIZE, 0), 0);
	ck_assert(memcmp(actual, expected, SIZE) == 0);
}

/* Sets one byte in some pages of the model, and returns how many. */
static int64_t scatter(uint64_t *random)
{
	int64_t count = 0;

	for (size_t page = 0; page < PAGES; page++) {
		if (next_random(random, 3) > 0)
			continue;
		model[page * FCVM_PAGE_SIZE + next_random(random, FCVM_PAGE_SIZE)] = 1;
		count++;
	}
	return count;
}

START_TEST(zeros_become_holes)
{
	uint64_t random = (uint64_t)_i;
	int64_t used = scatter(&random);
	FCVM_AUTO_CLOSE int dense = new_file();
	FCVM_AUTO_CLOSE int copy = new_file();

	ck_assert_int_eq(fcvm_write_all(dense, model, SIZE), 0);
	ck_assert_int_eq(fcvm_copy_sparse(dense, copy), 0);
	ck_assert_int_eq(allocated_pages(copy), used);
	check_contents(copy, model);

	ck_assert_int_eq(fcvm_punch_zeros(dense), 0);
	ck_assert_int_eq(allocated_pages(dense), used);
	check_contents(dense, model);
}

START_TEST(only_changed_pages_are_copied)
{
	uint64_t random = (uint64_t)_i;
	FCVM_AUTO_CLOSE int base = new_file();
	FCVM_AUTO_CLOSE int merged = new_file();
	struct fcvm_error err;

	scatter(&random);
	ck_assert_int_eq(fcvm_write_all(base, model, SIZE), 0);
	ck_assert_int_eq(fcvm_copy_sparse(base, merged), 0);
	uint8_t *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, base, 0);

	/* A page that has become zeros must replace what the base had. */
	for (size_t page = 0; page < PAGES; page += 1 + next_random(&random, 5))
		memset(memory + page * FCVM_PAGE_SIZE, (int)next_random(&random, 2),
		       FCVM_PAGE_SIZE);
	FCVM_CLEANUP(fcvm_process_memory_close)
	struct fcvm_process_memory own = fcvm_process_memory_open(getpid());
	const struct fcvm_private_copy copy = { SIZE, merged, &(int){ -1 } };

	ck_assert_int_eq(fcvm_copy_private_pages(&own, &copy, &err), 0);
	check_contents(merged, memory);
}

START_TEST(empty_disk_is_small_at_any_size)
{
	static const uint64_t sizes[] = { 16 * FCVM_MIB, 129 * FCVM_MIB, 16 * FCVM_GIB,
					  8192 * FCVM_GIB };
	const uint64_t least_journal = 4 * FCVM_MIB;
	FCVM_AUTO_CLOSE int fd = new_file();
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;
	struct fcvm_error err;

	ck_assert_msg(fcvm_ext4_format(fd, sizes[_i], &err) == 0, "%s", err.message);
	ck_assert_int_le(allocated_pages(fd), 32 + (int64_t)(sizes[_i] / FCVM_GIB));
	ck_assert_int_eq(
		ext2fs_open(fcvm_fd_path(fd).text, EXT2_FLAG_64BITS, 0, 0, unix_io_manager, &fs),
		0);
	ck_assert(ext2fs_has_feature_journal(fs->super));
	ck_assert_uint_ge(ext2fs_free_blocks_count(fs->super),
			  (sizes[_i] - least_journal) / FCVM_EXT4_BLOCK_SIZE / 10 * 9);
}

void add_disk_tests(TCase *tests)
{
	tcase_add_loop_test(tests, zeros_become_holes, 0, 4);
	tcase_add_loop_test(tests, only_changed_pages_are_copied, 0, 4);
	tcase_add_loop_test(tests, empty_disk_is_small_at_any_size, 0, 4);
}
