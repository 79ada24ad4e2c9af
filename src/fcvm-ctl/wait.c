/* Waiting for VMs to end, or to come into another condition. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>

#include "commands.h"
#include "core/io.h"
#include "ops/ending.h"

/* The first seven are the values of enum fcvm_vm_status. */
enum {
	HEALTHY = FCVM_VM_EXITED + 1,
	UNHEALTHY,
	REMOVED
};

#define BIT(condition) (1U << (condition))

/* As in Podman, for a condition that comes with no exit status. */
#define NO_STATUS (-1)

static unsigned wanted;

struct waiter {
	const struct fcvm_store *store;
	struct fcvm_vmdir vm;
	struct fcvm_ending ending; /* its descriptor tells of a runner that was killed */
	int changes;
	int status;
};

static void close_waiter(struct waiter *waiter)
{
	fcvm_ending_close(&waiter->ending);
	fcvm_vmdir_close(&waiter->vm);
	fcvm_close(&waiter->changes);
}

static bool members_differ(const cJSON *a, const cJSON *b, const char *key)
{
	return strcmp(fcvm_json_text(a, key), fcvm_json_text(b, key)) != 0;
}

/* Its times show a run that has begun or ended between two looks. */
static unsigned conditions_of(const cJSON *first, const cJSON *now)
{
	const char *health = fcvm_json_text(now, "health_status");
	enum fcvm_vm_status status = fcvm_vm_record_status(now);
	unsigned met = BIT(status);

	if (members_differ(first, now, "started_at"))
		met |= BIT(FCVM_VM_RUNNING);
	if (status == FCVM_VM_RESTARTING)
		met |= BIT(FCVM_VM_EXITED);
	return met | (strcmp(health, "healthy") == 0 ? BIT(HEALTHY) : 0) |
	       (strcmp(health, "unhealthy") == 0 ? BIT(UNHEALTHY) : 0);
}

/* Returns 1 once a condition holds. */
static int look(struct waiter *waiter, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir now = FCVM_VMDIR_INIT;
	const char *name = waiter->vm.name;

	int r = fcvm_vmdir_reopen(waiter->store, &waiter->vm, &now, err);
	if (r < 0 && r != -ENOENT)
		return r;
	bool is_ending = fcvm_ending_fd(&waiter->ending) >= 0;

	/* The runner has ended, but its workload has not. */
	if (fcvm_vm_record_status(now.record) == FCVM_VM_SUSPENDED && !is_ending)
		waiter->ending.is_answered = false;
	if (wanted & BIT(FCVM_VM_EXITED) && waiter->ending.is_answered && !is_ending) {
		waiter->status = waiter->ending.exit.status;
		return 1;
	}
	if (r == -ENOENT && is_ending)
		return 0;
	if (r == -ENOENT)
		return wanted & BIT(REMOVED) ? 1
					     : fcvm_fail(err, r, "VM %s has been removed", name);
	unsigned met = conditions_of(waiter->vm.record, now.record) & wanted;

	if (met & BIT(FCVM_VM_EXITED))
		waiter->status = fcvm_vm_record_exit(now.record).status;
	if (met)
		return 1;
	if (fcvm_vm_record_status(now.record) == FCVM_VM_EXITED &&
	    !(wanted & ~(BIT(HEALTHY) | BIT(UNHEALTHY))))
		return fcvm_fail(err, -ESRCH, "VM %s has exited with status %d, and has no health",
				 name, fcvm_vm_record_exit(now.record).status);
	if (!now.alive || is_ending)
		return 0;
	waiter->ending = (struct fcvm_ending)FCVM_ENDING_INIT;
	r = fcvm_ending_begin(&waiter->ending, waiter->store, &waiter->vm,
			      (struct fcvm_end_request){ FCVM_FRAME_WAIT, 0, -1 }, err);
	if (r < 0 && r != -ENOENT)
		return r;
	return fcvm_ending_fd(&waiter->ending) < 0 ? look(waiter, err) : 0;
}

