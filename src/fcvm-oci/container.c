#include "container.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "disk/tree.h"
#include "store/record.h"

#define RECORD "state.json"
#define RECORD_FORMAT 1
#define VM_LINK "vm"

#define ANSWER_LIMIT_MS 30000
#define MAX_ERRNO 133

/* As in runc. */
static int take_id(const char *root, const char *id, struct container *container,
		   struct fcvm_error *err)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";

	if (id[strspn(id, allowed)] || !id[strspn(id, ".")] || strlen(id) >= sizeof(container->id))
		return fcvm_fail(
			err, -EINVAL,
			"\"%.300s\" is no container's id: use up to %zu letters, digits and _+-.",
			id, sizeof(container->id) - 1);
	container->root = root;
	snprintf(container->id, sizeof(container->id), "%s", id);
	return 0;
}

int container_make(const char *root, const char *id, struct container *container,
		   struct fcvm_error *err)
{
	int r = take_id(root, id, container, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int root_fd =
		fcvm_make_directories(root, 0700) ?: fcvm_open_dir(AT_FDCWD, root);

	if (root_fd < 0)
		return fcvm_fail_code(err, root_fd, "open %s", root);
	if (mkdirat(root_fd, id, 0700) < 0)
		return errno == EEXIST ? fcvm_fail(err, -EEXIST, "container %s already exists", id)
				       : fcvm_fail_errno(err, "make %s/%s", root, id);
	container->fd = fcvm_open_dir(root_fd, id);
	container->record = fcvm_record_new(RECORD_FORMAT);
	return flock(container->fd, LOCK_EX) < 0 ? fcvm_fail_errno(err, "lock %s/%s", root, id) : 0;
}

int container_save(const struct container *container, struct fcvm_error *err)
{
	return fcvm_record_save(container->fd, RECORD, container->record, false, err);
}

/* Engines take these words to mean that there is nothing left to do. */
static int open_directory(struct container *container, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int root_fd = fcvm_open_dir(AT_FDCWD, container->root);

	container->fd = root_fd < 0 ? root_fd : fcvm_open_dir(root_fd, container->id);
	if (container->fd == -ENOENT)
		return fcvm_fail(err, -ENOENT, "container does not exist: %s", container->id);
	return container->fd < 0 ? fcvm_fail_code(err, container->fd, "open %s/%s", container->root,
						  container->id)
				 : 0;
}

/* One whose maker was killed early has no record, and must still be deleted. */
int container_open(const char *root, const char *id, struct container *container,
		   struct fcvm_error *err)
{
	int r = take_id(root, id, container, err) ?: open_directory(container, err);
	if (r < 0)
		return r;
	r = fcvm_record_load(container->fd, RECORD, RECORD_FORMAT, &container->record, err);
	return r == -ENOENT ? 0 : r;
}

void container_close(struct container *container)
{
	fcvm_close(&container->fd);
	cJSON_Delete(FCVM_TAKE(container->record));
}

int container_remove(const struct container *container, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int root_fd = fcvm_open_dir(AT_FDCWD, container->root);
	int r = fcvm_remove_tree(root_fd, container->id);

	return r < 0 ? fcvm_fail_code(err, r, "remove %s/%s", container->root, container->id) : 0;
}

bool container_find(const struct container *neighbour, const char *key, int64_t number,
		    struct container *found)
{
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };
	struct fcvm_error ignored;

	fcvm_list_dir(AT_FDCWD, neighbour->root, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		if (strcmp(ids.items[i], neighbour->id) != 0 &&
		    container_open(neighbour->root, ids.items[i], found, &ignored) == 0 &&
		    fcvm_json_number(found->record, key) == number &&
		    container_status(found) != STATUS_STOPPED)
			return true;
		container_close(found);
	}
	return false;
}

enum status container_status(const struct container *container)
{
	if (!fcvm_store_is_locked(container->fd))
		return STATUS_STOPPED;
	if (fcvm_vmdir_has(container->fd, CONTAINER_PAUSED))
		return STATUS_PAUSED;
	if (fcvm_vmdir_has(container->fd, CONTAINER_STARTED))
		return STATUS_RUNNING;
	return fcvm_vmdir_has(container->fd, CONTAINER_CREATED) ? STATUS_CREATED : STATUS_CREATING;
}

