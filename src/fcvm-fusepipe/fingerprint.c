#include "fingerprint.h"

#include "core/clock.h"
#include "core/error.h"
#include "disk/checksum.h"
#include "state_format.h"

/* The guest is frozen meanwhile, and may have gigabytes open. */
#define END_SIZE (512 * FCVM_KIB)

/* Of the file's first `size` bytes. What it has lost of those counts as zeros. */
static int sum_ends(int fd, uint64_t size, uint64_t *ret_sum)
{
	size_t head = MIN(size, END_SIZE), tail = MIN(size - head, END_SIZE);
	FCVM_AUTO_FREE uint8_t *bytes = calloc(head + tail + 1, 1);

	if (!bytes || pread(fd, bytes, head, 0) < 0 ||
	    pread(fd, bytes + head, tail, (off_t)(size - tail)) < 0)
		return fcvm_errno();
	*ret_sum = fcvm_checksum_bytes(bytes, head + tail);
	return 0;
}

static int64_t modified_ns(const struct file *file)
{
	return (int64_t)((uint64_t)file->real.st_mtim.tv_sec * FCVM_NS_PER_S) +
	       file->real.st_mtim.tv_nsec;
}

int fingerprint_take(const struct file *file, struct fingerprint *ret)
{
	*ret = (struct fingerprint){ file->key.number, (uint64_t)file->real.st_size,
				     file->key.birth_ns, modified_ns(file) };
	return sum_ends(file->fd, ret->size, &ret->sum);
}

/* For the middle of a large file, its time has to speak. tar and scp keep only whole seconds. */
static bool has_same_middle(const struct fingerprint *print, const struct file *file)
{
	return print->size <= 2 * END_SIZE || print->modified_ns == modified_ns(file) ||
	       print->modified_ns / FCVM_NS_PER_S * FCVM_NS_PER_S == modified_ns(file);
}

int fingerprint_match(const struct fingerprint *print, const struct file *file, enum leeway leeway)
{
	/* Without a birth, the number may have passed to the file that replaced it. */
	bool is_same_file = print->birth_ns != 0 && print->birth_ns == file->key.birth_ns &&
			    print->number == file->key.number;
	uint64_t size = (uint64_t)file->real.st_size, sum = 0;

	if (is_same_file && leeway == LEEWAY_EDITS)
		return 0;
	if (size == print->size ? !has_same_middle(print, file)
				: size < print->size || !is_same_file || leeway == LEEWAY_NONE)
		return -ESTALE;
	return sum_ends(file->fd, print->size, &sum) ?: sum == print->sum ? 0 : -ESTALE;
}

void fingerprint_put(const struct fingerprint *print, struct fcvm_buffer *fields)
{
	fcvm_put_number(fields, STATE_NUMBER, print->number);
	fcvm_put_number(fields, STATE_FILE_SIZE, print->size);
	fcvm_put_number(fields, STATE_BIRTH_NS, (uint64_t)print->birth_ns);
	fcvm_put_number(fields, STATE_MODIFIED_NS, (uint64_t)print->modified_ns);
	fcvm_put_number(fields, STATE_SUM, print->sum);
}

bool fingerprint_get(struct fcvm_bytes fields, struct fingerprint *ret)
{
	*ret = (struct fingerprint){
		fcvm_get_number(fields, STATE_NUMBER, 0),
		fcvm_get_number(fields, STATE_FILE_SIZE, 0),
		(int64_t)fcvm_get_number(fields, STATE_BIRTH_NS, 0),
		(int64_t)fcvm_get_number(fields, STATE_MODIFIED_NS, 0),
		fcvm_get_number(fields, STATE_SUM, 0),
	};
	return fcvm_get_bytes(fields, STATE_SUM).data;
}
