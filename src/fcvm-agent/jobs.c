#include "jobs.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "connections.h"
#include "core/clock.h"
#include "core/io.h"
#include "exec.h"
#include "init.h"
#include "pumps.h"

/* The kernel has no event for the end of a connection that no process has open. */
#define LINGER_INTERVAL_MS 5
#define STALL_LIMIT_MS 30000

struct job {
	struct job *next;
	struct fcvm_channel channel; /* it has no link once the host has been told the end */
	pid_t pid;		     /* 0 once reaped */
	int terminal, pumps, outcome;
	bool is_exec, detached, was_killed, ends_vm, is_in_pod, has_init;
	struct job_cgroup own_cgroup;
	int64_t timeout_ms, deadline_ms;
	uint64_t unsent; /* by its closed connections, when that last changed */
	int64_t stall_deadline_ms;
	struct fcvm_exit exit;
	struct fcvm_exit verdict; /* if it has a status, why the agent has killed it */
	job_watcher *watcher;
	void *watchers_object;
};

static struct job *find_job(const struct jobs *jobs, uint32_t channel)
{
	for (struct job *job = jobs->first; job; job = job->next)
		if (job->channel.link && job->channel.id == channel)
			return job;
	return NULL;
}

static void send_exit(struct fcvm_link *link, uint32_t channel, const struct fcvm_exit *exit)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_exit_encode(exit, &fields);
	fcvm_link_send_fields(link, FCVM_FRAME_EXIT, channel, &fields);
}

static void add_job(struct jobs *jobs, struct job *job, uint32_t channel,
		    const struct spawned *spawned)
{
	fcvm_channel_init(&job->channel, jobs->link, channel, spawned->streams);
	job->pid = spawned->pid;
	job->terminal = spawned->terminal;
	job->pumps = spawned->pumps;
	job->outcome = spawned->outcome;
	job->own_cgroup = spawned->own_cgroup;
	job->deadline_ms = job->timeout_ms > 0 ? fcvm_now_ms() + job->timeout_ms : FCVM_NEVER;
	job->next = jobs->first;
	jobs->first = job;
}

static int start_workload(struct jobs *jobs, struct fcvm_process *process, struct fcvm_bytes fields,
			  struct spawned *ret, struct fcvm_error *err)
{
	int r = workload_start(jobs->workload, process, fields, err)
			?: volumes_attach(jobs->volumes, err);

	*ret = jobs->workload->first;
	return r;
}

/* The workload's job moves to that channel, and is a container's first process from then on. */
static int adopt_workload(struct jobs *jobs, uint32_t channel, const struct fcvm_process *process,
			  struct fcvm_bytes fields, struct fcvm_error *err)
{
	struct job *job = find_job(jobs, FCVM_WORKLOAD_CHANNEL);

	if (!jobs_workload_runs(jobs))
		return fcvm_fail(err, -ESRCH, "the snapshot's workload has ended, or is adopted");
	int r = pod_adopt(jobs->pod, process, fields, &job->outcome, err);
	if (r < 0)
		return r;
	job->channel.id = channel;
	fcvm_channel_renew(&job->channel);
	job->ends_vm = process->flags & FCVM_PROCESS_ENDS_VM;
	job->is_in_pod = true;
	return 0;
}

static int start_job(struct jobs *jobs, uint32_t channel, struct fcvm_bytes fields,
		     struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	FCVM_AUTO_FREE struct job *job = calloc(1, sizeof(*job));
	struct spawned spawned;

	int r = job ? fcvm_process_decode(fields, &process) : -ENOMEM;
	if (r < 0)
		return fcvm_fail_code(err, r, "read the command");
	if (process.flags & FCVM_PROCESS_ADOPTS)
		return adopt_workload(jobs, channel, &process, fields, err);
	job->detached = process.flags & FCVM_PROCESS_DETACHED;
	job->ends_vm = process.flags & FCVM_PROCESS_ENDS_VM;
	job->timeout_ms = process.timeout_ms;
	job->is_exec = channel != FCVM_WORKLOAD_CHANNEL;
	job->is_in_pod = process.flags & FCVM_PROCESS_IN_POD;
	if (job->is_in_pod)
		r = pod_start(jobs->pod, &process, fields, &spawned, err);
	else if (job->is_exec)
		r = exec_start(jobs->workload, &process, &spawned, err);
	else
		r = start_workload(jobs, &process, fields, &spawned, err);
	job->has_init = job->is_exec && (process.flags & FCVM_PROCESS_UNDER_INIT);
	if (r == 0)
		add_job(jobs, FCVM_TAKE(job), channel, &spawned);
	return r;
}

int jobs_start_own(struct jobs *jobs, struct fcvm_bytes fields, job_watcher *watcher, void *object)
{
	struct fcvm_error ignored;

	int r = start_job(jobs, 0, fields, &ignored);
	if (r < 0)
		return r;
	jobs->first->watcher = watcher;
	jobs->first->watchers_object = object;
	fcvm_channel_orphan(&jobs->first->channel);
	return 0;
}

