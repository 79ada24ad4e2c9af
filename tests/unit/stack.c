/* Disks that are stacks of layers, against a plain model. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "layer/merge.h"
#include "layer/trim.h"
#include "unit.h"

#define NAME "disk"
#define SECTOR_SIZE 512

/* The model is of a window across the end of the first region, which the disk ends soon after. */
#define WINDOW_PAGES 48
#define WINDOW_SIZE (WINDOW_PAGES * FCVM_PAGE_SIZE)
#define WINDOW_START (FCVM_REGION_SIZE - WINDOW_SIZE / 2)
#define DISK_SIZE (WINDOW_START + WINDOW_SIZE)

#define MAX_DISKS 5
#define STEPS 600

struct disk {
	bool is_open;
	int dirfd;
	struct fcvm_stack stack;
	uint8_t now[WINDOW_SIZE], flushed[WINDOW_SIZE];
};

static struct fcvm_error err;

#define must(call) ck_assert_msg((call) >= 0, "%s: %s", #call, err.message)

static struct fcvm_stack_files files_in(int dirfd)
{
	struct fcvm_stack_files files;

	must(fcvm_stack_find(dirfd, NAME, &files, &err));
	return files;
}

static void open_disk(struct disk *disk, enum fcvm_stack_mode mode)
{
	const struct fcvm_stack_files files = files_in(disk->dirfd);

	disk->stack = (struct fcvm_stack){ 0 };
	must(fcvm_stack_open(&disk->stack, &files, mode, &err));
	disk->is_open = true;
}

static void create_disk(struct disk *disk, enum fcvm_stack_mode mode)
{
	disk->dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(disk->dirfd, NAME);

	must(ftruncate(fd, DISK_SIZE));
	open_disk(disk, mode);
}

static void remove_disk(struct disk *disk)
{
	fcvm_stack_close(&disk->stack);
	fcvm_stack_remove(disk->dirfd, NAME);
	fcvm_close(&disk->dirfd);
	disk->is_open = false;
}

static void check_contents(struct disk *disk)
{
	static uint8_t found[WINDOW_SIZE];

	must(fcvm_stack_read(&disk->stack, found, WINDOW_SIZE, WINDOW_START));
	ck_assert(memcmp(found, disk->now, WINDOW_SIZE) == 0);
}

static struct fcvm_extent draw_range(uint64_t *seed, uint32_t unit)
{
	uint32_t units = (uint32_t)WINDOW_SIZE / unit, first = next_random(seed, units);
	uint32_t count = 1 + next_random(seed, MIN(units - first, units / 6));

	return (struct fcvm_extent){ (uint64_t)first * unit, (uint64_t)(first + count) * unit };
}

static void write_range(struct disk *disk, struct fcvm_extent range, int byte)
{
	memset(disk->now + range.start, byte, range.end - range.start);
	must(fcvm_stack_write(&disk->stack, disk->now + range.start, range.end - range.start,
			      WINDOW_START + range.start));
}

static struct fcvm_extent write_some(struct disk *disk, uint64_t *seed)
{
	struct fcvm_extent range =
		draw_range(seed, next_random(seed, 2) ? SECTOR_SIZE : FCVM_PAGE_SIZE);

	write_range(disk, range, next_random(seed, 8) ? (int)next_random(seed, 256) : 0);
	return range;
}

static void compare_lent(void *object, int fd, size_t size, uint64_t offset)
{
	static uint8_t found[WINDOW_SIZE];
	const struct disk *disk = object;

	must(fcvm_pread_all(fd, found, size, offset));
	ck_assert(memcmp(found, disk->now + (offset - WINDOW_START), size) == 0);
}

static void read_some(struct disk *disk, uint64_t *seed)
{
	static uint8_t found[WINDOW_SIZE];
	struct fcvm_extent range = draw_range(seed, SECTOR_SIZE);
	size_t size = range.end - range.start;

	must(fcvm_stack_read(&disk->stack, found, size, WINDOW_START + range.start));
	ck_assert(memcmp(found, disk->now + range.start, size) == 0);
	must(fcvm_stack_lend(&disk->stack, size, WINDOW_START + range.start, compare_lent, disk));
}

