#include "brood.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/report.h"
#include "control/control.h"
#include "control/ready.h"
#include "core/io.h"

#define POINT_FD 3
#define READY_FD 4

struct brood {
	const struct fcvm_store *store;
	char **command;
	int point_fd;
	int messages; /* their standard error */
	struct fcvm_list ids;
	bool has_lost_one; /* which reported neither its start nor a failure */
};

void brood_execute(char **command, int point_fd, int ready)
{
	/* Out of the way first, as either may have the other's number. */
	int high_point = fcntl(point_fd, F_DUPFD_CLOEXEC, READY_FD + 1);
	int high_ready = fcntl(ready, F_DUPFD_CLOEXEC, READY_FD + 1);

	if (dup2(high_point, POINT_FD) >= 0 && dup2(high_ready, READY_FD) >= 0)
		execvp(command[0], command);
}

/* Returns the pipe on which it reports. */
static int start_one(const struct brood *brood)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_errno();
	FCVM_AUTO_CLOSE int outcome = ends[0];
	FCVM_AUTO_CLOSE int ready = ends[1];
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? fcvm_errno() : fcvm_take_fd(&outcome);
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(brood->messages, STDERR_FILENO);
	brood_execute(brood->command, brood->point_fd, ready);
	cli_report("run %s: %s", brood->command[0], strerror(errno));
	_exit(FCVM_EXIT_FAILURE);
}

/* Takes `outcome`. Returns 0, or the status with which the VM failed. */
static int await_one(struct brood *brood, int outcome)
{
	char id[FCVM_VM_ID_LENGTH + 1];
	int status = fcvm_ready_read(outcome, id);

	fcvm_close(&outcome);
	if (status == 0)
		fcvm_list_add(&brood->ids, id);
	brood->has_lost_one |= status < 0;
	return status < 0 ? FCVM_EXIT_FAILURE : status;
}

static int start_all(struct brood *brood, size_t count, struct fcvm_error *err)
{
	size_t most = fcvm_starts_at_once();
	size_t started = 0, awaited = 0;
	int outcomes[FCVM_MAX_STARTS_AT_ONCE] = { 0 }, r = 0;

	while (awaited < started || (r == 0 && started < count)) {
		if (r == 0 && started < count && started - awaited < most) {
			int outcome = start_one(brood);

			if (outcome < 0)
				r = fcvm_fail_code(err, outcome, "start a fork");
			else
				outcomes[started++ % FCVM_MAX_STARTS_AT_ONCE] = outcome;
		} else {
			int status =
				await_one(brood, outcomes[awaited++ % FCVM_MAX_STARTS_AT_ONCE]);

			r = r ?: status;
		}
	}
	return r;
}

/* Siblings have the same things to say, and each is passed on once. False if there was nothing. */
static bool pass_messages_on(const struct brood *brood)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	FCVM_AUTO_LIST struct fcvm_list said = { 0 };

	fcvm_read_file(AT_FDCWD, fcvm_fd_path(brood->messages).text, 16 * FCVM_MIB, &text);
	for (char *rest = fcvm_buffer_text(&text), *line; (line = strsep(&rest, "\n")) && rest;) {
		if (!fcvm_list_has(&said, line)) {
			fcvm_list_add(&said, line);
			dprintf(STDERR_FILENO, "%s\n", line);
		}
	}
	return said.count > 0;
}

/* One that has ended and removed itself already is still a fork that was made. */
static cJSON *describe(const cJSON *records, const char *id)
{
	const cJSON *record = fcvm_vmdir_find(records, id);

	if (record)
		return cJSON_Duplicate(record, true);
	cJSON *gone = cJSON_CreateObject();

	fcvm_json_set_text(gone, "vm_id", id);
	fcvm_json_set_text(gone, "status", "exited");
	return gone;
}

static void remove_all(const struct brood *brood)
{
	struct fcvm_error ignored;

	for (size_t i = 0; i < brood->ids.count; i++) {
		FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

		if (fcvm_vmdir_open(brood->store, brood->ids.items[i], &vm, &ignored) == 0 &&
		    fcvm_ask_to_destroy(&vm, &(struct fcvm_exit){ 0 }, &ignored) == 0)
			fcvm_store_remove(brood->store, FCVM_STORE_VMS, vm.name, vm.fd, &ignored);
	}
}

static void close_brood(struct brood *brood)
{
	fcvm_close(&brood->messages);
	fcvm_list_free(&brood->ids);
}

int brood_start(const struct fcvm_store *store, char **command, int point_fd, size_t count,
		cJSON *children, struct fcvm_error *err)
{
	FCVM_CLEANUP(close_brood)
	struct brood brood = { store, command, point_fd, memfd_create("messages", MFD_CLOEXEC) };
	FCVM_AUTO_JSON cJSON *records = NULL;

	if (brood.messages < 0 || fcntl(brood.messages, F_SETFL, O_APPEND) < 0)
		return fcvm_fail_errno(err, "make a memory file");
	int r = start_all(&brood, count, err) ?: fcvm_vmdir_list(store, &records, err);

	if ((!pass_messages_on(&brood) || brood.has_lost_one) && r > 0)
		r = fcvm_fail(err, -EIO, "a fork ended before it was ready, with status %d", r);
	if (r != 0)
		remove_all(&brood);
	for (size_t i = 0; i < brood.ids.count && r == 0; i++)
		fcvm_json_append(children, describe(records, brood.ids.items[i]));
	return r;
}