bool jobs_workload_runs(const struct jobs *jobs)
{
	const struct job *job = find_job(jobs, FCVM_WORKLOAD_CHANNEL);

	return job && job->pid > 0 && job->outcome < 0;
}

static void resize(const struct job *job, struct fcvm_bytes fields)
{
	const struct winsize size = {
		.ws_row = (uint16_t)fcvm_get_number(fields, FCVM_FIELD_ROWS, 0),
		.ws_col = (uint16_t)fcvm_get_number(fields, FCVM_FIELD_COLUMNS, 0),
	};

	if (job->terminal >= 0)
		ioctl(job->terminal, TIOCSWINSZ, &size);
}

/*
 * Moves a job's init out of its cgroup, so that it can reap what is killed there. The workload
 * would otherwise get those for its own children, and PostgreSQL restarts when one of them dies so.
 */
static int spare_init(const struct job *job)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", job->pid);
	return fcvm_write_setting(AT_FDCWD, "/sys/fs/cgroup/cgroup.procs", pid);
}

static void send_signal(const struct jobs *jobs, struct job *job, int number)
{
	bool is_relayed = job->has_init && job->pid > 0 && job->outcome < 0 &&
			  (number != SIGKILL || spare_init(job) == 0);

	if (is_relayed)
		init_relay(job->pid, number);
	if (number == SIGKILL) {
		job->was_killed = true;
		job_cgroup_kill(&job->own_cgroup);
	}
	if (job->pid == 0 || is_relayed)
		return;
	if (job->channel.id == FCVM_WORKLOAD_CHANNEL)
		pidfd_send_signal(jobs->workload->pidfd, number, NULL, 0);
	else if (job->is_in_pod)
		kill(job->pid, number);
	else
		init_signal_command(job->pid, number);
}

void jobs_kill_all(struct jobs *jobs, const char *why)
{
	for (struct job *job = jobs->first; job; job = job->next) {
		if (job->pid == 0 || job->verdict.status != 0)
			continue;
		job->verdict.status = FCVM_EXIT_FAILURE;
		fcvm_error_set(&job->verdict.error, "%s", why);
		send_signal(jobs, job, SIGKILL);
	}
}

void jobs_renew_own_timeouts(struct jobs *jobs)
{
	for (struct job *job = jobs->first; job; job = job->next)
		if (job->watcher && job->deadline_ms != FCVM_NEVER)
			job->deadline_ms = fcvm_now_ms() + job->timeout_ms;
}

/* Returns when it has to be looked at again. */
static int64_t enforce_timeout(const struct jobs *jobs, struct job *job)
{
	if (job->pid == 0 || (job->watcher && jobs->workload->cgroup->is_told_to_freeze))
		return FCVM_NEVER;
	if (fcvm_now_ms() < job->deadline_ms)
		return job->deadline_ms;
	job->verdict.status = FCVM_EXIT_SIGNALLED + SIGKILL;
	fcvm_error_set(&job->verdict.error, "killed after %g s, as --timeout asked",
		       (double)job->timeout_ms / 1000);
	send_signal(jobs, job, SIGKILL);
	return job->deadline_ms = FCVM_NEVER;
}

/* A terminal hangs up when the last copy of its master closes, which is then a pump's. */
static void close_terminal(struct job *job)
{
	fcvm_close(&job->terminal);
	fcvm_close(&job->pumps);
	fcvm_channel_hang_up(&job->channel);
}

int jobs_receive(struct jobs *jobs, const struct fcvm_frame *frame)
{
	if (frame->type == FCVM_FRAME_START) {
		struct fcvm_exit refusal = { .status = FCVM_EXIT_FAILURE };

		if (start_job(jobs, frame->channel, frame->payload, &refusal.error) < 0)
			send_exit(jobs->link, frame->channel, &refusal);
		return 0;
	}

	/* A frame for a job that is gone has crossed its EXIT. */
	struct job *job = find_job(jobs, frame->channel);

	if (job && frame->type == FCVM_FRAME_UNWANTED && job->terminal >= 0)
		close_terminal(job);
	if (job && fcvm_is_stream_frame(frame))
		return fcvm_channel_receive(&job->channel, frame);
	if (job && frame->type == FCVM_FRAME_RESIZE)
		resize(job, frame->payload);
	if (job && frame->type == FCVM_FRAME_SIGNAL)
		send_signal(jobs, job, (int)fcvm_get_number(frame->payload, FCVM_FIELD_SIGNAL, 0));
	return 0;
}