/* A write comes between the mark and the discard. Nobody counts on a free page after a crash. */
static void trim_some(struct disk *disk, uint64_t *seed)
{
	struct fcvm_extent range = draw_range(seed, FCVM_PAGE_SIZE);

	must(fcvm_trim_begin(&disk->stack));
	struct fcvm_extent written = write_some(disk, seed);

	must(fcvm_trim_discard(&disk->stack, (struct fcvm_extent){ WINDOW_START + range.start,
								   WINDOW_START + range.end }));
	for (uint64_t at = range.start; at < range.end; at += FCVM_PAGE_SIZE)
		if (at + FCVM_PAGE_SIZE <= written.start || at >= written.end)
			memset(disk->now + at, 0, FCVM_PAGE_SIZE);
	must(fcvm_trim_end(&disk->stack));
}

static void flush(struct disk *disk)
{
	must(fcvm_stack_flush(&disk->stack));
	memcpy(disk->flushed, disk->now, WINDOW_SIZE);
}

/* As when its server is killed. Each page is then the flushed one, or the latest. */
static void crash(struct disk *disk)
{
	static uint8_t found[WINDOW_SIZE];
	enum fcvm_stack_mode mode = disk->stack.mode;

	fcvm_stack_close(&disk->stack);
	open_disk(disk, mode);
	must(fcvm_stack_read(&disk->stack, found, WINDOW_SIZE, WINDOW_START));
	for (size_t at = 0; at < WINDOW_SIZE; at += FCVM_PAGE_SIZE)
		ck_assert(memcmp(found + at, disk->now + at, FCVM_PAGE_SIZE) == 0 ||
			  (mode == FCVM_STACK_DURABLE &&
			   memcmp(found + at, disk->flushed + at, FCVM_PAGE_SIZE) == 0));
	memcpy(disk->now, found, WINDOW_SIZE);
	flush(disk);
}

static void make_plain(struct disk *disk)
{
	enum fcvm_stack_mode mode = disk->stack.mode;

	flush(disk);
	fcvm_stack_close(&disk->stack);
	const struct fcvm_stack_files files = files_in(disk->dirfd);

	must(fcvm_stack_make_plain(&files, false, &err));
	ck_assert_uint_eq(files_in(disk->dirfd).count, 1);
	open_disk(disk, mode);
}

static void fork_disk(struct disk *parent, struct disk *child, enum fcvm_stack_mode mode)
{
	if (child->is_open)
		remove_disk(child);
	if (fcvm_stack_depth(&parent->stack) > FCVM_MAX_DEPTH_TO_SEAL)
		must(fcvm_stack_merge(&parent->stack, &err));
	child->dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	must(fcvm_stack_seal(&parent->stack, child->dirfd, NAME, &err));
	memcpy(parent->flushed, parent->now, WINDOW_SIZE);
	memcpy(child->now, parent->now, WINDOW_SIZE);
	memcpy(child->flushed, parent->now, WINDOW_SIZE);
	open_disk(child, mode);
}

static void take_step(struct disk *disk, struct disk *other, uint64_t *seed)
{
	uint32_t choice = next_random(seed, 100);

	if (choice < 35)
		write_some(disk, seed);
	else if (choice < 45)
		read_some(disk, seed);
	else if (choice < 57)
		trim_some(disk, seed);
	else if (choice < 62)
		flush(disk);
	else if (choice < 70)
		crash(disk);
	else if (choice < 74)
		must(fcvm_stack_merge(&disk->stack, &err));
	else if (choice < 75)
		make_plain(disk);
	else if (choice < 92 && other != disk)
		fork_disk(disk, other, FCVM_STACK_TEMPORARY + next_random(seed, 3));
	else if (other != disk && other->is_open)
		remove_disk(other);
}

START_TEST(each_disk_is_as_its_model_whatever_the_others_do)
{
	static struct disk disks[MAX_DISKS];
	uint64_t seed = (uint64_t)_i;

	create_disk(&disks[0], FCVM_STACK_DURABLE);
	for (size_t steps = 0; steps < STEPS;) {
		struct disk *disk = &disks[next_random(&seed, MAX_DISKS)];

		if (!disk->is_open)
			continue;
		take_step(disk, &disks[next_random(&seed, MAX_DISKS)], &seed);
		for (size_t i = 0; i < MAX_DISKS; i++)
			if (disks[i].is_open)
				check_contents(&disks[i]);
		steps++;
	}
	for (size_t i = 0; i < MAX_DISKS; i++)
		if (disks[i].is_open)
			remove_disk(&disks[i]);
}
END_TEST

