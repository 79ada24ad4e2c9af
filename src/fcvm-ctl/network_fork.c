/*
 * Forking all members of a network into another, as of one instant.
 *
 * Each parent stays frozen from its own save until all are saved, and each copy from its start
 * until all have started. So no member ever sees another that is ahead of it, or missing.
 *
 * A child in a session of its own does the work, and so can finish or undo it if this is killed.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "child/program.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/report.h"
#include "commands.h"
#include "ops/ending.h"
#include "ops/point.h"
#include "ops/runner.h"
#include "store/member.h"
#include "store/volume.h"

#define MAX_MEMBERS 256
#define STARTS_PER_CPU 2

struct member {
	struct fcvm_vmdir parent;
	struct fcvm_point point;
	struct fcvm_runner child;
};

struct job {
	const struct fcvm_store *store;
	struct fcvm_netdir from, to;
	char **run_options;
	pid_t caller;
	bool has_made_network, has_succeeded;
	struct member *members;
	size_t count;
};

static bool as_json;

#define FOR_EACH_MEMBER(each, job)                                                                 \
	for (struct member * (each) = (job)->members; (each) < (job)->members + (job)->count;      \
	     (each)++)

static const cJSON *config_of(const struct member *member)
{
	return fcvm_json_get(member->parent.record, "config");
}

static int check_forkable(const cJSON *record, struct fcvm_error *err)
{
	static const char *const obstacles[] = {
		[FCVM_VM_PAUSED] = "is paused; unpause it",
		[FCVM_VM_RESTARTING] = "is about to restart; wait for that, or stop it",
		[FCVM_VM_SUSPENDED] = "is suspended; start it",
		[FCVM_VM_EXITED] = NULL,
	};
	const char *obstacle = obstacles[fcvm_vm_record_status(record)];

	if (fcvm_vm_record_is_active(record) &&
	    fcvm_json_flag(fcvm_json_get(record, "config"), "bare"))
		obstacle = "is from `fcvm boot`, and cannot be frozen with the others; stop it";
	return obstacle ? fcvm_fail(err, -EBUSY, "VM %s %s", fcvm_json_text(record, "name"),
				    obstacle)
			: 0;
}

/* Appends the names of those that run. */
static int list_members(const struct job *job, struct fcvm_list *names, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const cJSON *record;

	int r = fcvm_vmdir_list(job->store, &records, err);

	cJSON_ArrayForEach(record, records) {
		if (r < 0 || !fcvm_netdir_has_vm(&job->from, record))
			continue;
		r = check_forkable(record, err);
		if (fcvm_vm_record_is_active(record))
			fcvm_list_add(names, fcvm_json_text(record, "name"));
	}
	fcvm_list_sort(names);
	return r == 0 && names->failed ? fcvm_fail_memory(err) : r;
}

static int open_members(struct job *job, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = list_members(job, &names, err);
	if (r < 0)
		return r;
	if (names.count == 0)
		return fcvm_fail(err, -ESRCH, "no VM runs in network %s", job->from.name);
	if (names.count > MAX_MEMBERS)
		return fcvm_fail(err, -E2BIG, "network %s has over %d members to fork",
				 job->from.name, MAX_MEMBERS);
	job->members = calloc(names.count, sizeof(*job->members));
	if (!job->members)
		return fcvm_fail_memory(err);
	for (; job->count < names.count && r == 0; job->count++) {
		struct member *member = &job->members[job->count];

		*member = (struct member){ FCVM_VMDIR_INIT, FCVM_POINT_INIT, FCVM_RUNNER_INIT };
		member->point.holds_vm = true;
		r = fcvm_vmdir_open(job->store, names.items[job->count], &member->parent, err);
	}
	return r;
}

/* Each fork takes its own copy of a volume that it writes to, so two would no longer share it. */
static int check_volumes(const struct job *job, const struct member *writer, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts mounts = { 0 };

	int r = fcvm_mounts_from_json(fcvm_json_get(config_of(writer), "mounts"), &mounts, err);

	for (const struct fcvm_mount *mount = mounts.items; mount < mounts.items + mounts.count;
	     mount++) {
		if (mount->kind != FCVM_MOUNT_NAMED || mount->is_copy || mount->is_read_only)
			continue;
		FOR_EACH_MEMBER(other, job)
			if (other != writer &&
			    fcvm_volume_is_needed_by(other->parent.record, mount->source))
				return fcvm_fail(
					err, -ENOTSUP,
					"VMs %s and %s share volume %s, which their copies "
					"could not",
					writer->parent.name, other->parent.name, mount->source);
	}
	return r;
}