static void read_outcome(void *object, short events)
{
	struct job *job = object;
	struct fcvm_error failure;
	ssize_t count = read(job->outcome, &failure, sizeof(failure));

	(void)events;
	if (count < 0)
		return;
	fcvm_close(&job->outcome);
	if (count == sizeof(failure)) {
		job->exit.error = failure;
		/* A terminal that was never opened would never end. */
		fcvm_close(&job->pumps);
	} else if (job->channel.link) {
		fcvm_link_send_fields(job->channel.link, FCVM_FRAME_STARTED, job->channel.id, NULL);
		if (job->detached)
			fcvm_channel_orphan(&job->channel);
	}
}

static bool went_with_workload(const struct jobs *jobs, const struct job *job)
{
	return job->is_exec && !job->is_in_pod && workload_is_ending(jobs->workload);
}

static void note_exit(const struct jobs *jobs, struct job *job, int wait_status)
{
	struct cgroup *cgroup = job->is_in_pod
					? pod_note_exit(jobs->pod, job->pid, &job->was_killed)
					: jobs->workload->cgroup;

	job->pid = 0;
	job->exit.status = fcvm_status_of(wait_status);
	/* A shell whose child was killed ends with the same status. */
	job->exit.out_of_memory = job->exit.status == FCVM_EXIT_SIGNALLED + SIGKILL && cgroup &&
				  !job->was_killed && !went_with_workload(jobs, job) &&
				  cgroup_claim_oom_kill(cgroup);
	if (job->verdict.status != 0)
		job->exit = job->verdict;
	if (job->watcher)
		job->watcher(job->watchers_object, job->exit.status);
}

void jobs_reap(struct jobs *jobs)
{
	int wait_status;

	for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;)
		for (struct job *job = jobs->first; job; job = job->next)
			if (job->pid == pid)
				note_exit(jobs, job, wait_status);
}

static bool has_ended(const struct job *job)
{
	return job->pid == 0 && job->outcome < 0;
}

static void free_finished_jobs(struct jobs *jobs)
{
	for (struct job **slot = &jobs->first; *slot;) {
		struct job *job = *slot;

		if (job->channel.link || !has_ended(job) ||
		    !fcvm_channel_sources_closed(&job->channel)) {
			slot = &job->next;
			continue;
		}
		*slot = job->next;
		fcvm_channel_finish(&job->channel);
		job_cgroup_release(&job->own_cgroup);
		free(job);
	}
}

/* What it wrote to a socket before it closed that would be lost with the VM. */
static bool must_linger(struct job *job)
{
	uint64_t unsent = job->ends_vm && !job->was_killed ? connections_unsent() : 0;

	if (unsent != job->unsent)
		job->stall_deadline_ms = fcvm_now_ms() + STALL_LIMIT_MS;
	job->unsent = unsent;
	if (unsent == 0 || fcvm_now_ms() < job->stall_deadline_ms)
		return unsent > 0;
	/* Its peer may take the cut for the end of the data, so this must not pass for success. */
	if (job->exit.status == 0) {
		job->exit.status = FCVM_EXIT_FAILURE;
		fcvm_error_set(&job->exit.error,
			       "the last %llu bytes that it sent are lost, as their receiver took "
			       "none for %d s",
			       (unsigned long long)unsent, STALL_LIMIT_MS / 1000);
	}
	return false;
}

int64_t jobs_watch(struct jobs *jobs, struct fcvm_loop *loop)
{
	int64_t deadline_ms = FCVM_NEVER;

	for (struct job *job = jobs->first; job; job = job->next) {
		int64_t timeout_deadline_ms = enforce_timeout(jobs, job);

		deadline_ms = MIN(deadline_ms, timeout_deadline_ms);
		if (!has_ended(job))
			continue;
		fcvm_close(&job->terminal);
		pumps_finish(&job->pumps);
		job->channel.overdraft = FCVM_CHANNEL_OVERDRAFT;
		if (!job->channel.link || !fcvm_channel_sources_closed(&job->channel))
			continue;
		if (job->ends_vm)
			settle_begin(jobs->settle, false);
		if (job->ends_vm && jobs->settle->stage != SETTLE_DONE)
			continue;
		if (must_linger(job)) {
			deadline_ms = MIN(deadline_ms, fcvm_now_ms() + LINGER_INTERVAL_MS);
		} else {
			send_exit(job->channel.link, job->channel.id, &job->exit);
			fcvm_channel_orphan(&job->channel);
		}
	}
	free_finished_jobs(jobs);
	for (struct job *job = jobs->first; job; job = job->next) {
		fcvm_loop_watch(loop, &job->outcome, POLLIN, read_outcome, job);
		fcvm_channel_watch(&job->channel, loop);
	}
	return deadline_ms;
}

void jobs_change_host(struct jobs *jobs)
{
	for (struct job *job = jobs->first; job; job = job->next) {
		if (job->channel.id == FCVM_WORKLOAD_CHANNEL)
			fcvm_channel_renew(&job->channel);
		else
			fcvm_channel_orphan(&job->channel);
	}
}
