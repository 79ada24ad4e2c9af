/* fcvm-uffd: gives VMs their memory, from a snapshot, a plain file or a running parent. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/process.h"
#include "cli/report.h"
#include "confinement.h"
#include "control/memory_client.h"
#include "control/socket.h"
#include "core/io.h"
#include "family.h"
#include "server.h"
#include "shared.h"
#include "store/arrival.h"
#include "store/contents.h"
#include "text/format.h"
#include "vmm/vmm.h"

static const char *tag, *file, *socket_path, *delivery_name;
static int64_t snapshot_fd = -1, client_fd = -1, trace_fd = -1, known_as;
static bool serves_forks;

/* Threads use these until the process ends. */
static struct server server = { .runner_listener = -1, .vmm_listener = -1, .public_listener = -1 };
static struct fcvm_supply supply = FCVM_SUPPLY_INIT;
static struct shared shared = SHARED_INIT;
static struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;

static int check_options(struct fcvm_error *err)
{
	if ((tag != NULL) + (file != NULL) + (snapshot_fd >= 0) != 1)
		return fcvm_fail(err, -EINVAL, "give one of --snapshot and --file; see --help");
	if (serves_forks && (client_fd < 0 || delivery_name || socket_path))
		return fcvm_fail(err, -EINVAL,
				 "--forks needs --client-fd, and its runners choose the delivery");
	server.delivery = socket_path || serves_forks ? FCVM_DELIVERY_UFFD : FCVM_DELIVERY_SHARED;
	if (delivery_name && fcvm_delivery_parse(delivery_name, &server.delivery, err) < 0)
		return fcvm_fail_within(err, -EINVAL, "--memory");
	if (file && !socket_path)
		return fcvm_fail(err, -EINVAL, "--file needs --socket");
	if (socket_path && server.delivery != FCVM_DELIVERY_UFFD)
		return fcvm_fail(err, -EINVAL, "--socket is for --memory uffd");
	return 0;
}

static int prepare_process(struct fcvm_error *err)
{
	sigset_t stops;

	fcvm_close_strays((int[]){ (int)snapshot_fd, (int)client_fd, (int)trace_fd }, 3);
	cli_allow_many_files();
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&stops);
	sigaddset(&stops, SIGHUP);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	/* A family's server never outlives its last VM, so there is no stop to put off. */
	if (!serves_forks)
		sigprocmask(SIG_BLOCK, &stops, NULL);
	server.signals = signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC);
	server.source.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	/* It must not keep the network of the VM that started it, whose devices go with that. */
	if (client_fd >= 0)
		unshare(CLONE_NEWNET);
	return server.signals < 0 || server.source.bell < 0
		       ? fcvm_fail_errno(err, "set up the server")
		       : 0;
}

static int open_file(struct fcvm_table *memory, struct fcvm_error *err)
{
	struct stat status;

	if (stat(file, &status) < 0)
		return fcvm_fail_errno(err, "open %s", file);
	uint64_t size = (uint64_t)status.st_size;

	if (!S_ISREG(status.st_mode) || size == 0 || size % FCVM_PAGE_SIZE ||
	    size > FCVM_MAX_MEMORY_MIB * FCVM_MIB)
		return fcvm_fail(err, -EINVAL, "%s is not a memory file: whole pages, up to 1 TiB",
				 file);
	return fcvm_table_init(memory, size, err)
		       ?: fcvm_table_add_flat(memory, AT_FDCWD, file, err);
}

static int open_memory(struct fcvm_table *memory, struct fcvm_error *err)
{
	int r = fcvm_arrival_connect(&snapshot, &supply.fetcher, err);

	supply.trace = (int)trace_fd;
	memory->supply = fcvm_supply_is_used(&supply) ? &supply : NULL;
	return r ?: fcvm_snapshot_open_memory(&snapshot, memory, err);
}

/* A runner that passes a snapshot has checked it already. */
static int open_snapshot(const struct fcvm_store *store, struct fcvm_error *err)
{
	struct fcvm_machine machine = { 0 };

	snapshot.fd = (int)snapshot_fd;
	int r = tag ? fcvm_snapshot_open(store, tag, &snapshot, err)
		    : fcvm_snapshot_read_record(&snapshot, err);
	if (r < 0)
		return r;
	r = fcvm_machine_from_json(fcvm_json_get(snapshot.record, "config"), &machine, err);
	if (r == 0 && !delivery_name && fcvm_vmm_memory_need(&machine) == FCVM_NEEDS_UFFD)
		server.delivery = FCVM_DELIVERY_UFFD;
	if (r == 0 && !socket_path && !serves_forks)
		r = fcvm_vmm_check_delivery(&machine, server.delivery, err);
	if (r == 0)
		r = open_memory(&server.source.memory, err);
	return tag ? fcvm_snapshot_blame(tag, r, err) : r;
}

static int listen_in(int dirfd, const char *name, int *ret_fd, struct fcvm_error *err)
{
	*ret_fd = fcvm_socket_listen(dirfd, name);
	return *ret_fd < 0 ? fcvm_fail_code(err, *ret_fd, "listen on %s", name) : 0;
}

