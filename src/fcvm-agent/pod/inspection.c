#include "pod/inspection.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <linux/openat2.h>

#include "account.h"
#include "boot.h"
#include "connections.h"
#include "core/io.h"
#include "core/pod.h"

struct process_path {
	char text[64];
};

static struct process_path process_path(const char *id, const char *name)
{
	struct process_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%.20s/%s", id, name);
	return path;
}

/* It enters no mount, since a volume would wait for this very process. */
static int open_in_container(const char *path, uint64_t flags)
{
	FCVM_AUTO_CLOSE int root = fcvm_open_dir(AT_FDCWD, CONTAINER_ROOT);
	const struct open_how how = { flags | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_XDEV };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

static int open_database(const char *path)
{
	return open_in_container(path, ACCOUNT_DATABASE_FLAGS);
}

int inspection_describe(const struct workload *workload, struct fcvm_buffer *answer,
			struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list groups = { 0 };
	struct fcvm_process process = workload->process;
	struct account account;
	char user[32];

	int r = account_look_up_with(open_database, process.user ?: "", &process.container.groups,
				     &account, err);
	if (r < 0)
		return r;
	snprintf(user, sizeof(user), "%u:%u", account.uid, account.gid);
	for (size_t i = 0; i < account.group_count; i++)
		fcvm_list_printf(&groups, "%u", account.groups[i]);
	process.user = user;
	process.container.groups = groups;

	fcvm_put_text(answer, FCVM_FIELD_HOME, account.home);
	fcvm_put_number(answer, FCVM_FIELD_PORT, connections_find_bound_port());
	r = fcvm_process_encode(&process, answer, err);
	if (r == 0 && answer->length > FCVM_MAX_POD_ANSWER - FCVM_KIB)
		r = fcvm_fail(err, -E2BIG, "its command and variables exceed %zu KiB",
			      FCVM_MAX_POD_ANSWER / FCVM_KIB - 1);
	if (r < 0)
		fcvm_buffer_free(answer);
	return r;
}

static ino_t namespace_of(const char *id)
{
	struct stat status;

	return stat(process_path(id, "ns/pid").text, &status) < 0 ? 0 : status.st_ino;
}

/* Its cgroup would not list those in cgroups beneath it. */
int inspection_list_processes(const struct workload *workload, struct fcvm_list *ids,
			      struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	char first[16];

	snprintf(first, sizeof(first), "%d", workload->first.pid);
	const ino_t own = namespace_of(first);
	int r = own ? fcvm_list_dir(AT_FDCWD, "/proc", &names) : -ESRCH;

	for (size_t i = 0; i < names.count; i++)
		if (isdigit(*names.items[i]) && namespace_of(names.items[i]) == own)
			fcvm_list_add(ids, names.items[i]);
	r = ids->failed ? -ENOMEM : r;
	return r < 0 ? fcvm_fail_code(err, r, "list the snapshot's processes") : 0;
}

/* The kernel gives the path as the container sees it. A file that has none cannot be hidden. */
static void add_link(int dirfd, const char *name, struct fcvm_list *paths)
{
	char path[PATH_MAX] = "";

	if (readlinkat(dirfd, name, path, sizeof(path) - 1) > 0 && *path == '/' &&
	    fnmatch("* (deleted)", path, 0) != 0)
		fcvm_list_add(paths, path);
}

static void add_links_in(const char *directory, struct fcvm_list *paths)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, directory);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	paths->failed |= fcvm_list_dir(dirfd, ".", &names) == -ENOMEM;
	for (size_t i = 0; i < names.count; i++)
		add_link(dirfd, names.items[i], paths);
}

/* Many images have /var/run as a link to /run. */
static void resolve(char target[PATH_MAX])
{
	FCVM_AUTO_CLOSE int fd = open_in_container(target, O_PATH);
	char path[PATH_MAX] = "";

	if (fd >= 0 && readlink(fcvm_fd_path(fd).text, path, sizeof(path) - 1) > 0)
		snprintf(target, PATH_MAX, "%s", path + strlen(CONTAINER_ROOT));
}

static const char *find_beneath(const struct fcvm_list *paths, const char *target)
{
	size_t length = strlen(target);

	for (size_t i = 0; i < paths->count; i++)
		if (strncmp(paths->items[i], target, length) == 0 &&
		    strchr("/", paths->items[i][length]))
			return paths->items[i];
	return NULL;
}

/* It would go on with the hidden file, and what it took for saved would be lost with the VM. */
int inspection_check_mounts(const struct workload *workload, struct fcvm_bytes fields,
			    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 }, paths = { 0 };

	int r = inspection_list_processes(workload, &ids, err);
	if (r < 0)
		return r;
	for (size_t i = 0; i < ids.count; i++) {
		add_link(AT_FDCWD, process_path(ids.items[i], "cwd").text, &paths);
		add_links_in(process_path(ids.items[i], "fd").text, &paths);
		add_links_in(process_path(ids.items[i], "map_files").text, &paths);
	}
	for (struct fcvm_pod_mount mount; fcvm_pod_next_mount(&fields, &mount);) {
		if (mount.kind == FCVM_POD_MOUNT_KEPT)
			continue;
		resolve(mount.target);
		const char *hidden = find_beneath(&paths, mount.target);

		if (hidden)
			return fcvm_fail(
				err, -EBUSY,
				"a mount at %.200s would hide %.200s, which the snapshot's "
				"workload is using",
				mount.target, hidden);
	}
	return paths.failed ? fcvm_fail_memory(err) : 0;
}
