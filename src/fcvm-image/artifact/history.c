#include "history.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "core/io.h"
#include "fcvm-image/bounds.h"
#include "store/record.h"
#include "text/parse.h"

#define AREA "chunked"
#define FORMAT 1
#define SUM_LENGTH 32
#define MAX_PLACES 8
#define KEPT_S (90L * 24 * 3600)

static cJSON *load(int dirfd, const char *sum)
{
	struct fcvm_error ignored;
	cJSON *record = NULL;

	if (dirfd >= 0 && fcvm_is_hex(sum, SUM_LENGTH, SUM_LENGTH))
		fcvm_record_load(dirfd, sum, FORMAT, &record, &ignored);
	return record;
}

bool history_recall(const struct fcvm_store *store, const char *sum,
		    const struct fcvm_reference *reference, struct fcvm_buffer *leading,
		    struct fcvm_list *repositories)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(store->fd, AREA);
	FCVM_AUTO_JSON cJSON *record = load(dirfd, sum);
	const cJSON *item;

	cJSON_ArrayForEach(item, fcvm_json_get(record, "leading"))
		fcvm_buffer_append(leading, &(uint32_t){ (uint32_t)item->valueint },
				   sizeof(uint32_t));
	cJSON_ArrayForEach(item, fcvm_json_get(record, "places")) {
		const char *rest =
			fcvm_after_prefix(cJSON_GetStringValue(item) ?: "", reference->registry);

		if (rest && *rest == '/' && strcmp(rest + 1, reference->repository) != 0)
			fcvm_list_add(repositories, rest + 1);
	}
	return record;
}

/* The others follow in the file's order. */
static cJSON *describe_leading(const struct chunk_index *index)
{
	cJSON *windows = cJSON_CreateArray();
	size_t count = index->count - 1;

	while (count > 0 && index->chunks[count - 1].window < index->chunks[count].window)
		count--;
	for (size_t i = 0; i < MIN(count, MAX_WORKING_SET_CHUNKS); i++)
		fcvm_json_append(windows, cJSON_CreateNumber(index->chunks[i].window));
	return windows;
}

void history_note(const struct fcvm_store *store, const char *sum,
		  const struct fcvm_reference *reference, const struct chunk_index *index)
{
	FCVM_AUTO_LIST struct fcvm_list earlier = { 0 }, places = { 0 };
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FORMAT);
	struct fcvm_error ignored;

	if (index->count == 0 || !fcvm_is_hex(sum, SUM_LENGTH, SUM_LENGTH))
		return;
	mkdirat(store->fd, AREA, 0700);
	FCVM_AUTO_CLOSE int dirfd = fcvm_store_lock(store, AREA, &ignored);
	FCVM_AUTO_JSON cJSON *old = load(dirfd, sum);

	fcvm_json_strings(old, "places", &earlier);
	fcvm_list_printf(&places, "%s/%s", reference->registry, reference->repository);
	for (size_t i = 0; i < earlier.count && places.count < MAX_PLACES; i++)
		if (!fcvm_list_has(&places, earlier.items[i]))
			fcvm_list_add(&places, earlier.items[i]);
	fcvm_json_set_strings(record, "places", &places);
	fcvm_json_set(record, "leading", describe_leading(index));
	if (dirfd >= 0)
		fcvm_record_save(dirfd, sum, record, false, &ignored);
}

void history_expire(const struct fcvm_store *store)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(store->fd, AREA);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct stat status;

	fcvm_list_dir(dirfd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (fstatat(dirfd, names.items[i], &status, 0) == 0 &&
		    status.st_mtime < time(NULL) - KEPT_S)
			unlinkat(dirfd, names.items[i], 0);
}
