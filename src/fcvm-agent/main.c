/*
 * fcvm-agent: PID 1 of a guest, or on the full base a service. It boots the guest, then does what
 * the host asks over the link.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <termios.h>

#include "boot.h"
#include "config.h"
#include "connections.h"
#include "container.h"
#include "core/clock.h"
#include "free_space.h"
#include "identity.h"
#include "modules.h"
#include "nested.h"
#include "podman.h"
#include "pumps.h"
#include "system.h"
#include "timeline.h"
#include "transport.h"

#define MIN_PENDING_SIGNALS 65536

struct agent {
	const char *transport;
	struct fcvm_link link;
	struct fcvm_loop loop;
	int child_signals;
	struct container container;
	bool must_park; /* the host has asked for a snapshot */
	bool must_sync;
	bool is_parked, has_had_host;
	struct fcvm_error error;
};

/* The host shows the console's last lines when its VMM exits, which a reboot makes it do. */
static _Noreturn void give_up(const struct fcvm_error *err)
{
	dprintf(STDERR_FILENO, "fcvm-agent: %s\n", err->message);
	tcdrain(STDERR_FILENO);
	reboot(RB_AUTOBOOT);
	_exit(FCVM_EXIT_FAILURE);
}

static void check(int result, const struct fcvm_error *err)
{
	if (result < 0)
		give_up(err);
}

static void on_opened(void *owner, bool new_session)
{
	struct agent *agent = owner;

	agent->is_parked = false;
	if (new_session && agent->has_had_host)
		timeline_forget();
	agent->has_had_host = true;
	if (new_session)
		container_change_host(&agent->container);
}

static void assume_identity(struct agent *agent, const struct fcvm_frame *frame)
{
	struct fcvm_error *err = &agent->error;
	int64_t start_ns = timeline_now();

	check(identity_assume(frame->payload, workload_has_started(&agent->container.workload),
			      err),
	      err);
	start_ns = timeline_note(FCVM_SPAN_AGENT, "set clock, seed, network and names", start_ns);
	check(container_obey(&agent->container, frame, err), err);
	timeline_note(FCVM_SPAN_AGENT, "thaw", start_ns);
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	struct agent *agent = owner;
	struct fcvm_error *err = &agent->error;
	struct fcvm_buffer fields = { 0 };

	if (frame->channel != 0)
		return container_receive(&agent->container, frame);
	switch (frame->type) {
	case FCVM_FRAME_IDENTITY:
		assume_identity(agent, frame);
		break;
	case FCVM_FRAME_RECALL:
		timeline_report(&fields);
		fcvm_link_send_fields(&agent->link, FCVM_FRAME_TIMELINE, 0, &fields);
		break;
	case FCVM_FRAME_FREEZE:
		agent->must_park = true;
		agent->must_sync =
			fcvm_get_number(frame->payload, FCVM_FIELD_FLAGS, 0) & FCVM_FREEZE_SYNCS;
		break;
	case FCVM_FRAME_THAW:
		check(identity_set_clock(frame->payload, err)
			      ?: container_obey(&agent->container, frame, err),
		      err);
		break;
	default:
		check(container_obey(&agent->container, frame, err), err);
	}
	return 0;
}

static void on_child_signal(void *object, short events)
{
	struct agent *agent = object;
	struct signalfd_siginfo signals[2];

	(void)events;
	if (read(agent->child_signals, signals, sizeof(signals)) > 0)
		jobs_reap(&agent->container.jobs);
}

static void take_turn(struct agent *agent, int64_t deadline_ms)
{
	struct fcvm_link *link = &agent->link;

	fcvm_link_watch(link, &agent->loop);
	if (agent->must_park && agent->is_parked && fcvm_link_is_held(link)) {
		agent->must_park = false;
		fcvm_link_regreet(link);
	}
	int r = fcvm_loop_turn(&agent->loop, link->fd < 0 ? 0 : deadline_ms);
	if (r < 0)
		check(fcvm_fail_code(&agent->error, r, "wait for events"), &agent->error);
	check(link->failure, &link->error);

	if (link->fd < 0) {
		int fd = transport_connect(agent->transport, &agent->error);

		check(fd, &agent->error);
		fcvm_link_attach(link, fd);
	}
}

static void sync_own_disks(const struct agent *agent)
{
	const struct volumes *volumes = &agent->container.volumes;

	sync_scratch_disk();
	for (size_t i = 0; i < volumes->count; i++)
		mount_sync_disk_volume(volumes->mounts[i], i);
}

/*
 * The snapshot is taken somewhere in here. No job is served meanwhile, so nothing is queued that a
 * clone's new session would drop. The next greeting, from this host or a clone's, ends the wait.
 */
static void park(struct agent *agent)
{
	struct fcvm_buffer fields = { 0 };

	/* Twice, so that the container is frozen only for the second, which has little to do. */
	if (agent->must_sync)
		sync_own_disks(agent);
	check(container_freeze(&agent->container, &agent->error), &agent->error);
	if (agent->must_sync)
		sync_own_disks(agent);
	connections_note();
	fcvm_put_number(&fields, FCVM_FIELD_RUNS_VMS, nested_vms_exist());
	fcvm_link_send_fields(&agent->link, FCVM_FRAME_FROZEN, 0, &fields);
	fcvm_link_hold(&agent->link);
	agent->is_parked = true;
	while (agent->is_parked)
		take_turn(agent, FCVM_NEVER);
}

