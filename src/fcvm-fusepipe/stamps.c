#include "stamps.h"

#include <fcntl.h>
#include <string.h>

#include "core/io.h"
#include "state_format.h"

/* About half a million files. */
#define MAX_SIZE (64 * FCVM_MIB)

static struct fcvm_buffer frames;
static bool are_kept;

static void give_up(void)
{
	are_kept = false;
	fcvm_buffer_free(&frames);
}

void stamps_begin(int root)
{
	struct file file = { root };

	are_kept = file_examine(&file) == 0;
	stamps_add("", &file);
}

bool stamps_are_kept(void)
{
	return are_kept;
}

void stamps_add(const char *path, const struct file *file)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_text(&fields, STATE_NAME, path);
	fcvm_put_number(&fields, STATE_NUMBER, file->key.number);
	fcvm_put_number(&fields, STATE_CHANGED_NS, (uint64_t)file_change_time_ns(file));
	fcvm_frame_append(&frames,
			  &(struct fcvm_frame){ STATE_STAMP, .payload = fcvm_bytes_of(&fields) });
	if (!path || !file_is_settled(file) || fields.failed || frames.failed ||
	    frames.length > MAX_SIZE)
		give_up();
}

int stamps_save(int fd)
{
	int r = are_kept ? fcvm_write_all(fd, frames.data, frames.length) : -EAGAIN;

	give_up();
	return r;
}

int stamps_check(int root, struct fcvm_bytes fields, struct fcvm_error *err)
{
	struct fcvm_bytes name = fcvm_get_bytes(fields, STATE_NAME);
	FCVM_AUTO_FREE char *path = strndup((const char *)name.data ?: "", name.length);
	AUTO_FILE(file);

	if (!path)
		return fcvm_fail_memory(err);
	int r = *path ? file_open_beneath(root, path, &file)
		      : file_adopt(&file, fcntl(root, F_DUPFD_CLOEXEC, 0));
	if (r == -EMFILE || r == -ENFILE || r == -ENOMEM)
		return fcvm_fail_code(err, r, "look at %.200s", path);
	if (r < 0 || file.key.number != fcvm_get_number(fields, STATE_NUMBER, 0) ||
	    (uint64_t)file_change_time_ns(&file) != fcvm_get_number(fields, STATE_CHANGED_NS, 0))
		return fcvm_fail(err, -ESTALE, "%.200s has changed", *path ? path : "it");
	return 0;
}