const char *status_name(enum status status)
{
	static const char *const names[] = { "creating", "created", "running", "paused",
					     "stopped" };

	return names[status];
}

int container_set_mark(const struct container *container, const char *mark, bool is_set,
		       struct fcvm_error *err)
{
	int r = is_set ? mknodat(container->fd, mark, S_IFREG | 0600, 0)
		       : unlinkat(container->fd, mark, 0);

	return r < 0 ? fcvm_fail_errno(err, "note that %s is %s", container->id, mark) : 0;
}

cJSON *container_describe(const struct container *container, enum status status)
{
	static const char *const copied[] = { "bundle", "rootfs", "created", "annotations" };
	cJSON *state = cJSON_CreateObject();

	fcvm_json_set_text(state, "ociVersion", OCI_VERSION);
	fcvm_json_set_text(state, "id", container->id);
	fcvm_json_set_text(state, "status", status_name(status));
	fcvm_json_set_number(state, "pid",
			     status == STATUS_STOPPED ? 0
						      : fcvm_json_number(container->record, "pid"));
	for (size_t i = 0; i < FCVM_COUNT(copied); i++)
		if (fcvm_json_get(container->record, copied[i]))
			fcvm_json_set(
				state, copied[i],
				cJSON_Duplicate(fcvm_json_get(container->record, copied[i]), true));
	return state;
}

/* While the lock is held, the process id is still the stand-in's. */
int container_open_stand_in(const struct container *container)
{
	FCVM_AUTO_CLOSE int pidfd =
		pidfd_open((pid_t)fcvm_json_number(container->record, "pid"), 0);

	return pidfd >= 0 && fcvm_store_is_locked(container->fd) ? fcvm_take_fd(&pidfd) : -ESRCH;
}

int container_join(struct container *container, const char *vm_path, struct fcvm_error *err)
{
	fcvm_json_set_text(container->record, "vm", vm_path);
	if (symlinkat(vm_path, container->fd, VM_LINK) < 0)
		return fcvm_fail_errno(err, "link to its VM");
	return container_save(container, err);
}

int container_connect(const struct container *container, struct fcvm_control *control,
		      struct fcvm_error *err)
{
	const struct fcvm_vmdir vm = { container->fd,
				       .socket = VM_LINK "/" FCVM_VM_CONTROL_SOCKET };
	int r = fcvm_control_open(&vm, control, err);

	control->vm_name = basename(fcvm_json_text(container->record, "vm"));
	control->is_of_first_release = false;
	if (r == -ESRCH)
		return fcvm_fail(err, r, "container not running: %s has no VM", container->id);
	return r;
}

int container_ask(const struct container *container, enum fcvm_pod_request request,
		  const struct fcvm_buffer *fields, struct fcvm_buffer *answer,
		  struct fcvm_error *err)
{
	FCVM_AUTO_CONTROL struct fcvm_control control = FCVM_CONTROL_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer question = { .failed = fields && fields->failed };
	struct fcvm_bytes heard = { 0 };
	struct fcvm_exit outcome;

	fcvm_put_number(&question, FCVM_FIELD_REQUEST, request);
	fcvm_put_text(&question, FCVM_FIELD_CONTAINER, container->id);
	if (fields)
		fcvm_buffer_append(&question, fields->data, fields->length);

	int r = container_connect(container, &control, err);

	control.deadline_ms = fcvm_now_ms() + ANSWER_LIMIT_MS;
	if (r == 0)
		r = fcvm_control_exchange(&control, FCVM_FRAME_ASK, &question, NULL, &heard, err);
	if (r == -ESRCH)
		return fcvm_fail(err, r, "container not running: %s", container->id);
	if (r < 0)
		return r;
	fcvm_exit_decode(heard, &outcome);
	/* Above the errnos are the statuses that the runner gives when the VM ends first. */
	if (outcome.status > MAX_ERRNO)
		return fcvm_fail(err, -ESRCH, "container not running: %s", container->id);
	if (outcome.status != 0)
		return fcvm_fail(err, -outcome.status, "%s", outcome.error.message);
	if (answer)
		fcvm_buffer_append(answer, heard.data, heard.length);
	return 0;
}
