#include "builder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "check.h"
#include "confinement.h"
#include "core/io.h"
#include "disk/tree.h"
#include "identity.h"

/* Holds one more name of each such file, which is its number. */
#define LINKS "links"

static int workplace_fd = -1;

int builder_open(const char *workplace, struct fcvm_error *err)
{
	workplace_fd = fcvm_open_dir(AT_FDCWD, workplace);
	if (workplace_fd < 0 || mkdirat(workplace_fd, LINKS, 0700) < 0)
		return fcvm_fail_errno(err, "work in %s", workplace);
	return confinement_enter(workplace_fd, err);
}

int builder_make(int dirfd, const struct model *model, struct file *file)
{
	const struct stat *shown = &model->shown;
	bool has_other_names = !S_ISDIR(shown->st_mode) && shown->st_nlink > 1;
	char link[32];

	snprintf(link, sizeof(link), LINKS "/%" PRIx64, (uint64_t)shown->st_ino);
	if (!check_name(model->name))
		return -EBADMSG;
	if (has_other_names && linkat(workplace_fd, link, dirfd, model->name, 0) == 0)
		return 1;
	if (has_other_names && errno != ENOENT)
		return fcvm_errno();
	int r = file_make(dirfd, model->name, identity_host_mode(shown->st_mode), shown->st_rdev,
			  S_ISLNK(shown->st_mode) ? model->target : NULL, file);

	if (r == 0 && has_other_names && linkat(dirfd, model->name, workplace_fd, link, 0) < 0)
		return fcvm_errno();
	return r;
}

int builder_finish(struct file *file, const struct model *model)
{
	const struct timespec times[] = { model->shown.st_atim, model->shown.st_mtim };

	int r = file_examine(file) ?: identity_set(file, &model->shown);

	return r == 0 && utimensat(file->fd, "", times, AT_EMPTY_PATH) < 0 ? fcvm_errno() : r;
}

int builder_close(struct fcvm_error *err)
{
	int r = fcvm_remove_tree(workplace_fd, LINKS);

	fcvm_close(&workplace_fd);
	return r < 0 ? fcvm_fail_code(err, r, "clear up") : 0;
}