static int provide_network(struct job *job, const char *name, struct fcvm_error *err)
{
	const struct fcvm_address_text subnet = fcvm_address_format(&job->from.subnet);
	const struct fcvm_netdir_order order = { subnet.text, job->from.is_internal };

	if (strcmp(name, job->from.name) == 0)
		return fcvm_fail(err, -EINVAL, "the copies need another network than %s", name);
	int r = fcvm_netdir_make(job->store, name, &order, err);

	job->has_made_network = r == 0;
	if (r == 0 || r == -EEXIST)
		r = fcvm_netdir_open(job->store, name, &job->to, err);
	if (r == 0 && strcmp(fcvm_address_format(&job->to.subnet).text, subnet.text) != 0)
		return fcvm_fail(err, -EINVAL, "network %s must have the subnet of %s, which is %s",
				 name, job->from.name, subnet.text);
	return r;
}

static int check_none_has_joined(const struct job *job, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = list_members(job, &names, err);
	if (r == 0 && names.count != job->count)
		return fcvm_fail(err, -EBUSY, "a VM joined or left network %s meanwhile; try again",
				 job->from.name);
	return r;
}

static int save_parents(struct job *job, struct fcvm_error *err)
{
	static const struct fcvm_mounts none;
	int r = 0;

	FOR_EACH_MEMBER(member, job)
		r = r
			    ?: fcvm_point_request(job->store, &member->parent, &none,
						  &member->point, err);
	FOR_EACH_MEMBER(member, job)
		r = r ?: fcvm_point_receive(&member->point, err);
	r = r ?: check_none_has_joined(job, err);
	FOR_EACH_MEMBER(member, job)
		r = r ?: fcvm_point_release_vm(&member->point, err);
	return r;
}

/* The copy of db in the network test is test-db, and the copy of that in next is next-db. */
static void spell_identity(const struct job *job, const struct member *member,
			   struct fcvm_list *argv)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	const char *name = member->parent.name, *rest = fcvm_after_prefix(name, job->from.name);

	fcvm_list_printf(argv, "--name=%s-%s", job->to.name,
			 rest && rest[0] == '-' ? rest + 1 : name);
	fcvm_list_printf(argv, "--ip=%s",
			 fcvm_json_text(fcvm_json_get(config_of(member), "network"), "address"));
	fcvm_list_printf(argv, "--hostname=%s", fcvm_json_text(config_of(member), "hostname"));
	fcvm_member_list_names(member->parent.record, &names);
	for (size_t i = 0; i < names.count; i++)
		fcvm_list_printf(argv, "--network-alias=%s", names.items[i]);
}

static void spell_program(const char *name, struct fcvm_list *argv)
{
	FCVM_AUTO_FREE char *path = fcvm_find_companion(name);

	fcvm_list_add(argv, path ?: name);
	fcvm_list_printf(argv, "--point-fd=%d", FCVM_SOURCE_FD);
	fcvm_list_printf(argv, "--ready-fd=%d", FCVM_READY_FD);
}

static int start_child(const struct job *job, struct member *member, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	spell_program("fcvm-net", &argv);
	fcvm_list_printf(&argv, "--network=%s", job->to.name);
	spell_program("fcvm-run", &argv);
	fcvm_list_add(&argv, "--detach");
	fcvm_list_add(&argv, "--held");
	spell_identity(job, member, &argv);
	for (char **option = job->run_options; *option; option++)
		fcvm_list_add(&argv, *option);
	return fcvm_runner_start(&member->child,
				 &(struct fcvm_chain){ &argv, environ, member->point.snapshot.fd },
				 err);
}

static int await_child(struct member *member, struct fcvm_error *err)
{
	int status = fcvm_runner_await(&member->child);

	fcvm_subprocess_last_words(&member->child.process,
				   status == 0 ? "" : "its runner was killed", err);
	if (status == 0 && err->message[0])
		cli_report("%s", err->message);
	return status == 0 ? 0
			   : fcvm_fail_within(err,
					      fcvm_subprocess_cause(&member->child.process) ?: -EIO,
					      "the copy of VM %s", member->parent.name);
}

static int check_still_wanted(const struct job *job, struct fcvm_error *err)
{
	return getppid() == job->caller
		       ? 0
		       : fcvm_fail(err, -ECANCELED, "the fork was interrupted, and is undone");
}

