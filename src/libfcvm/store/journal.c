#include "store/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/timed_lock.h"
#include "store/vm_record.h"
#include "text/format.h"
#include "text/parse.h"

#define JOURNAL_FILE_SIZE ((off_t)FCVM_MIB)

/* A writer that has been stopped must not hold up every other VM. */
#define JOURNAL_LOCK_LIMIT_MS 100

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

void fcvm_journal_add(const struct fcvm_store *store, const cJSON *record, const char *action,
		      const char *key, const char *value)
{
	/* For its user, a pool's member comes into being when it is claimed. */
	if (fcvm_json_flag(record, "is_unclaimed"))
		return;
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

void fcvm_journal_add_end(const struct fcvm_store *store, const cJSON *record)
{
	char status[16];

	snprintf(status, sizeof(status), "%d", fcvm_vm_record_exit(record).status);
	if (strcmp(fcvm_json_text(record, "exit_reason"), "oom") == 0)
		fcvm_journal_add(store, record, "oom", NULL, NULL);
	if (fcvm_vm_record_status(record) == FCVM_VM_SUSPENDED)
		fcvm_journal_add(store, record, "suspend", NULL, NULL);
	else
		fcvm_journal_add(store, record, "die", "exitCode", status);
}