/* The kernel derives this one from the size of memory. Each POSIX timer counts against it. */
static int raise_signal_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_SIGPENDING, &limit) < 0)
		return -1;
	limit.rlim_cur = limit.rlim_max = MAX(limit.rlim_max, MIN_PENDING_SIGNALS);
	return setrlimit(RLIMIT_SIGPENDING, &limit);
}

static int prepare_self(struct agent *agent, struct fcvm_error *err)
{
	/* The limits that Docker gives a container, which inherits them from here. */
	const struct rlimit open_files = { 1048576, 1048576 },
			    none = { RLIM_INFINITY, RLIM_INFINITY };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	agent->child_signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC);
	/* Blocked and not ignored, so that children need only clear their mask. */
	sigaddset(&blocked, SIGPIPE);
	/* A child has the link open until its exec, so the container must not see into it. */
	if (agent->child_signals < 0 || sigprocmask(SIG_BLOCK, &blocked, NULL) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &open_files) < 0 || setrlimit(RLIMIT_NPROC, &none) < 0 ||
	    raise_signal_limit() < 0 || prctl(PR_SET_DUMPABLE, 0UL) < 0)
		return fcvm_fail_errno(err, "set up the agent");
	return 0;
}

/* Does what is due, and says what to wait for. Returns when the loop must wake next. */
static int64_t watch_all(struct agent *agent)
{
	struct fcvm_loop *loop = &agent->loop;
	int64_t deadline_ms = FCVM_NEVER;

	if (!pumps_watch(loop))
		jobs_kill_all(&agent->container.jobs,
			      "the guest's helper for standard streams was killed");
	check(container_watch(&agent->container, loop, &deadline_ms, &agent->error), &agent->error);
	fcvm_loop_watch(loop, &agent->child_signals, POLLIN, on_child_signal, agent);
	return deadline_ms;
}

/* `cgroup` is where the container's goes. */
static _Noreturn void serve(const char *transport, const char *cgroup, bool uses_podman)
{
	static const struct fcvm_link_events events = { on_opened, on_frame };
	struct agent agent = { .transport = transport };
	struct fcvm_error *err = &agent.error;
	int64_t start_ns = timeline_now();

	check(prepare_self(&agent, err), err);
	check(identity_prepare(err), err);
	check(pumps_start(err), err);
	start_ns = timeline_note(FCVM_SPAN_AGENT, "prepare the agent", start_ns);
	check(container_create(&agent.container, &agent.link, cgroup, uses_podman, err), err);
	timeline_note(FCVM_SPAN_AGENT, "make the container", start_ns);
	fcvm_link_init(&agent.link, 0, &events, &agent);

	for (;;) {
		take_turn(&agent, watch_all(&agent));
		while (agent.must_park)
			park(&agent);
	}
}

static _Noreturn void be_init(const char *transport)
{
	struct fcvm_error err;

	umask(022);
	check(boot_guest(transport, &err), &err);
	if (getenv("fcvm_base"))
		check(system_start(transport, &err), &err);
	serve(transport, "/sys/fs/cgroup", false);
}

static _Noreturn void be_service(const char *transport)
{
	struct fcvm_error err;
	const char *cgroup = system_enter_service(&err);

	check(cgroup ? 0 : -EIO, &err);
	timeline_restore();
	modules_offer_spare();
	serve(transport, cgroup, true);
}

/* The kernel runs "modprobe -q -- NAME". */
static bool is_run_as_modprobe(int argc, char **argv)
{
	return argc == 4 && strcmp(argv[1], "-q") == 0 && strcmp(argv[0], FCVM_AGENT_PATH) == 0;
}

int main(int argc, char **argv)
{
	const char *option = argc == 2 ? argv[1] : "";
	const char *transport = getenv("fcvm_link");

	if (strcmp(option, "--version") == 0)
		return puts("fcvm-agent " FCVM_VERSION) < 0;
	if (strcmp(option, "--help") == 0)
		return puts("Usage: fcvm-agent [--help | --version]\n"
			    "Be the first process of an fcvm guest. fcvm-run puts it there.") < 0;
	if (is_run_as_modprobe(argc, argv))
		return modules_load_spare(argv[3], &(struct fcvm_error){ "" }) < 0;
	if (argc >= 4 && strcmp(argv[1], FCVM_AGENT_LISTS_FREE) == 0)
		return free_space_list(argv[2], argv[3], argc > 4) < 0;
	if (getpid() == 1 && strcmp(option, PODMAN_LAUNCH_OPTION) == 0)
		podman_launch();
	/* PID 1 of a container on the host is no guest either. */
	if (transport && getpid() == 1)
		be_init(transport);
	if (transport && getppid() == 1 && strcmp(option, SYSTEM_SERVICE_OPTION) == 0)
		be_service(transport);
	fputs("fcvm-agent: this program runs only as PID 1 of an fcvm guest\n", stderr);
	return FCVM_EXIT_FAILURE;
}