static int start_children(struct job *job, struct fcvm_error *err)
{
	size_t at_once = STARTS_PER_CPU * (size_t)get_nprocs(), started = 0;
	int r = 0;

	for (size_t held = 0; held < job->count && r == 0; held++) {
		while (r == 0 && started < MIN(job->count, held + at_once))
			r = check_still_wanted(job, err)
				    ?: start_child(job, &job->members[started++], err);
		if (r == 0 && !fcvm_runner_await_hold(&job->members[held].child))
			r = await_child(&job->members[held], err) ?: -EPROTO;
	}
	r = r ?: check_still_wanted(job, err);
	if (r < 0)
		return r;
	FOR_EACH_MEMBER(member, job)
		fcvm_runner_release(&member->child);
	/* Each is heard, since one that is ready can be removed only by its id. */
	FOR_EACH_MEMBER(member, job) {
		int awaited = await_child(member, r < 0 ? &(struct fcvm_error){ "" } : err);

		r = r ?: awaited;
	}
	return r;
}

static void remove_child(const struct job *job, struct fcvm_runner *child)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	struct fcvm_error ignored;

	if (child->id[0] && fcvm_vmdir_open(job->store, child->id, &vm, &ignored) == 0)
		fcvm_remove_vm(job->store, &vm, &ignored, &ignored);
	if (child->process.pidfd >= 0)
		fcvm_subprocess_reap(&child->process);
}

static void end_job(struct job *job)
{
	struct fcvm_error ignored;

	/* This lets the parents go on, and ends the children that are still held. */
	FOR_EACH_MEMBER(member, job) {
		fcvm_control_close(&member->point.control);
		fcvm_close(&member->child.ready);
	}
	FOR_EACH_MEMBER(member, job) {
		if (!job->has_succeeded)
			remove_child(job, &member->child);
		fcvm_runner_close(&member->child);
		fcvm_point_close(&member->point);
		fcvm_vmdir_close(&member->parent);
	}
	if (job->has_made_network && !job->has_succeeded)
		fcvm_netdir_discard(job->store, job->to.name, &ignored);
	free(job->members);
	fcvm_netdir_close(&job->from);
	fcvm_netdir_close(&job->to);
}

static int print_outcome(const struct job *job, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;

	if (!as_json) {
		FOR_EACH_MEMBER(member, job)
			puts(member->child.id);
		return 0;
	}
	int r = fcvm_vmdir_list(job->store, &records, err);
	FCVM_AUTO_JSON cJSON *description = fcvm_netdir_describe(&job->to, records);

	return r ?: cli_print_json(description, err);
}

static int work(char **operands, pid_t caller, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_job)
	struct job job = { NULL, FCVM_NETDIR_INIT, FCVM_NETDIR_INIT, operands + 2, caller };

	setsid();
	signal(SIGPIPE, SIG_IGN);
	cli_allow_many_files();
	int r = open_store(&job.store, err)
			?: fcvm_netdir_open(job.store, operands[0], &job.from, err);
	if (r == 0)
		r = open_members(&job, err);
	FOR_EACH_MEMBER(member, &job)
		r = r ?: check_volumes(&job, member, err);
	if (r == 0)
		r = provide_network(&job, operands[1], err) ?: save_parents(&job, err);
	if (r == 0)
		r = start_children(&job, err);
	job.has_succeeded = r == 0;
	return r ?: print_outcome(&job, err);
}

/* Both processes return from here. The worker has reported its own failure. */
static int fork_network(char **operands, struct fcvm_error *err)
{
	pid_t caller = getpid();
	int status;

	signal(SIGCHLD, SIG_DFL);
	pid_t worker = fork();

	if (worker == 0)
		return work(operands, caller, err);
	if (worker < 0 || TEMP_FAILURE_RETRY(waitpid(worker, &status, 0)) < 0)
		return fcvm_fail_errno(err, "run the fork's worker");
	return WIFEXITED(status) ? WEXITSTATUS(status)
				 : fcvm_fail(err, -EIO,
					     "the fork's worker was killed by signal %d; see what "
					     "it has left in network %.200s",
					     WTERMSIG(status), operands[1]);
}

static const struct fcvm_option options[] = {
	{ "json", NULL, "print the new network's record", fcvm_as_flag, &as_json },
	{ 0 },
};

const struct cli_command network_fork_command = {
	"network-fork",
	"NETWORK NEW [RUN-OPTION...]",
	"Fork all running members of NETWORK into NEW, as of one instant.",
	options,
	2,
	CLI_ANY_NUMBER,
	fork_network,
};
