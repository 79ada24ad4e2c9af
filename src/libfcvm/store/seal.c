#include "store/seal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "disk/checksum.h"
#include "memory/layers.h"
#include "text/format.h"

static cJSON *table_of(cJSON *record, const char *key)
{
	return fcvm_json_get(record, key) ?: cJSON_AddObjectToObject(record, key);
}

static struct fcvm_phrase time_of(const struct stat *status)
{
	return fcvm_format_time(status->st_mtim.tv_sec * FCVM_NS_PER_S + status->st_mtim.tv_nsec);
}

void fcvm_seal_restore_time(const struct fcvm_snapshot *snapshot, const char *name)
{
	const char *time = fcvm_json_text(fcvm_json_get(snapshot->record, "times"), name);
	int64_t ns;

	if (fcvm_parse_time(time, &ns) == 0)
		utimensat(snapshot->fd, name,
			  (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
					       { ns / FCVM_NS_PER_S, ns % FCVM_NS_PER_S } },
			  0);
}

/* A VMM that maps a short file dies much later, so even the quickest check has the length. */
static int check_file(const struct fcvm_snapshot *snapshot, const char *name, enum fcvm_check check,
		      struct fcvm_error *err)
{
	const char *expected = fcvm_seal_sum(snapshot->record, name);
	struct fcvm_checksum actual = { "" };
	struct stat status;

	int r = fstatat(snapshot->fd, name, &status, 0) < 0 ? fcvm_errno() : 0;
	if (r < 0 && r != -ENOENT)
		return fcvm_fail_code(err, r, "find its file %s", name);
	if (r < 0 || !*expected ||
	    status.st_size != fcvm_json_number(fcvm_json_get(snapshot->record, "files"), name))
		return fcvm_fail(err, -EBADMSG, "its file %s is missing or damaged", name);
	bool is_touched = !fcvm_seal_is_untouched(snapshot->record, name, &status);

	/* Its fetcher checks each chunk, and then the sum. */
	if (status.st_mode & FCVM_PARTIAL_MODE)
		return check == FCVM_CHECK_ALL ? fcvm_refuse_partial(name, err) : 0;
	if (check == FCVM_CHECK_LENGTHS || (check != FCVM_CHECK_ALL && !is_touched))
		return 0;
	r = fcvm_checksum_file(snapshot->fd, name, &actual);
	if (r < 0)
		return fcvm_fail_code(err, r, "read its file %s", name);
	if (strcmp(actual.digits, expected) != 0) {
		/* So that damage which left the time alone keeps it from running, too. */
		utimensat(snapshot->fd, name, NULL, 0);
		return fcvm_fail(err, -EBADMSG, "its file %s is damaged", name);
	}
	if (is_touched)
		fcvm_seal_restore_time(snapshot, name);
	return 0;
}

static int is_left_out(const char *name, struct fcvm_error *err)
{
	return fcvm_fail(err, -EBADMSG, FCVM_SNAPSHOT_RECORD " leaves out its file %.64s", name);
}

/* Without its highest layer, the memory or a disk would be that of an earlier moment than the rest.
 */
static int check_nothing_is_left_out(const struct fcvm_snapshot *snapshot,
				     const struct fcvm_list *names, struct fcvm_error *err)
{
	struct fcvm_layer_name next = fcvm_layer_name(snapshot->layers.count);
	FCVM_AUTO_LIST struct fcvm_list found = { 0 };
	const cJSON *sealed;

	int r = fcvm_snapshot_find_disk_layers(snapshot->fd, &found);
	if (r < 0)
		return fcvm_fail_code(err, r, "list its files");
	for (size_t i = 0; i < found.count; i++)
		if (!fcvm_list_has(names, found.items[i]))
			return is_left_out(found.items[i], err);
	cJSON_ArrayForEach(sealed, fcvm_json_get(snapshot->record, "files"))
		if (sealed->string && !fcvm_list_has(names, sealed->string))
			return is_left_out(sealed->string, err);
	return faccessat(snapshot->fd, next.text, F_OK, 0) == 0 ? is_left_out(next.text, err) : 0;
}

static bool holds_memory(const struct fcvm_snapshot *snapshot, const char *name)
{
	return strcmp(name, FCVM_SNAPSHOT_STATE) == 0 || fcvm_list_has(&snapshot->layers, name);
}

int fcvm_seal_check(const struct fcvm_snapshot *snapshot, enum fcvm_check check,
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_snapshot_files(snapshot, &names);
	int r = names.failed ? fcvm_fail_memory(err)
			     : check_nothing_is_left_out(snapshot, &names, err);

	for (size_t i = 0; i < names.count && r == 0; i++)
		if (check != FCVM_CHECK_TOUCHED_DISKS || !holds_memory(snapshot, names.items[i]))
			r = check_file(snapshot, names.items[i], check, err);
	return r;
}

static int add_file(struct fcvm_snapshot *snapshot, const char *name, struct fcvm_error *err)
{
	cJSON *checksums = table_of(snapshot->record, "checksums");
	struct fcvm_checksum checksum = { "" };
	struct stat status;

	if (fstatat(snapshot->fd, name, &status, 0) < 0)
		return fcvm_fail_errno(err, "read the snapshot's file %s", name);
	fcvm_json_set_number(table_of(snapshot->record, "files"), name, status.st_size);
	if (fcvm_json_get(checksums, name))
		return 0;
	int r = fcvm_checksum_file(snapshot->fd, name, &checksum);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the snapshot's file %s", name);
	fcvm_seal_set(snapshot->record, name, checksum.digits, &status);
	return 0;
}

int fcvm_seal_add(struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int r = 0;

	fcvm_snapshot_files(snapshot, &names);
	for (size_t i = 0; i < names.count && r == 0; i++)
		r = add_file(snapshot, names.items[i], err);
	return names.failed ? fcvm_fail_memory(err) : r;
}

const char *fcvm_seal_sum(const cJSON *record, const char *name)
{
	return fcvm_json_text(fcvm_json_get(record, "checksums"), name);
}

bool fcvm_seal_is_untouched(const cJSON *record, const char *name, const struct stat *status)
{
	return strcmp(time_of(status).text, fcvm_json_text(fcvm_json_get(record, "times"), name)) ==
	       0;
}

void fcvm_seal_set(cJSON *record, const char *name, const char *sum, const struct stat *status)
{
	fcvm_json_set_text(table_of(record, "checksums"), name, sum);
	fcvm_json_set_text(table_of(record, "times"), name, time_of(status).text);
}

void fcvm_seal_inherit(const cJSON *from, const char *name, cJSON *to)
{
	static const char *const tables[] = { "checksums", "times" };

	for (size_t i = 0; i < FCVM_COUNT(tables); i++) {
		const char *value = fcvm_json_text(fcvm_json_get(from, tables[i]), name);

		if (*value)
			fcvm_json_set_text(table_of(to, tables[i]), name, value);
	}
}
