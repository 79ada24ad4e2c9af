#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "store/log.h"
#include "store/vmdir.h"
#include "unit.h"

static struct fcvm_store store = FCVM_STORE_INIT;
static struct fcvm_error err;

static void open_store(void)
{
	setenv("FCVM_BASE_DIR", temporary_directory(), true);
	ck_assert_int_eq(fcvm_store_open(&store, &err), 0);
}

static void begin_vm(struct fcvm_stage *stage)
{
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FCVM_VM_FORMAT);

	fcvm_json_set_text(record, "status", "running");
	ck_assert_int_eq(fcvm_stage_begin(&store, stage, &err), 0);
	ck_assert_int_eq(fcvm_record_save(stage->fd, FCVM_VM_RECORD, record, false, &err), 0);
}

static size_t count_entries(int dirfd, const char *path)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	ck_assert_int_eq(fcvm_list_dir(dirfd, path, &names), 0);
	return names.count;
}

START_TEST(sweep_takes_only_unlocked_stages)
{
	FCVM_AUTO_STAGE struct fcvm_stage held = FCVM_STAGE_INIT;
	struct fcvm_stage abandoned = FCVM_STAGE_INIT;

	open_store();
	begin_vm(&held);
	begin_vm(&abandoned);
	close(abandoned.fd);
	fcvm_store_sweep(&store);
	ck_assert_uint_eq(count_entries(store.fd, "tmp"), 1);
	ck_assert_uint_eq(count_entries(store.fd, held.path), 1);
}

START_TEST(vm_is_alive_while_it_is_locked)
{
	struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	open_store();
	begin_vm(&stage);
	ck_assert_int_eq(fcvm_stage_publish(&stage, FCVM_STORE_VMS, "a", false, &err), 0);
	ck_assert_int_eq(fcvm_vmdir_open(&store, "a", &vm, &err), 0);
	ck_assert(vm.alive);
	fcvm_stage_end(&stage);
	ck_assert_int_eq(fcvm_vmdir_wait(&vm, &err), 0);
	ck_assert(!vm.alive);
	ck_assert_str_eq(fcvm_json_text(vm.record, "status"), "exited");
}

START_TEST(late_removal_spares_the_names_next_holder)
{
	FCVM_AUTO_STAGE struct fcvm_stage first = FCVM_STAGE_INIT;
	FCVM_AUTO_STAGE struct fcvm_stage second = FCVM_STAGE_INIT;

	open_store();
	begin_vm(&first);
	begin_vm(&second);
	ck_assert_int_eq(fcvm_stage_publish(&first, FCVM_STORE_VMS, "a", true, &err), 0);
	ck_assert_int_eq(fcvm_stage_publish(&second, FCVM_STORE_VMS, "a", true, &err), -EEXIST);
	ck_assert_int_eq(fcvm_store_remove(&store, FCVM_STORE_VMS, "a", first.fd, &err), 0);
	ck_assert_int_eq(fcvm_stage_publish(&second, FCVM_STORE_VMS, "a", true, &err), 0);
	ck_assert_int_eq(fcvm_store_remove(&store, FCVM_STORE_VMS, "a", first.fd, &err), 0);
	ck_assert_uint_eq(count_entries(store.fd, FCVM_STORE_VMS), 1);
}

/* Reads entries that carry consecutive numbers, and returns the number after the last. */
static uint64_t read_numbered(struct fcvm_log_reader *reader, uint64_t next)
{
	struct fcvm_log_entry entry;
	int r;

	while ((r = fcvm_log_read(reader, &entry)) > 0)
		ck_assert_uint_eq(fcvm_load_le(entry.data.data, 8), next++);
	ck_assert_int_eq(r, 0);
	return next;
}

