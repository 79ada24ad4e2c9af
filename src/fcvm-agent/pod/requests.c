#include "pod/requests.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>

#include "core/io.h"
#include "pod/card.h"
#include "pod/inspection.h"

#define MAX_LIST_SIZE (16 * FCVM_MIB)

static int release(struct pod_container *container, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int gate = fcvm_take_fd(&container->gate);

	if (gate < 0)
		return fcvm_fail(err, -EALREADY, "it has started already");
	if (!container->is_adopted)
		return write(gate, "", 1) < 0 ? fcvm_fail_errno(err, "start it") : 0;
	if (read(gate, &(char){ 0 }, 1) == 1)
		return cgroup_thaw(container->cgroup, err);
	pidfd_send_signal(container->pidfd, SIGKILL, NULL, 0);
	return fcvm_fail(err, -EIO, "the process that was giving it its settings was killed");
}

/* Returns the text of their ids. */
static char *read_processes(const struct pod_container *container, struct fcvm_buffer *contents)
{
	fcvm_read_file(container->cgroup->fd, "cgroup.procs", MAX_LIST_SIZE, contents);
	return fcvm_buffer_text(contents);
}

/* Takes one off such a text. Returns 0 at its end. */
static pid_t next_process(char **rest)
{
	return *rest ? (pid_t)strtol(*rest, rest, 10) : 0;
}

static int send_signal(struct pod_container *container, int number, bool is_for_all,
		       struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	char *rest = is_for_all ? read_processes(container, &contents) : NULL;

	container->was_killed |= number == SIGKILL;
	if (pidfd_send_signal(container->pidfd, number, NULL, 0) < 0)
		return fcvm_fail_errno(err, "signal it");
	for (pid_t pid; (pid = next_process(&rest)) > 0;)
		if (pid != container->first_pid)
			kill(pid, number);
	return 0;
}

/* A command line is in the process's memory, so reading it might wait for a share. */
static void list_processes(const struct pod_container *container, struct fcvm_buffer *answer)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	char *rest = read_processes(container, &contents), text[64];

	for (pid_t pid;
	     (pid = next_process(&rest)) > 0 && answer->length < FCVM_MAX_POD_ANSWER - FCVM_KIB;) {
		FCVM_AUTO_BUFFER struct fcvm_buffer command = { 0 };

		snprintf(text, sizeof(text), "/proc/%d/comm", pid);
		if (fcvm_read_file(AT_FDCWD, text, FCVM_KIB, &command) < 0 || command.length == 0)
			continue;
		snprintf(text, sizeof(text), "%d %.*s", pid, (int)command.length - 1, command.data);
		fcvm_put_text(answer, FCVM_FIELD_ARGUMENT, text);
	}
}

static int update(const struct pod_container *container, struct fcvm_bytes fields,
		  struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list settings = { 0 };

	fcvm_get_texts(fields, FCVM_FIELD_CGROUP_SETTING, &settings);
	return settings.failed ? fcvm_fail_memory(err)
			       : cgroup_configure(container->cgroup, &settings, err);
}

/* Returns 1 if the answer is to come later. */
static int serve(struct pod *pod, uint32_t channel, struct fcvm_bytes fields,
		 struct fcvm_buffer *answer, struct fcvm_error *err)
{
	uint64_t request = fcvm_get_number(fields, FCVM_FIELD_REQUEST, 0);

	if (request == FCVM_POD_CONNECT)
		return card_connect(fields, err);
	if (request == FCVM_POD_DESCRIBE)
		return pod_check_adoptable(pod, err)
			       ?: inspection_describe(pod->workload, answer, err);
	struct pod_container *container = pod_find(pod, fields, FCVM_FIELD_CONTAINER, err);

	if (!container)
		return -ESRCH;
	switch (request) {
	case FCVM_POD_RELEASE:
		return release(container, err);
	case FCVM_POD_SIGNAL:
	case FCVM_POD_SIGNAL_ALL:
		return send_signal(container, (int)fcvm_get_number(fields, FCVM_FIELD_SIGNAL, 0),
				   request == FCVM_POD_SIGNAL_ALL, err);
	case FCVM_POD_PAUSE:
		if (container->pause_channel)
			return fcvm_fail(err, -EALREADY, "it is being paused already");
		container->pause_channel = channel;
		container->pause_deadline_ms = cgroup_begin_freeze(container->cgroup);
		return 1;
	case FCVM_POD_UNPAUSE:
		return cgroup_thaw(container->cgroup, err);
	case FCVM_POD_MEASURE:
		cgroup_measure(container->cgroup, answer);
		return 0;
	case FCVM_POD_UPDATE:
		return update(container, fields, err);
	case FCVM_POD_LIST:
		list_processes(container, answer);
		return 0;
	default:
		return fcvm_fail(err, -ENOTSUP, "the pod's agent is older than this request");
	}
}

/* A failure's status is its errno. */
void pod_answer(struct pod *pod, uint32_t channel, struct fcvm_bytes fields)
{
	struct fcvm_buffer answer = { 0 };
	struct fcvm_exit outcome = { 0 };
	int r = serve(pod, channel, fields, &answer, &outcome.error);

	if (r > 0)
		return;
	outcome.status = -r;
	fcvm_exit_encode(&outcome, &answer);
	fcvm_link_send_fields(pod->link, FCVM_FRAME_EXIT, channel, &answer);
}
