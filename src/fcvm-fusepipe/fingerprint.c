#include "fingerprint.h"

#include "core/error.h"
#include "disk/checksum.h"

/* The guest is frozen meanwhile, and may have gigabytes open. */
#define SUMMED_SIZE FCVM_MIB

int fingerprint_take(const struct file *file, struct fingerprint *ret)
{
	FCVM_AUTO_FREE uint8_t *start = malloc(SUMMED_SIZE);
	uint64_t seed = (uint64_t)file->real.st_size;

	if (!start)
		return -ENOMEM;
	ssize_t count = pread(file->fd, start, SUMMED_SIZE, 0);

	if (count < 0)
		return fcvm_errno();
	/* In whole seconds, which tar and scp keep too. */
	if (file->real.st_size > count)
		seed ^= (uint64_t)file->real.st_mtime << 32;
	*ret = (struct fingerprint){ file->key.number, file->key.birth_ns,
				     fcvm_checksum_bytes(start, (size_t)count, seed) };
	return 0;
}

int fingerprint_match(const struct fingerprint *print, const struct file *file,
		      bool must_be_unchanged)
{
	struct fingerprint now;

	/* Without a birth, the number may have passed to the file that replaced it. */
	if (!must_be_unchanged && print->birth_ns != 0 && print->birth_ns == file->key.birth_ns &&
	    print->number == file->key.number)
		return 0;
	return fingerprint_take(file, &now) ?: now.sum == print->sum ? 0 : -ESTALE;
}
