/* The tables of running VMs and their fork points, against a model in which a fork is a full copy.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "memory/live.h"
#include "unit.h"

/* More than one step of a fork, and not a whole number of words of a bitmap. */
#define PAGES ((size_t)700)
#define MAX_VMS 6
#define MAX_POINTS 6

/* Each byte of a page has the page's value. */
struct point {
	struct fcvm_table table;
	uint8_t model[PAGES];
	bool may_be_lost;
};

/* What a VMM and its kernel would be. */
struct vm {
	struct fcvm_page_owner owner;
	struct fcvm_live live;
	struct point own;
	uint8_t values[PAGES];
	bool is_present[PAGES], is_protected[PAGES];
	bool is_dead;
};

static struct fcvm_error err;
static struct fcvm_pool pool;
static struct vm vms[MAX_VMS];
static struct point root, points[MAX_POINTS];
static uint64_t state;
static size_t pages_copied;
static bool peeks;

static int read_vm(const struct fcvm_page_owner *owner, uint64_t page, size_t count, uint8_t *out)
{
	const struct vm *vm = (const struct vm *)owner;

	for (size_t i = 0; i < count && !vm->is_dead; i++) {
		if (!vm->is_protected[page + i])
			ck_abort_msg("a page was read that its VM could write");
		memset(out + i * FCVM_PAGE_SIZE, vm->values[page + i], FCVM_PAGE_SIZE);
	}
	pages_copied += count;
	return vm->is_dead ? -EIO : 0;
}

static int protect_vm(const struct fcvm_page_owner *owner, uint64_t page, size_t count)
{
	struct vm *vm = (struct vm *)owner;

	memcpy(vm->is_protected + page, vm->is_present + page, count);
	return 0;
}

/* False if the pages are lost. */
static bool read_and_compare(struct point *point, size_t page, size_t count)
{
	static uint8_t bytes[PAGES * FCVM_PAGE_SIZE], expected[FCVM_PAGE_SIZE];
	struct fcvm_batch batch = { 0 };

	(peeks && next_random(&state, 2) ? fcvm_table_peek : fcvm_table_read)(&point->table, &batch,
									      page, count, bytes);
	int r = fcvm_batch_flush(&batch);

	if (r < 0 && !(r == -EOWNERDEAD && point->may_be_lost))
		ck_abort_msg("a read failed with %d", r);
	for (size_t i = 0; i < count && r == 0; i++) {
		memset(expected, point->model[page + i], sizeof(expected));
		if (memcmp(bytes + i * FCVM_PAGE_SIZE, expected, sizeof(expected)) != 0)
			ck_abort_msg("page %zu is wrong", page + i);
	}
	return r == 0;
}

static void touch(struct vm *vm, size_t page, bool writes)
{
	if (!vm->is_present[page]) {
		if (!read_and_compare(&vm->own, page, 1))
			return;
		vm->values[page] = vm->own.model[page];
		vm->is_present[page] = true;
		fcvm_live_claim(&vm->live, page, 1);
	}
	if (writes && vm->is_protected[page]) {
		fcvm_live_claim(&vm->live, page, 1);
		vm->is_protected[page] = false;
	}
	if (writes)
		vm->values[page] = vm->own.model[page] = (uint8_t)next_random(&state, 5);
}

static void run(struct vm *vm)
{
	for (uint32_t runs = next_random(&state, 6); runs > 0; runs--) {
		size_t page = next_random(&state, PAGES), count = 1 + next_random(&state, 80);
		bool writes = next_random(&state, 3) > 0;

		for (size_t end = MIN(page + count, PAGES); page < end; page++)
			touch(vm, page, writes);
	}
}

static void start(struct vm *vm, struct point *origin)
{
	*vm = (struct vm){ { read_vm, protect_vm }, .own.may_be_lost = origin->may_be_lost };
	memcpy(vm->own.model, origin->model, PAGES);
	ck_assert_int_eq(
		fcvm_live_open(&vm->live, &vm->own.table, &origin->table, &vm->owner, &err), 0);
}

static void drop(struct point *point)
{
	fcvm_table_close(&point->table);
	*point = (struct point){ 0 };
}

static void fork_into(struct vm *vm, struct point *point)
{
	FCVM_AUTO_FREE uint64_t *spared = fcvm_bits_new(PAGES);

	for (int i = 0; i < 20; i++)
		fcvm_bits_set(spared, next_random(&state, PAGES - 4), 4, true);
	drop(point);
	ck_assert_int_eq(fcvm_live_begin_point(&vm->live, spared, &point->table, &err), 0);
	run(vm);
	size_t copied_before = pages_copied;

	ck_assert_int_eq(fcvm_live_fix_point(&vm->live, &point->table, &err), 0);
	ck_assert_uint_eq(pages_copied, copied_before);
	memcpy(point->model, vm->own.model, PAGES);
	point->may_be_lost = vm->own.may_be_lost;
}

static void mark_if_it_needs(const struct vm *vm, struct point *point)
{
	for (size_t page = 0; point != &vm->own && point->table.sources && page < PAGES; page++)
		if (vm->is_protected[page] && point->table.sources[page].kind == FCVM_SOURCE_LIVE &&
		    point->table.sources[page].position == vm->own.table.sources[page].position)
			point->may_be_lost = true;
}

