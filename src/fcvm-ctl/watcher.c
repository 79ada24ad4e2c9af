#include "watcher.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "core/clock.h"
#include "core/io.h"
#include "launch.h"
#include "ops/starting.h"
#include "store/restart.h"

/* As in Docker: the delay doubles, and starts over after a run that has lasted. */
#define FIRST_DELAY_MS 100
#define LONGEST_DELAY_MS 60000
#define LASTING_RUN_MS 10000

struct watcher {
	const struct fcvm_store *store;
	struct fcvm_vmdir vm;
	int dismissal;
	int64_t delay_ms;
};

static bool is_dismissed_within(const struct watcher *watcher, int64_t limit_ms)
{
	return fcvm_wait_fd(watcher->dismissal, POLLIN, fcvm_now_ms() + limit_ms) == 0;
}

/* False if there is to be no other. A start that fails is tried again like a run that has. */
static bool start_again(struct watcher *watcher)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir claimed = FCVM_VMDIR_INIT;
	struct fcvm_error ignored;

	if (!fcvm_restart_is_due(watcher->vm.record) ||
	    is_dismissed_within(watcher, watcher->delay_ms))
		return false;
	watcher->delay_ms = MIN(2 * watcher->delay_ms, LONGEST_DELAY_MS);
	int r = fcvm_claim_vm(watcher->store, &watcher->vm, &claimed, &ignored);

	/* Whoever dismisses it later finds the VM claimed, and waits for the start. */
	if (r == -ENOENT || is_dismissed_within(watcher, 0))
		return false;
	if (r == 0) {
		launch_count_restarts(&claimed,
				      fcvm_json_number(claimed.record, "restart_count") + 1);
		launch_detached(&claimed, &(struct launch){ .streams = { -1, -1, -1 } }, &ignored);
	}
	return true;
}

/* As in Docker, a policy holds only once a start has succeeded. */
static void watch(struct watcher *watcher)
{
	FCVM_AUTO_FREE char *earlier_start =
		strdup(fcvm_json_text(watcher->vm.record, "started_at"));
	struct fcvm_error ignored;

	do {
		int64_t since_ms = fcvm_now_ms();

		if (!earlier_start || fcvm_vmdir_wait(&watcher->vm, &ignored) < 0 ||
		    strcmp(fcvm_json_text(watcher->vm.record, "started_at"), earlier_start) == 0)
			return;
		if (fcvm_now_ms() - since_ms >= LASTING_RUN_MS)
			watcher->delay_ms = FIRST_DELAY_MS;
	} while (start_again(watcher));
}

/* It is nobody's child, and holds nothing of its caller's. */
static _Noreturn void become_watcher(struct watcher *watcher)
{
	if (setsid() < 0 || fork() != 0)
		_exit(EXIT_SUCCESS);
	cli_close_streams();
	fcvm_close_strays((int[]){ watcher->store->fd, watcher->vm.fd, watcher->dismissal }, 3);
	/* So the kernel collects its runners. */
	signal(SIGCHLD, SIG_IGN);
	unsetenv("NOTIFY_SOCKET");
	if (setenv("FCVM_BASE_DIR", watcher->store->path, true) == 0 && chdir("/") == 0)
		watch(watcher);
	_exit(EXIT_SUCCESS);
}

int watcher_start(const struct fcvm_store *store, const struct fcvm_vmdir *claimed,
		  struct fcvm_error *err)
{
	if (fcvm_restart_policy_of(claimed->record).kind == FCVM_RESTART_NO)
		return 0;
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	FCVM_AUTO_CLOSE int dismissal = fcvm_restart_arm(claimed->fd);

	int r = dismissal < 0 ? fcvm_fail_code(err, dismissal, "put its restart policy in force")
			      : fcvm_vmdir_reopen(store, claimed, &vm, err);
	if (r < 0)
		return r;
	pid_t pid = fork();

	if (pid == 0)
		become_watcher(&(struct watcher){ store, vm, dismissal, FIRST_DELAY_MS });
	if (pid < 0)
		return fcvm_fail_errno(err, "start the watcher of its restart policy");
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return 0;
}
