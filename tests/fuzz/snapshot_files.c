/* The same bytes as each kind of file that a snapshot has, and as an exported snapshot. */
#include <fcntl.h>

#include "fcvm-uffd/working_set.h"
#include "fuzz.h"
#include "layer/pack.h"
#include "store/log.h"
#include "store/snapshot.h"
#include "store/transfer.h"
#include "text/mount.h"
#include "vmm/machine.h"

#define PAGE_COUNT (FCVM_MIB / FCVM_PAGE_SIZE)

static struct fcvm_store store = FCVM_STORE_INIT;
static struct fcvm_error err;

static void put_file(const char *name, const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(store.fd, name);

	require(fcvm_write_all(fd, data, size) == 0);
}

static void try_as_pack(int fd)
{
	static uint8_t pages[FCVM_MIB];
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	struct fcvm_batch batch = { 0 };

	require(fcvm_table_init(&memory, FCVM_MIB, &err) == 0);
	if (fcvm_table_add_pack(&memory, AT_FDCWD, fcvm_fd_path(fd).text, &err) < 0)
		return;
	fcvm_table_read(&memory, &batch, 1, 2, pages);
	fcvm_table_read(&memory, &batch, 0, PAGE_COUNT, pages);
	fcvm_batch_flush(&batch);
}

static void try_as_record(void)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = { fcvm_open_dir(store.fd, ".") };
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts mounts = { 0 };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_machine machine;

	if (fcvm_snapshot_read_record(&snapshot, &err) < 0)
		return;
	const cJSON *config = fcvm_json_get(snapshot.record, "config");

	fcvm_snapshot_files(&snapshot, &names);
	for (size_t i = 0; i < names.count; i++)
		require(!strchr(names.items[i], '/'));
	if (fcvm_machine_from_json(config, &machine, &err) == 0)
		fcvm_cpu_check(&machine.cpu, &err);
	fcvm_mounts_from_json(fcvm_json_get(config, "mounts"), &mounts, &err);
}

static void try_as_log(void)
{
	struct fcvm_log_reader reader = FCVM_LOG_READER_INIT(store.fd);

	for (struct fcvm_log_entry entry; fcvm_log_read(&reader, &entry) > 0;)
		free(text_of(entry.data.data, entry.data.length));
	fcvm_log_reader_close(&reader);
}

static void try_as_working_set(void)
{
	struct working_set set;
	size_t count;

	working_set_open(&set, store.fd, "shared", PAGE_COUNT);
	const struct page_run *runs = working_set_runs(&set, &count);

	for (size_t i = 0; i < count; i++)
		require(runs[i].first < PAGE_COUNT && runs[i].count <= PAGE_COUNT - runs[i].first);
	fcvm_buffer_free(&set.runs);
	fcvm_close(&set.draft);
}

static void try_as_stream(int fd)
{
	FCVM_AUTO_FREE char *tag = NULL;

	if (fcvm_snapshot_import(&store, fd, NULL, &tag, &err) == 0)
		require(fcvm_snapshot_discard(&store, tag, &err) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_CLOSE int fd = file_of(data, size);

	if (store.fd < 0)
		require(fuzz_place() && fcvm_store_open(&store, &err) == 0);
	put_file(FCVM_SNAPSHOT_RECORD, data, size);
	put_file("log.0", data, size);
	put_file("working-set.shared", data, size);
	try_as_pack(fd);
	try_as_record();
	try_as_log();
	try_as_working_set();
	try_as_stream(fd);
	return 0;
}
