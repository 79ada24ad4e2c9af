/* Removing a container. Each step may be repeated, so a delete that was killed can be run again. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "cgroup.h"
#include "cli/task.h"
#include "commands.h"
#include "core/clock.h"
#include "core/io.h"
#include "hooks.h"
#include "pod.h"
#include "wiring.h"

#define GRACE_MS 10000
#define KILL_LIMIT_MS 60000

static bool is_forced;

/* By way of the guest first, so that what the container has written reaches the host. */
static int end_stand_in(const struct container *container, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int stand_in = container_open_stand_in(container);
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	if (stand_in < 0)
		return 0;
	fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, SIGKILL);
	int r = container_ask(container, FCVM_POD_SIGNAL, &fields, NULL, err);

	if ((r == 0 || r == -ESRCH) &&
	    fcvm_wait_fd(stand_in, POLLIN, fcvm_now_ms() + GRACE_MS) == 0)
		return 0;
	pidfd_send_signal(stand_in, SIGKILL, NULL, 0);
	r = fcvm_wait_fd(stand_in, POLLIN, fcvm_now_ms() + KILL_LIMIT_MS);
	return r < 0 ? fcvm_fail_code(err, r, "kill container %s", container->id) : 0;
}

/* A namespace that the engine keeps may get another container, or another VM already. */
static int disconnect_network(void *object, struct fcvm_error *err)
{
	const struct container *container = object;
	AUTO_CONTAINER struct container successor = CONTAINER_INIT;
	int64_t number = fcvm_json_number(container->record, "network_namespace");
	FCVM_AUTO_CLOSE int fd = open(fcvm_json_text(container->record, "network_path"),
				      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fstat(fd, &status) < 0 || (int64_t)status.st_ino != number ||
	    container_find(container, "network_namespace", number, &successor) ||
	    setns(fd, CLONE_NEWNET) < 0)
		return 0;
	return wiring_disconnect(err);
}

int destroy_container(const char *id, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	FCVM_AUTO_LIST struct fcvm_list cgroups = { 0 };
	struct fcvm_error failure;

	int r = container_open(global_options.root, id, &container, err)
			?: end_stand_in(&container, err);

	/* The stand-in may have added to its record until its end. */
	container_close(&container);
	if (r == 0)
		r = container_open(global_options.root, id, &container, err);
	fcvm_json_strings(container.record, "cgroups", &cgroups);
	if (r == 0)
		r = cgroup_remove(&cgroups, err);
	if (r < 0)
		return r;
	pod_clear(&container);
	if (*fcvm_json_text(container.record, "network_path") &&
	    cli_task_run(disconnect_network, &container, &failure) < 0)
		warn(&failure);
	if (hooks_run(&container, "poststop", STATUS_STOPPED, &failure) < 0)
		warn(&failure);
	return container_remove(&container, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;

	int r = container_open(global_options.root, operands[0], &container, err);
	if (r < 0)
		return r == -ENOENT && is_forced ? 0 : r;
	enum status status = container_status(&container);

	if (!is_forced && status != STATUS_STOPPED && status != STATUS_CREATED)
		return fcvm_fail(err, -EBUSY, "container %s is %s; stop it, or use --force",
				 container.id, status_name(status));
	r = destroy_container(operands[0], err);
	return r == -ENOENT ? 0 : r;
}

static const struct fcvm_option options[] = {
	{ "force", NULL, "kill it first, and take it for gone if it is missing", fcvm_as_flag,
	  &is_forced },
	{ 0 },
};

const struct cli_command delete_command = {
	"delete", "ID", "Remove a container that has stopped.", options, 1, 1, run,
};
