#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/checksum.h"
#include "fcvm-uffd/handshake.h"
#include "layer/pack.h"
#include "memory/layers.h"
#include "unit.h"

/* Not a whole number of windows. */
#define PAGES ((size_t)333)
#define SIZE (PAGES * FCVM_PAGE_SIZE)

static struct fcvm_error err;
static uint8_t model[SIZE];

/* Writes some runs of pages, a few of them zeros, to the file "changes" and to the model. */
static void change_pages(int dirfd, uint64_t *state)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, "changes");

	ck_assert_int_eq(ftruncate(fd, SIZE), 0);
	for (uint32_t runs = next_random(state, 12); runs > 0; runs--) {
		size_t first = next_random(state, PAGES), count = 1 + next_random(state, 50);
		size_t start = first * FCVM_PAGE_SIZE,
		       size = MIN(count, PAGES - first) * FCVM_PAGE_SIZE;
		bool is_zeros = next_random(state, 4) == 0;

		for (size_t i = 0; i < size; i++)
			model[start + i] = is_zeros ? 0 : (uint8_t)next_random(state, 7);
		ck_assert_int_eq(fcvm_pwrite_all(fd, model + start, size, start), 0);
	}
}

static void stack_layers(int dirfd, uint64_t *state, struct fcvm_list *names)
{
	memset(model, 0, SIZE);
	for (size_t height = 0, count = 1 + next_random(state, FCVM_MAX_STORED_LAYERS);
	     height < count; height++) {
		FCVM_AUTO_TABLE struct fcvm_table changes = { 0 };
		bool is_flat = height == 0 && next_random(state, 2);

		change_pages(dirfd, state);
		fcvm_list_add(names, is_flat ? FCVM_FLAT_LAYER : fcvm_layer_name(height).text);
		FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, names->items[height]);

		ck_assert_int_eq(fcvm_table_init(&changes, SIZE, &err), 0);
		ck_assert_int_eq(fcvm_table_add_flat(&changes, dirfd, "changes", &err), 0);
		ck_assert_int_eq(
			is_flat ? fcvm_table_write_flat(&changes, fd)
				: fcvm_table_write_pack(&changes, fd, next_random(state, 2)),
			0);
	}
}

START_TEST(table_agrees_with_a_full_copy)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_TABLE struct fcvm_table memory = { .keeps_pages = _i % 2 };
	FCVM_AUTO_RINGS struct fcvm_rings rings = { 0 };
	struct fcvm_batch batch = { &rings };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	static uint8_t read[SIZE];
	uint64_t state = (uint64_t)_i;

	fcvm_rings_open(&rings, _i % 3 != 0, FCVM_BATCH_SIZE);
	stack_layers(dirfd, &state, &names);
	ck_assert(fcvm_layers_are_valid(&names, FCVM_MAX_STORED_LAYERS));
	ck_assert_int_eq(fcvm_table_init(&memory, SIZE, &err), 0);
	ck_assert_int_eq(fcvm_layers_add(&memory, dirfd, &names, 0, &err), 0);
	for (int i = 0; i < 30; i++) {
		size_t first = i ? next_random(&state, PAGES) : 0;
		size_t count = i ? 1 + next_random(&state, (uint32_t)(PAGES - first)) : PAGES;

		if (i % 5 == 1)
			fcvm_table_prefetch(&memory, first, count);
		memset(read, 0xee, SIZE);
		fcvm_table_read(&memory, &batch, first, count, read);
		ck_assert_int_eq(fcvm_batch_flush(&batch), 0);
		ck_assert(memcmp(read, model + first * FCVM_PAGE_SIZE, count * FCVM_PAGE_SIZE) ==
			  0);
	}
}
END_TEST

/* Only the file's checksum finds all damage. Here it must never lead outside a buffer. */
START_TEST(damaged_pack_is_refused_or_read_safely)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY);
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_checksum before, after;
	uint64_t state = (uint64_t)_i;
	uint8_t byte;

	stack_layers(dirfd, &state, &names);
	ck_assert_ptr_nonnull(names.items);
	const char *top = names.items[names.count - 1];
	FCVM_AUTO_CLOSE int fd = openat(dirfd, top, O_RDWR);
	off_t size = lseek(fd, 0, SEEK_END);
	off_t at = _i % 2 ? size - 1 - next_random(&state, 48) : next_random(&state, 32);

	if (size == 0)
		return;
	ck_assert_int_eq(fcvm_checksum_file(dirfd, top, &before), 0);
	ck_assert_int_eq(pread(fd, &byte, 1, at), 1);
	byte ^= (uint8_t)(1U << next_random(&state, 8));
	ck_assert_int_eq(pwrite(fd, &byte, 1, at), 1);
	ck_assert_int_eq(fcvm_checksum_file(dirfd, top, &after), 0);
	ck_assert_str_ne(before.digits, after.digits);

	ck_assert_int_eq(fcvm_table_init(&memory, SIZE, &err), 0);
	int r = fcvm_layers_add(&memory, dirfd, &names, 0, &err)
			?: fcvm_table_write_flat(&memory, nowhere);

	ck_assert(r == 0 || r == -EBADMSG || r == -ENOTSUP);
}
END_TEST

/* Snapshots keep these sums, so the value must never change. */
START_TEST(checksum_ignores_holes)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, "file");
	struct fcvm_checksum sum;

	memset(model, 0, SIZE);
	ck_assert_int_eq(fcvm_pwrite_all(fd, "fcvm", 4, SIZE), 0);
	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(fcvm_checksum_file(dirfd, "file", &sum), 0);
		ck_assert_str_eq(sum.digits, "9e00a5be044806c8695ba010bf6dc4d7");
		ck_assert_int_eq(fcvm_pwrite_all(fd, model, SIZE, 0), 0);
	}
}
END_TEST

#define REGION(address, size, offset, page)                                                        \
	"{\"base_host_virt_addr\":" #address ",\"size\":" #size ",\"offset\":" #offset             \
	",\"page_size\":" #page "}"

static const struct {
	const char *text;
	int result;
} handshakes[] = {
	{ "[" REGION(8192, 4096, 0, 4096) "," REGION(2097152, 2097152, 2097152, 2097152) "]", 0 },
	{ "[" REGION(8192, 4096, 0, 4096), -EAGAIN },
	{ "[]", -EPROTO },
	{ "[1]", -EPROTO },
	{ "{}", -EPROTO },
	{ "[" REGION(8192, 4096, 0, 8192) "]", -EPROTO },
	{ "[" REGION(8193, 4096, 0, 4096) "]", -EPROTO },
	{ "[" REGION(8192, -4096, 0, 4096) "]", -EPROTO },
	{ "[" REGION(8192, 1e300, 0, 4096) "]", -EPROTO },
	{ "[" REGION(8192, 4096, 4194304, 4096) "]", -ERANGE },
	{ "[" REGION(8192, 8192, 0, 4096) "," REGION(65536, 4096, 4096, 4096) "]", -EPROTO },
};

START_TEST(handshakes_are_checked)
{
	const char *text = handshakes[_i].text;
	struct layout layout;

	ck_assert_int_eq(handshake_parse(text, strlen(text), 1024, &layout, &err),
			 handshakes[_i].result);
}
END_TEST

void add_memory_tests(TCase *tests)
{
	tcase_add_loop_test(tests, table_agrees_with_a_full_copy, 0, 30);
	tcase_add_loop_test(tests, damaged_pack_is_refused_or_read_safely, 0, 60);
	tcase_add_test(tests, checksum_ignores_holes);
	tcase_add_loop_test(tests, handshakes_are_checked, 0, FCVM_COUNT(handshakes));
}
