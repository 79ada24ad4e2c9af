#include "enclosure.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cgroup.h"
#include "core/error.h"
#include "core/io.h"

struct path {
	char text[64];
};

/* Those that were not yet empty. */
static struct fcvm_buffer released;

static struct path path_of(const struct enclosure *enclosure, const char *file)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "fcvm-exec-%" PRIu64 "/%s", enclosure->number, file);
	return path;
}

int enclosure_open(struct enclosure *enclosure, bool is_in_container)
{
	static uint64_t last_number;

	*enclosure = (struct enclosure){ ++last_number,
					 is_in_container ? cgroup_fd() : cgroup_parent_fd() };
	if (mkdirat(enclosure->parent_fd, path_of(enclosure, "").text, 0755) < 0)
		return fcvm_errno();
	return fcvm_open_dir(enclosure->parent_fd, path_of(enclosure, "").text);
}

void enclosure_kill(const struct enclosure *enclosure)
{
	if (enclosure->number != 0)
		fcvm_write_setting(enclosure->parent_fd, path_of(enclosure, "cgroup.kill").text,
				   "1");
}

void enclosure_release(struct enclosure *enclosure)
{
	if (enclosure->number == 0)
		return;
	fcvm_buffer_append(&released, enclosure, sizeof(*enclosure));
	enclosure->number = 0;

	struct enclosure *all = (struct enclosure *)released.data;
	size_t kept = 0;

	for (size_t i = 0; i < released.length / sizeof(*all); i++)
		if (unlinkat(all[i].parent_fd, path_of(&all[i], "").text, AT_REMOVEDIR) < 0 &&
		    errno == EBUSY)
			all[kept++] = all[i];
	released.length = kept * sizeof(*all);
}
