#include "modules.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "boot.h"
#include "core/io.h"
#include "timeline.h"

#define MAX_DEPTH 4

static uint64_t discarded_kib;

/* The kernel applies NAME.PARAMETER=VALUE only to what is built in, and leaves the rest to us. */
static void find_parameters(const char *name, struct fcvm_buffer *out)
{
	size_t length = strlen(name);

	for (const char *word = kernel_command_line(); *word; word += strspn(word, " \n")) {
		size_t size = strcspn(word, " \n"), same = 0;

		while (same < length && (word[same] == '-' ? '_' : word[same]) == name[same])
			same++;
		if (same == length && word[length] == '.')
			fcvm_buffer_printf(out, "%.*s ", (int)(size - length - 1),
					   word + length + 1);
		word += size;
	}
}

/* The file is called NUMBER-NAME.ko. */
static int load_file(int dirfd, const char *file, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer parameters = { 0 };
	FCVM_AUTO_CLOSE int fd = openat(dirfd, file, O_RDONLY | O_CLOEXEC);
	int64_t start_ns = timeline_now();
	char name[NAME_MAX + 1] = "";

	if (fd < 0)
		return errno == ENOENT ? 0 : fcvm_fail_errno(err, "open module %s", file);
	sscanf(file, "%*[0-9]-%255[^.]", name);
	find_parameters(name, &parameters);
	int r = syscall(SYS_finit_module, fd, fcvm_buffer_text(&parameters) ?: "", 0) < 0
			? fcvm_errno()
			: 0;

	timeline_note(FCVM_SPAN_MODULE, name, start_ns);
	unlinkat(dirfd, file, 0);
	/* A driver may have no hardware here, and a kernel from `run --kernel` has its own drivers.
	 */
	if (r == 0 || r == -EEXIST || r == -ENODEV || r == -EOPNOTSUPP || r == -ENOEXEC ||
	    r == -ENOSYS)
		return 0;
	return fcvm_fail_code(err, r, "load module %s", name);
}

/* Names sort in the order of their dependencies. What is not a module is a directory of them. */
static int load_directory(int parent, const char *path, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(parent, path);

	/* One that a spare module needs may be built in, or loaded at boot. */
	if (dirfd == -ENOENT && parent != AT_FDCWD)
		return 0;
	int r = dirfd < 0 ? dirfd : fcvm_list_dir(dirfd, ".", &names);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", path);
	for (size_t i = 0; i < names.count && r == 0; i++)
		r = (strstr(names.items[i], ".ko") ? load_file
						   : load_directory)(dirfd, names.items[i], err);
	return r;
}

int modules_load(const char *group, struct fcvm_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/modules/%s", group);
	return load_directory(AT_FDCWD, path, err);
}

void modules_offer_spare(void)
{
	fcvm_write_setting(AT_FDCWD, "/proc/sys/kernel/modprobe", FCVM_AGENT_PATH);
}

int modules_load_spare(const char *name, struct fcvm_error *err)
{
	char group[NAME_MAX + 1];

	snprintf(group, sizeof(group), "spare/%s", name);
	return name[0] == '.' || strchr(name, '/') ? -ENOENT : modules_load(group, err);
}

static int discard(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)place;
	if (kind == FTW_F && unlink(path) == 0)
		discarded_kib += (uint64_t)status->st_size / FCVM_KIB;
	return 0;
}

uint64_t modules_discard(void)
{
	discarded_kib = 0;
	nftw("/modules", discard, MAX_DEPTH, FTW_PHYS);
	return discarded_kib;
}
