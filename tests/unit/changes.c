#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/io.h"
#include "layer/pack.h"
#include "unit.h"
#include "vmm/changes.h"
#include "vmm/differences.h"

#define PAGES ((size_t)333)
#define SIZE (PAGES * FCVM_PAGE_SIZE)

static struct fcvm_error err;
static uint8_t model[SIZE], actual[SIZE];

/* Few values, so that a page often becomes what it once was. Zeros are a balloon's holes. */
static void change_guest(int guest, uint64_t *state)
{
	size_t count = 1 + next_random(state, 1U << next_random(state, 9));
	size_t start = next_random(state, (uint32_t)(PAGES - count)) * FCVM_PAGE_SIZE;
	size_t size = count * FCVM_PAGE_SIZE;

	memset(model + start, (int)next_random(state, 3), size);
	ck_assert_int_eq(model[start] ? fcvm_pwrite_all(guest, model + start, size, start)
				      : fcvm_punch_hole(guest, start, size),
			 0);
}

static void take_differences(const struct fcvm_changes *changes, int guest)
{
	FCVM_AUTO_TABLE struct fcvm_table saved = { 0 };
	const unsigned all = FCVM_CHANGES_BASE | FCVM_CHANGES_KEPT | FCVM_CHANGES_NEW;

	ck_assert_int_eq(fcvm_changes_prepare(changes, &err), 0);
	ck_assert_int_eq(fcvm_changes_read(changes, all, &saved, &err), 0);
	ck_assert_int_eq(fcvm_copy_file_differences(guest, &saved, changes->new_fd, &err), 0);
}

static void check_stack(int dirfd, const struct fcvm_list *names, size_t most)
{
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	struct fcvm_batch batch = { 0 };

	ck_assert(fcvm_layers_are_valid(names, most));
	ck_assert_int_eq(fcvm_table_init(&memory, SIZE, &err), 0);
	ck_assert_int_eq(fcvm_layers_add(&memory, dirfd, names, 0, &err), 0);
	fcvm_table_read(&memory, &batch, 0, PAGES, actual);
	ck_assert_int_eq(fcvm_batch_flush(&batch), 0);
	ck_assert(memcmp(actual, model, SIZE) == 0);
}

static void fail_to_keep(struct fcvm_changes *changes, size_t most_below)
{
	ck_assert_int_eq(mkdirat(changes->dirfd, "changes.new", 0700), 0);
	ck_assert_int_lt(fcvm_changes_keep(changes, 1, most_below, &err), 0);
	ck_assert_int_eq(unlinkat(changes->dirfd, "changes.new", AT_REMOVEDIR), 0);
}

/* Returns the directory of the save. */
static int save(struct fcvm_changes *changes, bool is_for_fork, struct fcvm_list *names)
{
	size_t most_packs = is_for_fork ? FCVM_MAX_CHANGE_LAYERS : 1;
	size_t most = is_for_fork ? FCVM_MAX_POINT_LAYERS : FCVM_MAX_STORED_LAYERS;
	int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());

	fcvm_list_free(names);
	ck_assert_int_eq(fcvm_changes_keep(changes, most_packs, most - most_packs, &err), 0);
	ck_assert_int_ge(fcvm_changes_link(changes, dirfd, names, &err), 0);
	check_stack(dirfd, names, most);
	return dirfd;
}

/* Each generation runs in the directory of the last one's last save. Only some make snapshots. */
START_TEST(saves_agree_with_the_guest_over_generations)
{
	FCVM_AUTO_CLOSE int guest = memfd_create("guest", MFD_CLOEXEC);
	FCVM_AUTO_CLOSE int home = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_LIST struct fcvm_list layers = { 0 };
	uint64_t state = (uint64_t)_i;

	memset(model, 0, SIZE);
	ck_assert_int_eq(ftruncate(guest, SIZE), 0);
	for (int generation = 0; generation < 14; generation++) {
		struct fcvm_changes changes = { home, &layers, SIZE, .new_fd = -1 };
		struct fcvm_list names = { 0 };
		int point = -1;

		ck_assert_int_eq(fcvm_changes_open(&changes, &err), 0);
		for (int step = 0; step < 6 || point < 0; step++) {
			change_guest(guest, &state);
			take_differences(&changes, guest);
			fcvm_close(&point);
			if (next_random(&state, 4) == 0)
				fail_to_keep(&changes, 1 + next_random(&state, 20));
			else
				point = save(&changes, _i % 2 || next_random(&state, 8), &names);
		}
		fcvm_changes_close(&changes);
		fcvm_list_free(&layers);
		close(home);
		layers = names;
		home = point;
	}
}

void add_changes_tests(TCase *tests)
{
	tcase_add_loop_test(tests, saves_agree_with_the_guest_over_generations, 0, 4);
}
