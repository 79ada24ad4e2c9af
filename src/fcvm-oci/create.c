/* Making a container: reading its bundle, having a stand-in made, and running the hooks. */
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "commands.h"
#include "core/io.h"
#include "creation.h"
#include "hooks.h"
#include "settings.h"
#include "shares.h"
#include "size.h"
#include "snapshot.h"
#include "stand_in.h"
#include "text/format.h"
#include "text/parse.h"

static const char *bundle = ".", *pid_path, *console_socket;
static int64_t preserved_count;
static bool is_ignored;

static int check_annotations(const struct config *config, struct fcvm_error *err)
{
	const cJSON *annotation;

	cJSON_ArrayForEach(annotation, config->annotations) {
		const char *name = annotation->string;
		bool is_size = strcmp(name, SIZE_MEMORY_ANNOTATION) == 0 ||
			       strcmp(name, SIZE_CPUS_ANNOTATION) == 0;

		if (is_size && snapshot_is_asked_for(config))
			return fcvm_fail(
				err, -EINVAL,
				"a VM has the size of its snapshot, so drop the annotation %s",
				name);
		if (!is_size && fcvm_after_prefix(name, "fcvm.") &&
		    strcmp(name, SNAPSHOT_ANNOTATION) != 0)
			return fcvm_fail(err, -EINVAL,
					 "the annotation \"%.100s\" is unknown; there are "
					 "only " SIZE_MEMORY_ANNOTATION ", " SIZE_CPUS_ANNOTATION
					 " and " SNAPSHOT_ANNOTATION,
					 name);
	}
	return 0;
}

static int read_bundle(struct creation_order *order, struct fcvm_error *err)
{
	struct config *config = &order->config;
	cJSON *json = NULL;

	order->bundle = fcvm_open_dir(AT_FDCWD, bundle);
	if (order->bundle < 0)
		return fcvm_fail_code(err, order->bundle, "open the bundle %s", bundle);
	int r = reader_load(order->bundle, "config.json", &json, err)
			?: config_read(json, config, err);
	if (r == 0)
		r = check_annotations(config, err) ?: shares_check(config, order->bundle, err);
	if (r == 0 && process_has_terminal(&config->process) != !!console_socket)
		return fcvm_fail(err, -EINVAL, "a terminal and --console-socket go together");
	return r;
}

static void copy_member(const cJSON *json, const char *key, cJSON *record)
{
	if (cJSON_IsObject(fcvm_json_get(json, key)))
		fcvm_json_set(record, key, cJSON_Duplicate(fcvm_json_get(json, key), true));
}

static void note_path(int bundle_fd, const char *path, const char *key, cJSON *record)
{
	FCVM_AUTO_CLOSE int fd = openat(bundle_fd, path, O_PATH | O_CLOEXEC);
	FCVM_AUTO_FREE char *whole = realpath(fcvm_fd_path(fd).text, NULL);

	fcvm_json_set_text(record, key, whole);
}

static void describe(const struct creation_order *order)
{
	const struct config *config = &order->config;
	cJSON *record = order->container.record;

	note_path(order->bundle, ".", "bundle", record);
	note_path(order->bundle, config->mounts[0].host_path, "rootfs", record);
	fcvm_json_set_text(record, "created", fcvm_format_now().text);
	copy_member(config->json, "annotations", record);
	copy_member(config->json, "hooks", record);
	copy_member(config->json, "process", record);
}

/* Returns the stand-in's id. That has passed to the engine's monitor once its parent has exited. */
static pid_t await_stand_in(pid_t parent, int socket, struct fcvm_error *err)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(parent, &status, 0));
	if (WIFSIGNALED(status))
		return fcvm_fail(err, -EPIPE, "the process that was making it was killed");
	return stand_in_hear(socket, err);
}

static int complete(const struct container *container, pid_t stand_in, int socket,
		    struct fcvm_error *err)
{
	fcvm_json_set_number(container->record, "pid", stand_in);

	int r = hooks_run(container, "prestart", STATUS_CREATING, err)
			?: hooks_run(container, "createRuntime", STATUS_CREATING, err);
	if (r == 0)
		r = stand_in_tell(socket, 0, err) ?: stand_in_hear(socket, err);
	if (r == 0)
		r = stand_in_write_pid(pid_path, stand_in, err);
	return r ?: container_set_mark(container, CONTAINER_CREATED, true, err);
}

static int make(struct creation_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int socket = -1;
	pid_t pid = stand_in_fork(&socket, err);

	if (pid == 0)
		creation_run(order, socket);
	if (pid > 0)
		pid = await_stand_in(pid, socket, err);
	return pid < 0 ? pid : complete(&order->container, pid, socket, err);
}

static int create(char **operands, struct fcvm_error *err)
{
	struct creation_order order = { CONTAINER_INIT, .bundle = -1,
					.console_socket = console_socket };
	struct fcvm_error later;

	int r = settings_load(err) ?: read_bundle(&order, err);
	if (r == 0)
		r = container_make(global_options.root, operands[0], &order.container, err);
	bool exists = r == 0;

	if (exists) {
		describe(&order);
		r = make(&order, err);
	}
	container_close(&order.container);
	config_free(&order.config);
	fcvm_close(&order.bundle);
	if (r < 0 && exists && destroy_container(operands[0], &later) < 0)
		warn(&later);
	return r;
}

static const struct fcvm_option options[] = {
	{ "bundle", "DIR", "where config.json is (default: here)", fcvm_as_text, &bundle },
	{ "pid-file", "FILE", "write the stand-in's process id here", fcvm_as_text, &pid_path },
	{ "console-socket", "PATH", "send the terminal's master here", fcvm_as_text,
	  &console_socket },
	{ "preserve-fds", "0", "no descriptor can be passed into a VM", fcvm_as_number,
	  &preserved_count, 0, 0 },
	{ "no-pivot", NULL, "means nothing in a VM", fcvm_as_flag, &is_ignored },
	{ "no-new-keyring", NULL, "the same", fcvm_as_flag, &is_ignored },
	{ 0 },
};

const struct cli_command create_command = {
	"create", "ID", "Make a container, which waits for start.", options, 1, 1, create,
};
