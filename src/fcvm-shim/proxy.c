#include "proxy.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "cli/process.h"
#include "cli/report.h"
#include "confine/confine.h"
#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "relay.h"
#include "ttrpc.h"

#define START_LIMIT_MS 30000
#define ACCEPT_PAUSE_MS 100

struct proxy {
	const struct sockets *sockets;
	const char *runtime_root;
	int listener;
	int socket_file; /* the listener's, held so that no later file has its inode */
	int leash;	 /* an idle connection, which the stock shim's end closes */
};

static int confine(const struct proxy *proxy, struct fcvm_error *err)
{
	FCVM_AUTO_VIEW struct fcvm_view view = fcvm_view_open(FCVM_SIGNALS_NOBODY);
	int dirfd = proxy->sockets->dirfd;
	struct stat status;

	/* The runtime has not run yet, and a view can hold only what exists. */
	int r = fcvm_make_directories(proxy->runtime_root, 0700);
	if (r < 0)
		return fcvm_fail_code(err, r, "make %s", proxy->runtime_root);
	/* Older stock shims make it 0600, and rely on a capability that the proxy gives up. */
	if (fstat(dirfd, &status) < 0 ||
	    (!(status.st_mode & S_IXUSR) && fchmod(dirfd, status.st_mode | S_IXUSR) < 0))
		return fcvm_fail_errno(err, "make the directory of sockets searchable");
	fcvm_view_add(&view, AT_FDCWD, proxy->runtime_root, FCVM_MAY_READ);
	fcvm_view_add(&view, dirfd, "", FCVM_MAY(READ_DIR) | FCVM_MAY(REMOVE_FILE));
	fcvm_view_add(&view, AT_FDCWD, "/dev/null", FCVM_MAY_WRITE);
	return fcvm_confine(&view, &fcvm_filter_shim, 0, err);
}

static int prepare(struct proxy *proxy, struct fcvm_error *err)
{
	const struct sockets *sockets = proxy->sockets;

	/* Among the strays is the lock. */
	fcvm_close_strays((int[]){ sockets->dirfd, proxy->listener }, 2);
	setsid();
	signal(SIGPIPE, SIG_IGN);
	/* Threads would each dirty an arena, and freeing a large message would raise the threshold.
	 */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 64 * FCVM_KIB);

	proxy->socket_file = openat(sockets->dirfd, sockets->proxy, O_PATH | O_CLOEXEC);
	if (proxy->socket_file < 0)
		return fcvm_fail_errno(err, "open %s", sockets->proxy);
	proxy->leash = fcvm_socket_connect(sockets->dirfd, sockets->stock);
	if (proxy->leash < 0)
		return fcvm_fail_code(err, proxy->leash, "connect to %s", sockets->stock);
	return confine(proxy, err);
}

static void serve(const struct proxy *proxy)
{
	struct pollfd polled[] = { { proxy->leash, POLLIN }, { proxy->listener, POLLIN } };

	while (poll(polled, FCVM_COUNT(polled), -1) < 0 || !polled[0].revents) {
		int client = fcvm_socket_accept(proxy->listener, FCVM_PEER_USER, 0);

		if (client >= 0)
			relay_start(client, proxy->sockets, proxy->runtime_root);
		else /* a lack of descriptors leaves the listener readable */
			poll(polled, 1, ACCEPT_PAUSE_MS);
	}
}

static void remove_own_sockets(const struct proxy *proxy)
{
	FCVM_AUTO_CLOSE int lock = sockets_lock(proxy->sockets);
	struct stat status;

	/* If the file has no name, the names are a later proxy's. */
	if (lock >= 0 && fstat(proxy->socket_file, &status) == 0 && status.st_nlink > 0)
		sockets_remove(proxy->sockets);
}

static _Noreturn void run(struct proxy *proxy)
{
	struct fcvm_error err;

	if (prepare(proxy, &err) < 0) {
		cli_report("%s", err.message);
		_exit(EXIT_FAILURE);
	}
	/* containerd reads the output of `start` to its end. */
	cli_close_streams();
	serve(proxy);
	/* Whoever holds the lock may be waiting for an answer from it. */
	fcvm_close(&proxy->listener);
	remove_own_sockets(proxy);
	relay_drain();
	_exit(EXIT_SUCCESS);
}

int proxy_start(const struct sockets *sockets, const char *runtime_root, struct fcvm_error *err)
{
	struct proxy proxy = { sockets, runtime_root, sockets_take_over(sockets, err) };

	if (proxy.listener < 0)
		return proxy.listener;
	pid_t pid = fork();
	if (pid == 0)
		run(&proxy);
	fcvm_close(&proxy.listener);
	if (pid < 0)
		return fcvm_fail_errno(err, "fork");
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(sockets->dirfd, sockets->proxy);

	int r = fd < 0 ? fd : ttrpc_ping(fd, fcvm_now_ms() + START_LIMIT_MS);
	return r < 0 ? fcvm_fail_code(err, r, "reach the stock shim through the proxy") : 0;
}