static int await_change(struct waiter *waiter, struct fcvm_error *err)
{
	struct pollfd polled[] = { { waiter->changes, POLLIN },
				   { fcvm_ending_fd(&waiter->ending), POLLIN } };
	char events[4 * FCVM_KIB];

	if (TEMP_FAILURE_RETRY(poll(polled, FCVM_COUNT(polled), -1)) < 0 ||
	    (polled[0].revents && read(waiter->changes, events, sizeof(events)) < 0))
		return fcvm_fail_errno(err, "wait for VM %s", waiter->vm.name);
	int r = polled[1].revents ? fcvm_ending_step(&waiter->ending, err) : 0;

	return r == -ENOENT ? 0 : r;
}

/* A record is saved by a rename into the directory, and a VM is removed by a rename of that. */
static int await_condition(struct waiter *waiter, struct fcvm_error *err)
{
	int r = 0;

	waiter->changes = inotify_init1(IN_CLOEXEC);
	if (waiter->changes < 0 ||
	    inotify_add_watch(waiter->changes, fcvm_fd_path(waiter->vm.fd).text,
			      IN_MOVED_TO | IN_MOVE_SELF) < 0)
		return fcvm_fail_errno(err, "watch VM %s with inotify", waiter->vm.name);
	while (r == 0)
		r = look(waiter, err) ?: await_change(waiter, err);
	return MIN(r, 0);
}

static int wait_for_one(const char *name, struct fcvm_error *err)
{
	FCVM_CLEANUP(close_waiter)
	struct waiter waiter = { NULL, FCVM_VMDIR_INIT, FCVM_ENDING_INIT, -1, NO_STATUS };

	int r = open_store(&waiter.store, err)
			?: fcvm_vmdir_open(waiter.store, name, &waiter.vm, err);
	if (r == 0)
		r = wanted ? await_condition(&waiter, err)
			   : fcvm_wait_for_vm(waiter.store, &waiter.vm, &waiter.status, err);
	if (r == 0) {
		printf("%d\n", waiter.status);
		fflush(stdout);
	}
	return r;
}

static unsigned find_condition(const char *name, size_t length)
{
	static const struct {
		const char *name;
		int condition;
	} conditions[] = {
		{ "created", FCVM_VM_CREATED },
		{ "configured", FCVM_VM_CREATED },
		{ "initialized", FCVM_VM_CREATED },
		{ "running", FCVM_VM_RUNNING },
		{ "paused", FCVM_VM_PAUSED },
		{ "suspended", FCVM_VM_SUSPENDED },
		{ "exited", FCVM_VM_EXITED },
		{ "stopped", FCVM_VM_EXITED },
		{ "healthy", HEALTHY },
		{ "unhealthy", UNHEALTHY },
		{ "removing", REMOVED },
		{ "removed", REMOVED },
	};

	for (size_t i = 0; i < FCVM_COUNT(conditions); i++)
		if (strncmp(name, conditions[i].name, length) == 0 && !conditions[i].name[length])
			return BIT(conditions[i].condition);
	return 0;
}

static int as_conditions(const struct fcvm_option *option, const char *value,
			 struct fcvm_error *err)
{
	do {
		size_t length = strcspn(value, ",");
		unsigned condition = find_condition(value, length);

		if (!condition)
			return fcvm_fail(err, -EINVAL,
					 "\"%.*s\" is not created, running, healthy, unhealthy, "
					 "paused, suspended, exited or removed",
					 (int)MIN(length, 100), value);
		*(unsigned *)option->target |= condition;
		value += length;
	} while (*value++);
	return 0;
}

static const struct fcvm_option options[] = {
	{ "condition", "LIST", "wait for any of these instead, such as healthy", as_conditions,
	  &wanted },
	{ 0 },
};

const struct cli_command wait_command = {
	"wait",
	"VM...",
	"Wait for VMs to end, and print their statuses.",
	options,
	.each = wait_for_one,
};
