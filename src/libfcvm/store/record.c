#include "store/record.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"

#define MAX_RECORD_SIZE (64 * FCVM_MIB)

cJSON *fcvm_record_new(int format)
{
	cJSON *record = cJSON_CreateObject();

	fcvm_json_set_number(record, "format", format);
	return record;
}

int fcvm_record_load(int dirfd, const char *name, int newest_format, cJSON **ret_record,
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = fcvm_read_file(dirfd, name, MAX_RECORD_SIZE, &text);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", name);
	FCVM_AUTO_JSON cJSON *record = cJSON_ParseWithLength((const char *)text.data, text.length);
	int64_t format = fcvm_json_number(record, "format");

	if (format < 1)
		return fcvm_fail(err, -EBADMSG, "%s is damaged", name);
	if (format > newest_format)
		return fcvm_fail(err, -ENOTSUP,
				 "%s has format %lld and this fcvm reads up to %d; upgrade fcvm",
				 name, (long long)format, newest_format);
	*ret_record = FCVM_TAKE(record);
	return 0;
}

static int write_draft(int dirfd, const char *draft, const char *text, bool durable)
{
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(dirfd, draft);
	int r = fd < 0 ? fd : fcvm_write_all(fd, text, strlen(text));

	return r == 0 && durable && fsync(fd) < 0 ? fcvm_errno() : r;
}

int fcvm_record_save(int dirfd, const char *name, const cJSON *record, bool durable,
		     struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(record);
	char draft[NAME_MAX];

	snprintf(draft, sizeof(draft), "%s.new", name);
	int r = text ? write_draft(dirfd, draft, text, durable) : -ENOMEM;

	/* Renaming over a file makes ext4 start a write to disk, which an exchange does not. */
	if (r == 0 && renameat2(dirfd, draft, dirfd, name, RENAME_EXCHANGE) < 0 &&
	    renameat(dirfd, draft, dirfd, name) < 0)
		r = fcvm_errno();
	unlinkat(dirfd, draft, 0);
	if (r == 0 && durable && fsync(dirfd) < 0)
		r = fcvm_errno();
	return r < 0 ? fcvm_fail_code(err, r, "write %s", name) : 0;
}