static int appear_in_store(const struct fcvm_store *store, struct fcvm_stage *home, char *name,
			   size_t name_length, struct fcvm_error *err)
{
	int r = fcvm_stage_begin(store, home, err)
			?: fcvm_server_describe(home, &snapshot, tag, server.delivery,
						(pid_t)known_as ?: getpid(), err);
	if (r == 0)
		r = listen_in(home->fd, FCVM_SERVER_SOCKET, &server.runner_listener, err);
	if (r == 0 && server.delivery == FCVM_DELIVERY_UFFD) {
		server.handle = openat(home->fd, ".", O_PATH | O_CLOEXEC);
		r = server.handle < 0 ? fcvm_fail_errno(err, "open the server's directory")
				      : listen_in(home->fd, FCVM_SERVER_UFFD_SOCKET,
						  &server.vmm_listener, err);
	}
	if (r == 0 && fcvm_random_hex(name, name_length) < 0)
		r = fcvm_fail_errno(err, "get random bytes");
	return r < 0 ? r : fcvm_stage_publish(home, FCVM_STORE_SERVERS, name, false, err);
}

static void prepare_source(struct source *source)
{
	source->memory.keeps_pages = server.delivery == FCVM_DELIVERY_UFFD;
	source->working_set = &server.working_set;
	working_set_open(source->working_set, snapshot.fd, fcvm_delivery_name(server.delivery),
			 source->memory.page_count);
}

static int open_delivery(struct fcvm_error *err)
{
	prepare_source(&server.source);
	if (server.delivery == FCVM_DELIVERY_SHARED) {
		served_file_prepare();
		int r = shared_open(&shared, &server.source, err);
		if (r < 0)
			return r;
		server.handle = shared.file.mount;
	}
	if (socket_path && (server.public_listener = fcvm_socket_listen_at_path(socket_path)) < 0)
		return fcvm_fail_code(err, server.public_listener, "listen on %s", socket_path);
	return 0;
}

static int serve(struct fcvm_error *err)
{
	int r = server.delivery == FCVM_DELIVERY_SHARED ? shared_start(&shared, err) : 0;
	if (r < 0)
		return r;
	if (client_fd >= 0) {
		server.ends_when_unused = true;
		server_add_runner(&server, (int)client_fd);
		client_fd = -1;
	} else if (printf("%d\n", getpid()) < 0 || fflush(stdout) != 0) {
		return fcvm_fail_errno(err, "write to standard output");
	}
	r = server_run(&server, err);
	cli_log("expanded %llu chunks", (unsigned long long)server.source.memory.chunks_expanded);
	return r;
}

/* Nobody looks for it in the store: a fork point's directory leads to it. */
static int serve_forks(struct fcvm_error *err)
{
	int runner = (int)client_fd;

	client_fd = -1;
	prepare_source(&server.source);
	return family_run(&server.source, runner, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_STAGE struct fcvm_stage home = FCVM_STAGE_INIT;
	struct fcvm_error ignored;
	char name[17] = "";

	(void)operands;
	int r = check_options(err) ?: prepare_process(err);
	if (r == 0)
		r = file ? open_file(&server.source.memory, err)
			 : fcvm_store_open(&store, err) ?: open_snapshot(&store, err);
	if (r == 0 && !serves_forks)
		r = server_set_capacity(&server, err) ?: open_delivery(err);
	bool has_socket = server.public_listener >= 0;

	if (r == 0 && !file && !serves_forks)
		r = appear_in_store(&store, &home, name, sizeof(name) - 1, err);
	if (r == 0 && client_fd >= 0 && chdir("/") < 0)
		r = fcvm_fail_errno(err, "leave the working directory");
	if (r == 0 && serves_forks)
		r = serve_forks(err);
	else if (r == 0)
		r = confine_server(&store, home.fd, snapshot.fd, socket_path, err) ?: serve(err);
	if (client_fd >= 0)
		fcvm_memory_client_refuse((int)client_fd, err->message);
	if (name[0])
		fcvm_store_remove(&store, FCVM_STORE_SERVERS, name, home.fd, &ignored);
	if (has_socket)
		unlink(socket_path);
	return r;
}

static const struct fcvm_option options[] = {
	{ "snapshot", "TAG", "serve this snapshot", fcvm_as_text, &tag },
	{ "file", "FILE", "serve this memory file of Firecracker's", fcvm_as_text, &file },
	{ "memory", "DELIVERY", "shared or uffd", fcvm_as_text, &delivery_name },
	{ "socket", "PATH", "be the page-fault handler of any Firecracker, here", fcvm_as_text,
	  &socket_path },
	{ "snapshot-fd", "FD", "serve the snapshot with this directory", fcvm_as_number,
	  &snapshot_fd, 3, INT_MAX },
	{ "client-fd", "FD", "start with this runner, and end when none is left", fcvm_as_number,
	  &client_fd, 3, INT_MAX },
	{ "trace-fd", "FD", "note each read in this file", fcvm_as_number, &trace_fd, 3, INT_MAX },
	{ "known-as", "PID", "be found by this process id, which is a pool's", fcvm_as_number,
	  &known_as, 1, INT_MAX },
	{ "forks", NULL, "serve that runner's VM and its forks", fcvm_as_flag, &serves_forks },
	{ 0 },
};

static const struct cli_command command = {
	.operands = "(--snapshot TAG | --file FILE --socket PATH)",
	.summary = "Give VMs their memory. Print this process's id when ready.",
	.options = options,
	.run = run,
};

int main(int argc, char **argv)
{
	(void)argc;
	return cli_main("fcvm-uffd", (const struct cli_command *const[]){ &command, NULL }, argv);
}
