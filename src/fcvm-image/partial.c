#include "partial.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"

struct partial_name partial_name(const char *kind, struct digest key)
{
	struct partial_name name;

	snprintf(name.text, sizeof(name.text), FCVM_STORE_TRANSFERS "/%.14s-%s", kind, key.digits);
	return name;
}

int partial_open(const struct fcvm_store *store, struct partial_name name)
{
	struct stat status;

	if (mkdirat(store->fd, FCVM_STORE_TRANSFERS, 0700) < 0 && errno != EEXIST)
		return fcvm_errno();
	FCVM_AUTO_CLOSE int fd = openat(store->fd, name.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return fcvm_errno();
	/* Whoever had it until now may have removed it, and the name may be another's again. */
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0 || status.st_nlink == 0)
		return -EBUSY;
	return fcvm_take_fd(&fd);
}

void partial_remove(const struct fcvm_store *store, struct partial_name name)
{
	unlinkat(store->fd, name.text, 0);
}

/* Not every file system has O_TMPFILE. */
int partial_open_nameless(const struct fcvm_store *store, struct fcvm_error *err)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;

	int r = fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	r = fcvm_create_file(stage.fd, "blob");
	return r < 0 ? fcvm_fail_code(err, r, "write to the store") : r;
}
