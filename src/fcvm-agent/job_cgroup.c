#include "job_cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/io.h"

struct path {
	char text[64];
};

/* Those that were not yet empty. */
static struct fcvm_buffer released;

static struct path path_of(const struct job_cgroup *cgroup, const char *file)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "fcvm-exec-%" PRIu64 "/%s", cgroup->number, file);
	return path;
}

int job_cgroup_open(struct job_cgroup *cgroup, int parent_fd)
{
	static uint64_t last_number;

	*cgroup = (struct job_cgroup){ ++last_number, parent_fd };
	if (mkdirat(cgroup->parent_fd, path_of(cgroup, "").text, 0755) < 0)
		return fcvm_errno();
	return fcvm_open_dir(cgroup->parent_fd, path_of(cgroup, "").text);
}

void job_cgroup_kill(const struct job_cgroup *cgroup)
{
	if (cgroup->number != 0)
		fcvm_write_setting(cgroup->parent_fd, path_of(cgroup, "cgroup.kill").text, "1");
}

void job_cgroup_release(struct job_cgroup *cgroup)
{
	if (cgroup->number == 0)
		return;
	fcvm_buffer_append(&released, cgroup, sizeof(*cgroup));
	cgroup->number = 0;

	struct job_cgroup *all = (struct job_cgroup *)released.data;
	size_t kept = 0;

	for (size_t i = 0; i < released.length / sizeof(*all); i++)
		if (unlinkat(all[i].parent_fd, path_of(&all[i], "").text, AT_REMOVEDIR) < 0 &&
		    errno == EBUSY)
			all[kept++] = all[i];
	released.length = kept * sizeof(*all);
}
