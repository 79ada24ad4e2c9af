#include "bare_disks.h"

#include <string.h>
#include <sys/stat.h>

#include "disk_mounts.h"

#define READ_ONLY ":ro"

static int open_one(struct bare_disks *disks, const char *drive, struct fcvm_machine *machine,
		    struct fcvm_error *err)
{
	const char *suffix = strrchr(drive, ':');
	bool is_read_only = suffix && strcmp(suffix, READ_ONLY) == 0;
	size_t number = disks->paths.count;

	fcvm_list_add_bytes(&disks->paths, drive,
			    is_read_only ? (size_t)(suffix - drive) : strlen(drive));
	if (disks->paths.failed)
		return fcvm_fail_memory(err);
	int fd = disks->fds[number] =
		disk_mounts_open_image(disks->paths.items[number], is_read_only, err);
	if (fd < 0)
		return fd;
	machine->disks[machine->disk_count++] =
		(struct fcvm_disk){ lseek(fd, 0, SEEK_END), is_read_only };
	return 0;
}

int bare_disks_open(struct bare_disks *disks, const struct fcvm_list *drives,
		    struct fcvm_machine *machine, struct fcvm_error *err)
{
	int r = 0;

	if (drives->count > FCVM_MAX_DISKS)
		return fcvm_fail(err, -E2BIG, "a VM has at most %d disks", FCVM_MAX_DISKS);
	for (size_t i = 0; i < drives->count && r == 0; i++)
		r = open_one(disks, drives->items[i], machine, err);
	return r;
}

void bare_disks_allow(const struct bare_disks *disks, struct fcvm_view *view)
{
	for (size_t i = 0; i < disks->paths.count; i++)
		fcvm_view_add(view, disks->fds[i], "", FCVM_MAY_READ);
}

int bare_disks_check_snapshot(const struct bare_disks *disks, struct fcvm_error *err)
{
	struct stat status;

	for (size_t i = 0; i < disks->paths.count; i++)
		if (fstat(disks->fds[i], &status) < 0 || !S_ISREG(status.st_mode))
			return fcvm_fail(
				err, -ENOTSUP,
				"%s rules out a snapshot or a fork, as only a file can be copied",
				disks->paths.items[i]);
	return 0;
}

void bare_disks_close(struct bare_disks *disks)
{
	for (size_t i = 0; i < disks->paths.count; i++)
		fcvm_close(&disks->fds[i]);
	fcvm_list_free(&disks->paths);
}
