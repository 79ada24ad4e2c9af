#include "store/arrival.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "control/socket.h"
#include "core/io.h"

bool fcvm_snapshot_is_partial(const struct fcvm_snapshot *snapshot)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (faccessat(snapshot->fd, FCVM_SNAPSHOT_TRANSFER, F_OK, 0) < 0)
		return false;
	fcvm_snapshot_files(snapshot, &names);
	for (size_t i = 0; i < names.count; i++)
		if (fcvm_file_is_partial(snapshot->fd, names.items[i]))
			return true;
	return names.failed;
}

bool fcvm_snapshot_can_page(const struct fcvm_snapshot *snapshot, const char *name)
{
	int64_t length = fcvm_json_number(fcvm_json_get(snapshot->record, "files"), name);
	bool is_disk = strstr(name, ".ext4") || fcvm_after_prefix(name, FCVM_DISK_PREFIX);

	/* A bare machine's disk may end within a page, and no such disk can be served. */
	return fcvm_list_has(&snapshot->layers, name) ||
	       (is_disk && length > 0 && (uint64_t)length % FCVM_PAGE_SIZE == 0);
}

int fcvm_arrival_connect(const struct fcvm_snapshot *snapshot, int *ret_fetcher,
			 struct fcvm_error *err)
{
	*ret_fetcher = -1;
	if (!fcvm_snapshot_is_partial(snapshot))
		return 0;
	*ret_fetcher =
		fcvm_socket_connect(snapshot->fd, FCVM_SNAPSHOT_TRANSFER "/" FCVM_FETCHER_SOCKET);
	/* The fetcher may just have finished. */
	if (*ret_fetcher >= 0 || !fcvm_snapshot_is_partial(snapshot))
		return 0;
	return fcvm_fail(err, FCVM_UNSUPPLIED,
			 "it has not all arrived, and nothing is fetching it; run `fcvm snapshot "
			 "pull %.300s`",
			 fcvm_json_text(snapshot->record, "pulled_from"));
}

int fcvm_arrival_await_start(const struct fcvm_snapshot *snapshot, int fetcher,
			     struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (fetcher >= 0)
		fcvm_snapshot_files(snapshot, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		struct fcvm_need need = { 0 };

		if (fcvm_snapshot_can_page(snapshot, name) ||
		    !fcvm_file_is_partial(snapshot->fd, name))
			continue;
		snprintf(need.file.text, sizeof(need.file.text), "%s", name);
		int r = fcvm_need_await(fetcher, &need, -1, err);

		if (r < 0 && fcvm_file_is_partial(snapshot->fd, name))
			return r;
	}
	return names.failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_arrival_await_all(const struct fcvm_snapshot *snapshot, int fetcher, int interrupt_fd,
			   struct fcvm_error *err)
{
	int r = fetcher < 0 ? 0
			    : fcvm_need_await(fetcher, &(struct fcvm_need){ 0 }, interrupt_fd, err);

	return r == -EPIPE && !fcvm_snapshot_is_partial(snapshot) ? 0 : r;
}

int fcvm_arrival_finish(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fetcher = -1;

	return fcvm_arrival_connect(snapshot, &fetcher, err)
		       ?: fcvm_arrival_await_all(snapshot, fetcher, -1, err);
}

/* True if the directory has a partial file with at least that many links. */
static bool has_partial(int dirfd, const char *path, nlink_t links)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(dirfd, path);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct stat status;

	fcvm_list_dir(fd, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (fcvm_file_is_partial(fd, names.items[i]) &&
		    fstatat(fd, names.items[i], &status, 0) == 0 && status.st_nlink >= links)
			return true;
	return false;
}

static bool vm_is_partial(const struct fcvm_vmdir *vm)
{
	return has_partial(vm->fd, ".", 1) || has_partial(vm->fd, FCVM_VM_LAYERS, 1);
}

int fcvm_arrival_finish_for_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
			       struct fcvm_error *err)
{
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;
	const char *tag = fcvm_json_text(fcvm_json_get(vm->record, "config"), "snapshot_name");

	if (!*tag || !vm_is_partial(vm))
		return 0;
	int r = fcvm_snapshot_open(store, tag, &snapshot, err);

	if (r == 0 && vm_is_partial(vm))
		r = fcvm_fail(err, FCVM_UNSUPPLIED,
			      "its snapshot was removed before it had all arrived");
	return r < 0 ? fcvm_fail_within(err, r, "VM %s", vm->name) : 0;
}

int fcvm_arrival_check_removal(int snapshot_fd, struct fcvm_error *err)
{
	if (!has_partial(snapshot_fd, ".", 2))
		return 0;
	return fcvm_fail(err, -EBUSY,
			 "its clones need parts of it that have not arrived; remove them first, or "
			 "finish with `fcvm snapshot pull`");
}
