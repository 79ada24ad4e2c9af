#include "store/vm_record.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "core/protocol.h"
#include "store/timed_lock.h"
#include "text/format.h"
#include "text/parse.h"

#define JOURNAL_FILE_SIZE ((off_t)FCVM_MIB)

/* A writer that has been stopped must not hold up every other VM. */
#define JOURNAL_LOCK_LIMIT_MS 100

static const char *const status_names[] = {
	"created", "starting", "running", "paused", "restarting", "suspended", "exited",
};

enum fcvm_vm_status fcvm_vm_record_status(const cJSON *record)
{
	enum fcvm_vm_status status = FCVM_VM_CREATED;

	while (status < FCVM_VM_EXITED &&
	       strcmp(status_names[status], fcvm_json_text(record, "status")) != 0)
		status++;
	return status;
}

void fcvm_vm_record_set_status(cJSON *record, enum fcvm_vm_status status)
{
	fcvm_json_set_text(record, "status", status_names[status]);
}

/* Each is STORE/vms/NAME/copy.N/data. */
static void move_mountpoint(cJSON *mount, const char *name)
{
	const char *path = fcvm_json_text(mount, "mountpoint"), *end = strchr(path, '\0');
	FCVM_AUTO_BUFFER struct fcvm_buffer moved = { 0 };

	for (int i = 0; i < 2 && end; i++)
		end = memrchr(path, '/', (size_t)(end - path));
	const char *start = end ? memrchr(path, '/', (size_t)(end - path)) : NULL;

	if (!start)
		return;
	fcvm_buffer_printf(&moved, "%.*s/%s%s", (int)(start - path), path, name, end);
	fcvm_json_set_text(mount, "mountpoint", fcvm_buffer_text(&moved));
}

void fcvm_vm_record_set_name(cJSON *record, const char *name)
{
	cJSON *mount;

	if (strcmp(fcvm_json_text(record, "name"), name) == 0)
		return;
	fcvm_json_set_text(record, "name", name);
	cJSON_ArrayForEach(mount, fcvm_json_get(fcvm_json_get(record, "config"), "mounts"))
		move_mountpoint(mount, name);
}

bool fcvm_vm_record_is_active(const cJSON *record)
{
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	return status == FCVM_VM_STARTING || status == FCVM_VM_RUNNING || status == FCVM_VM_PAUSED;
}

void fcvm_vm_record_note_end(cJSON *record, int status, const char *reason, const char *error)
{
	fcvm_vm_record_set_status(record, FCVM_VM_EXITED);
	fcvm_json_set_text(record, "health_status", "stopped");
	fcvm_json_set_number(record, "exit_code", status);
	fcvm_json_set_text(record, "exit_reason", reason);
	fcvm_json_set_text(record, "error", *error ? error : NULL);
}

void fcvm_vm_record_note_suspension(cJSON *record)
{
	fcvm_vm_record_set_status(record, FCVM_VM_SUSPENDED);
	fcvm_json_set_text(record, "health_status", "stopped");
	fcvm_json_set(record, "exit_code", cJSON_CreateNull());
	fcvm_json_set_text(record, "exit_reason", NULL);
}

struct fcvm_exit fcvm_vm_record_exit(const cJSON *record)
{
	struct fcvm_exit exit = { FCVM_EXIT_FAILURE };

	if (!cJSON_IsNumber(fcvm_json_get(record, "exit_code"))) {
		fcvm_error_set(&exit.error, "it is %s, so its workload has no exit status",
			       fcvm_json_text(record, "status"));
		return exit;
	}
	exit.status = (int)fcvm_json_number(record, "exit_code");
	fcvm_error_set(&exit.error, "%s", fcvm_json_text(record, "error"));
	return exit;
}

const cJSON *fcvm_vm_record_ports(const cJSON *record)
{
	if (!fcvm_vm_record_is_active(record))
		return NULL;
	return fcvm_json_get(fcvm_json_get(record, "config"), "port_mappings");
}