START_TEST(log_is_bounded_and_a_follower_misses_nothing)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	struct fcvm_log_writer writer = FCVM_LOG_WRITER_INIT(dirfd);
	struct fcvm_log_reader follower = FCVM_LOG_READER_INIT(dirfd), latecomer = follower;
	static uint8_t data[60000];
	struct fcvm_log_entry oldest;
	uint64_t followed = 0, count = 1000;

	for (uint64_t number = 0; number < count; number++) {
		fcvm_store_le(data, 8, number);
		ck_assert_int_eq(
			fcvm_log_append(&writer, 1, (struct fcvm_bytes){ data, sizeof(data) }), 0);
		if (number % 97 == 0)
			followed = read_numbered(&follower, followed);
	}
	ck_assert_uint_eq(read_numbered(&follower, followed), count);
	ck_assert_uint_eq(count_entries(dirfd, "."), 2);

	ck_assert_int_eq(fcvm_log_read(&latecomer, &oldest), 1);
	uint64_t first = fcvm_load_le(oldest.data.data, 8);

	ck_assert_uint_ge((count - first) * sizeof(data), FCVM_LOG_FILE_LIMIT);
	ck_assert_uint_le((count - first) * sizeof(data), 2 * FCVM_LOG_FILE_LIMIT);
	ck_assert_uint_eq(read_numbered(&latecomer, first + 1), count);
	ck_assert_uint_eq(follower.gaps, 0);
	ck_assert_uint_eq(latecomer.gaps, 1);
	fcvm_log_reader_close(&follower);
	fcvm_log_reader_close(&latecomer);
}

START_TEST(log_has_a_gap_where_it_could_not_be_written)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	struct fcvm_log_writer writer = FCVM_LOG_WRITER_INIT(dirfd);
	struct fcvm_log_reader reader = FCVM_LOG_READER_INIT(dirfd);
	static uint8_t data[2 * FCVM_MIB];
	const struct fcvm_bytes small = { data, 8 }, large = { data, sizeof(data) };
	struct rlimit usual;

	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
	ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ FCVM_MIB, usual.rlim_max }), 0);
	ck_assert_int_eq(fcvm_log_append(&writer, 1, small), 0);
	ck_assert_int_eq(fcvm_log_append(&writer, 1, large), -EFBIG);
	ck_assert_int_eq(fcvm_log_append(&writer, 1, large), -EFBIG);
	ck_assert_uint_eq(read_numbered(&reader, 0), 1);
	ck_assert_uint_eq(reader.gaps, 1);

	data[0] = 1;
	ck_assert_int_eq(fcvm_log_append(&writer, 1, small), 0);
	ck_assert_uint_eq(read_numbered(&reader, 1), 2);
	ck_assert_uint_eq(reader.gaps, 1);
	setrlimit(RLIMIT_FSIZE, &usual);
	fcvm_log_reader_close(&reader);
	fcvm_log_writer_close(&writer);
}

START_TEST(log_goes_on_after_half_an_entry)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, temporary_directory());
	struct fcvm_log_reader reader = FCVM_LOG_READER_INIT(dirfd);
	uint8_t data[8];

	for (uint64_t number = 0; number < 3; number++) {
		struct fcvm_log_writer writer = FCVM_LOG_WRITER_INIT(dirfd);
		const struct fcvm_bytes entry = { data, sizeof(data) };

		fcvm_store_le(data, 8, number);
		ck_assert_int_eq(fcvm_log_resume(&writer), 0);
		ck_assert_int_eq(fcvm_log_append(&writer, 1, entry), 0);
		ck_assert_int_eq(fcvm_log_append(&writer, 1, entry), 0);
		ck_assert_int_eq(ftruncate(writer.fd, (off_t)writer.length - 1), 0);
		fcvm_log_writer_close(&writer);
	}
	ck_assert_uint_eq(read_numbered(&reader, 0), 3);
	ck_assert_uint_eq(reader.gaps, 0);
	fcvm_log_reader_close(&reader);
}

void add_store_tests(TCase *tests)
{
	tcase_add_test(tests, sweep_takes_only_unlocked_stages);
	tcase_add_test(tests, vm_is_alive_while_it_is_locked);
	tcase_add_test(tests, late_removal_spares_the_names_next_holder);
	tcase_add_test(tests, log_is_bounded_and_a_follower_misses_nothing);
	tcase_add_test(tests, log_has_a_gap_where_it_could_not_be_written);
	tcase_add_test(tests, log_goes_on_after_half_an_entry);
}