START_TEST(depth_stays_bounded_and_a_large_layer_is_not_copied)
{
	static struct disk disks[2];
	static uint8_t large[FCVM_MIB];
	struct stat before, after;
	uint64_t seed = 1;

	create_disk(&disks[0], FCVM_STACK_TEMPORARY);
	/* A small layer beneath it, as the cache leaves one. */
	fork_disk(&disks[0], &disks[1], FCVM_STACK_TEMPORARY);
	memset(large, 1, sizeof(large));
	for (size_t i = 0; i < 40; i++)
		must(fcvm_stack_write(&disks[0].stack, large, sizeof(large), i * sizeof(large)));
	must(fstatat(disks[0].dirfd, NAME ".1", &before, 0));
	for (size_t generation = 0; generation < 100; generation++) {
		write_some(&disks[generation % 2], &seed);
		fork_disk(&disks[generation % 2], &disks[(generation + 1) % 2],
			  FCVM_STACK_TEMPORARY);
		check_contents(&disks[(generation + 1) % 2]);
	}
	must(fstatat(disks[0].dirfd, NAME ".1", &after, 0));
	ck_assert_uint_eq(after.st_ino, before.st_ino);
	remove_disk(&disks[0]);
	remove_disk(&disks[1]);
}
END_TEST

static void trim_all(struct disk *disk)
{
	must(fcvm_trim_begin(&disk->stack));
	for (struct fcvm_extent range = { 0 }; fcvm_trim_next_range(&disk->stack, &range) > 0;)
		must(fcvm_trim_discard(&disk->stack, range));
	must(fcvm_trim_end(&disk->stack));
	memset(disk->now, 0, WINDOW_SIZE);
	check_contents(disk);
}

START_TEST(freed_pages_leave_a_sealed_layer_once_no_other_disk_has_it)
{
	static struct disk parent, child;

	create_disk(&parent, FCVM_STACK_DURABLE);
	write_range(&parent, (struct fcvm_extent){ 0, WINDOW_SIZE }, 1);
	fork_disk(&parent, &child, FCVM_STACK_DURABLE);
	trim_all(&parent);
	check_contents(&child);
	remove_disk(&child);
	ck_assert_int_ge(fcvm_allocated_size(parent.dirfd, NAME), WINDOW_SIZE);
	trim_all(&parent);
	ck_assert_int_le(fcvm_allocated_size(parent.dirfd, NAME), FCVM_PAGE_SIZE);
	remove_disk(&parent);
}
END_TEST

/* The states that a crash can leave in the directory. */
START_TEST(merge_or_seal_that_was_cut_short_changes_nothing)
{
	static struct disk disk, before;
	uint64_t seed = 2;

	create_disk(&disk, FCVM_STACK_DURABLE);
	for (size_t i = 0; i < 6; i++) {
		write_some(&disk, &seed);
		trim_some(&disk, &seed);
		fork_disk(&disk, &before, FCVM_STACK_TEMPORARY);
	}
	const struct fcvm_stack_files files = files_in(before.dirfd);

	must(fcvm_stack_merge(&disk.stack, &err));
	ck_assert_uint_eq(fcvm_stack_depth(&disk.stack), 2);
	for (unsigned number = 5; number > 0; number--) {
		struct fcvm_stack_path path = fcvm_stack_path(&files, number);

		must(linkat(before.dirfd, path.text, disk.dirfd, path.text, 0));
		crash(&disk);
		ck_assert(memcmp(disk.now, before.now, WINDOW_SIZE) == 0);
	}

	must(mknodat(disk.dirfd, NAME ".99", S_IFREG | 0600, 0));
	crash(&disk);
	/* With the new top lost, the highest layer is one that the other disk has too. */
	must(unlinkat(disk.dirfd, NAME ".6", 0));
	crash(&disk);
	write_range(&disk, (struct fcvm_extent){ 0, WINDOW_SIZE }, 7);
	check_contents(&before);
	remove_disk(&disk);
	remove_disk(&before);
}
END_TEST

void add_stack_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_disk_is_as_its_model_whatever_the_others_do, 0, 8);
	tcase_add_test(tests, depth_stays_bounded_and_a_large_layer_is_not_copied);
	tcase_add_test(tests, freed_pages_leave_a_sealed_layer_once_no_other_disk_has_it);
	tcase_add_test(tests, merge_or_seal_that_was_cut_short_changes_nothing);
}