static void end(struct vm *vm, bool is_killed)
{
	if (vm->live.table && !is_killed)
		ck_assert_int_eq(fcvm_live_save_shared(&vm->live), 0);
	for (size_t i = 0; is_killed && i < MAX_POINTS; i++)
		mark_if_it_needs(vm, &points[i]);
	for (size_t i = 0; is_killed && i < MAX_VMS; i++)
		mark_if_it_needs(vm, &vms[i].own);
	vm->is_dead = true;
	fcvm_live_close(&vm->live);
}

static void open_root(void)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, "memory");
	uint8_t bytes[FCVM_PAGE_SIZE];

	for (size_t page = 0; page < PAGES; page += 1 + next_random(&state, 2)) {
		memset(bytes, root.model[page] = (uint8_t)(10 + page % 200), sizeof(bytes));
		ck_assert_int_eq(fcvm_pwrite_all(fd, bytes, sizeof(bytes), page * sizeof(bytes)),
				 0);
	}
	ck_assert_int_eq(fcvm_pool_open(&pool, &err), 0);
	ck_assert_int_eq(fcvm_table_init(&root.table, PAGES * FCVM_PAGE_SIZE, &err), 0);
	ck_assert_int_eq(fcvm_table_add_flat(&root.table, dirfd, "memory", &err), 0);
	root.table.pool = &pool;
}

static size_t pages_in_pool(void)
{
	struct stat status;

	ck_assert_int_eq(fstat(pool.fd, &status), 0);
	return (size_t)status.st_blocks * 512 / FCVM_PAGE_SIZE;
}

static void close_all(void)
{
	for (size_t i = 0; i < MAX_VMS; i++)
		end(&vms[i], false);
	for (size_t i = 0; i < MAX_POINTS; i++) {
		if (points[i].table.sources)
			read_and_compare(&points[i], 0, PAGES);
		drop(&points[i]);
	}
	ck_assert_uint_eq(pool.slots_in_use, 0);
	ck_assert_uint_eq(pool.slots_lost, 0);
	if (fcvm_memory_files_have_exact_holes())
		ck_assert_uint_eq(pages_in_pool(), 0);
	drop(&root);
	fcvm_pool_close(&pool);
}

static void take_step(bool kills)
{
	struct vm *vm = &vms[next_random(&state, MAX_VMS)];
	struct point *point = &points[next_random(&state, MAX_POINTS)];
	uint32_t kind = next_random(&state, 12), page = next_random(&state, PAGES);
	uint32_t count = 1 + next_random(&state, 100);

	if (!vm->live.table)
		start(vm, point->table.sources ? point : &root);
	else if (kind < 4)
		run(vm);
	else if (kind < 7)
		fork_into(vm, point);
	else if (kind < 8)
		drop(point);
	else if (kind < 10)
		end(vm, kills && kind == 9);
	else if (point->table.sources)
		read_and_compare(point, page, MIN(count, PAGES - page));
}

START_TEST(forks_agree_with_full_copies)
{
	state = (uint64_t)_i;
	peeks = true;
	open_root();
	for (int step = 0; step < 400; step++)
		take_step(_i % 2);
	close_all();
}

START_TEST(copies_are_shared_and_go_with_their_last_user)
{
	open_root();
	start(&vms[0], &root);
	for (size_t page = 0; page < PAGES; page++)
		touch(&vms[0], page, false);
	for (size_t i = 0; i < 2; i++) {
		memcpy(points[i].model, root.model, PAGES);
		ck_assert_int_eq(fcvm_live_begin_point(&vms[0].live, NULL, &points[i].table, &err),
				 0);
	}
	ck_assert_uint_eq(pages_copied, 0);
	ck_assert(read_and_compare(&points[0], 0, PAGES) && read_and_compare(&points[1], 0, PAGES));
	ck_assert_uint_eq(pages_copied, PAGES);
	drop(&points[0]);
	ck_assert_uint_gt(pages_in_pool(), 0);
	drop(&points[1]);
	ck_assert(pages_in_pool() == 0 || !fcvm_memory_files_have_exact_holes());

	/* With nobody to save them for, the VM has its pages back for nothing. */
	for (size_t page = 0; page < PAGES; page++)
		touch(&vms[0], page, true);
	ck_assert_uint_eq(pages_copied, PAGES);
	close_all();
}

START_TEST(a_kill_loses_only_what_was_not_saved)
{
	open_root();
	start(&vms[0], &root);
	touch(&vms[0], 1, true);
	touch(&vms[0], 2, true);
	memcpy(points[0].model, vms[0].own.model, PAGES);
	ck_assert_int_eq(fcvm_live_begin_point(&vms[0].live, NULL, &points[0].table, &err), 0);
	touch(&vms[0], 1, true);
	ck_assert_int_eq(fcvm_pool_check(&pool, points[0].table.sources, PAGES), 0);
	end(&vms[0], true);
	ck_assert_int_eq(fcvm_pool_check(&pool, points[0].table.sources, PAGES), -EOWNERDEAD);
	ck_assert(read_and_compare(&points[0], 0, 2) && read_and_compare(&points[0], 3, PAGES - 3));
	ck_assert(!read_and_compare(&points[0], 2, 1));
	close_all();
}

void add_fork_tests(TCase *tests)
{
	tcase_add_loop_test(tests, forks_agree_with_full_copies, 0, 30);
	tcase_add_test(tests, copies_are_shared_and_go_with_their_last_user);
	tcase_add_test(tests, a_kill_loses_only_what_was_not_saved);
}