const cJSON *fcvm_vm_record_find(const cJSON *records, const char *id)
{
	const cJSON *record;

	cJSON_ArrayForEach(record, records)
		if (strcmp(fcvm_json_text(record, "vm_id"), id) == 0)
			return record;
	return NULL;
}

int fcvm_journal_open(const struct fcvm_store *store)
{
	int fd = fcvm_open_dir(store->fd, FCVM_STORE_EVENTS);

	if (fd != -ENOENT)
		return fd;
	if (mkdirat(store->fd, FCVM_STORE_EVENTS, 0700) < 0 && errno != EEXIST)
		return fcvm_errno();
	return fcvm_open_dir(store->fd, FCVM_STORE_EVENTS);
}

static struct fcvm_phrase journal_file(int64_t number)
{
	struct fcvm_phrase name;

	snprintf(name.text, sizeof(name.text), "%lld", (long long)number);
	return name;
}

/*
 * The files are numbered. When the newest is full, the next is begun and the one before it goes.
 * One with another link belongs to a copy of the store too, and counts as full.
 */
static int open_journal_file(int dirfd, bool is_locked)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_error ignored;
	struct stat status;
	int64_t newest = 1, number;

	fcvm_list_dir(dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (fcvm_parse_number(names.items[i], newest, INT64_MAX - 2, &number, &ignored) ==
		    0)
			newest = number;
	if (is_locked && fstatat(dirfd, journal_file(newest).text, &status, 0) == 0 &&
	    (status.st_size >= JOURNAL_FILE_SIZE || status.st_nlink > 1))
		unlinkat(dirfd, journal_file(newest++ - 1).text, 0);
	return openat(dirfd, journal_file(newest).text,
		      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* A line starts with a newline too, so that one which was cut short spoils no other. */
static void append_event(const struct fcvm_store *store, cJSON *event)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_journal_open(store);
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	if (dirfd < 0)
		return;
	FCVM_AUTO_CLOSE int fd = open_journal_file(
		dirfd, fcvm_lock_within(dirfd, LOCK_EX, JOURNAL_LOCK_LIMIT_MS) == 0);

	fcvm_json_set_text(event, "at", fcvm_format_now().text);
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(event);

	fcvm_buffer_printf(&line, "\n%s\n", text ?: "");
	if (fd >= 0 && !line.failed)
		fcvm_write_all(fd, line.data, line.length);
}

void fcvm_vm_record_announce(const struct fcvm_store *store, const cJSON *record,
			     const char *action, const char *key, const char *value)
{
	const cJSON *config = fcvm_json_get(record, "config"),
		    *labels = fcvm_json_get(config, "labels");
	cJSON *attributes =
		cJSON_IsObject(labels) ? cJSON_Duplicate(labels, true) : cJSON_CreateObject();
	FCVM_AUTO_JSON cJSON *event = cJSON_CreateObject();

	fcvm_json_set_text(attributes, "image", fcvm_json_text(config, "image"));
	fcvm_json_set_text(attributes, "name", fcvm_json_text(record, "name"));
	if (key)
		fcvm_json_set_text(attributes, key, value);
	fcvm_json_set_text(event, "Type", "container");
	fcvm_json_set_text(event, "Action", action);
	cJSON *actor = cJSON_AddObjectToObject(event, "Actor");

	fcvm_json_set_text(actor, "ID", fcvm_json_text(record, "vm_id"));
	fcvm_json_set(actor, "Attributes", attributes);
	append_event(store, event);
}

void fcvm_vm_record_announce_end(const struct fcvm_store *store, const cJSON *record)
{
	char status[16];

	snprintf(status, sizeof(status), "%d", fcvm_vm_record_exit(record).status);
	if (strcmp(fcvm_json_text(record, "exit_reason"), "oom") == 0)
		fcvm_vm_record_announce(store, record, "oom", NULL, NULL);
	if (fcvm_vm_record_status(record) == FCVM_VM_SUSPENDED)
		fcvm_vm_record_announce(store, record, "suspend", NULL, NULL);
	else
		fcvm_vm_record_announce(store, record, "die", "exitCode", status);
}
