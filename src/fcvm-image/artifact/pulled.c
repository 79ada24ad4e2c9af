#include "pulled.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/checksum.h"
#include "store/record.h"
#include "text/format.h"

#define RECORD "pulled.json"
#define FORMAT 1
#define LOCK_FILE "pulls.lock"

static cJSON *load(int snapshot_fd)
{
	struct fcvm_error ignored;
	cJSON *record = NULL;

	if (snapshot_fd >= 0)
		fcvm_record_load(snapshot_fd, RECORD, FORMAT, &record, &ignored);
	return record;
}

int pulled_note(int snapshot_fd, const struct digest *manifest, const char *const *names,
		struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = load(snapshot_fd) ?: fcvm_record_new(FORMAT);
	cJSON *references = fcvm_json_get(record, "references")
				    ?: cJSON_AddObjectToObject(record, "references");

	fcvm_json_set_text(record, "manifest", manifest->digits);
	for (; *names; names++)
		fcvm_json_set_text(references, *names, fcvm_format_now().text);
	return fcvm_record_save(snapshot_fd, RECORD, record, false, err);
}

struct digest pulled_digest(int snapshot_fd)
{
	FCVM_AUTO_JSON cJSON *record = load(snapshot_fd);
	struct digest digest;

	snprintf(digest.digits, sizeof(digest.digits), "%s", fcvm_json_text(record, "manifest"));
	return digest;
}

/* The snapshot whose record has the greatest `score`, if any has one that is not empty. */
static struct snapshot_tag find_best(const struct fcvm_store *store,
				     const char *(*score)(const cJSON *record, const char *wanted),
				     const char *wanted)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };
	struct snapshot_tag found = { "" };
	struct fcvm_phrase best = { "" };

	fcvm_list_dir(store->fd, FCVM_STORE_SNAPSHOTS, &tags);
	for (size_t i = 0; i < tags.count; i++) {
		FCVM_AUTO_CLOSE int fd =
			fcvm_store_open_object(store, FCVM_STORE_SNAPSHOTS, tags.items[i]);
		FCVM_AUTO_JSON cJSON *record = load(fd);

		if (strcmp(score(record, wanted), best.text) <= 0)
			continue;
		snprintf(best.text, sizeof(best.text), "%s", score(record, wanted));
		snprintf(found.text, sizeof(found.text), "%s", tags.items[i]);
	}
	return found;
}

static const char *has_digest(const cJSON *record, const char *digits)
{
	return strcmp(fcvm_json_text(record, "manifest"), digits) == 0 ? "yes" : "";
}

static const char *time_of_reference(const cJSON *record, const char *reference)
{
	return fcvm_json_text(fcvm_json_get(record, "references"), reference);
}

struct snapshot_tag pulled_find_digest(const struct fcvm_store *store,
				       const struct digest *manifest)
{
	return find_best(store, has_digest, manifest->digits);
}

struct snapshot_tag pulled_find_reference(const struct fcvm_store *store, const char *reference)
{
	return find_best(store, time_of_reference, reference);
}

/* Each word has a byte of one empty file, so no lock leaves anything behind. */
int pulled_lock(const struct fcvm_store *store, const char *word, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(store->fd, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct flock byte = {
		.l_type = F_WRLCK,
		.l_start = (off_t)(fcvm_checksum_bytes(word, strlen(word)) >> 2),
		.l_len = 1,
	};

	if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &byte)) < 0)
		return fcvm_fail_errno(err, "lock %s/" LOCK_FILE, store->path);
	return fcvm_take_fd(&fd);
}
