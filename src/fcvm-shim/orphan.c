#include "orphan.h"

#include <signal.h>

#include "control/socket.h"
#include "core/clock.h"
#include "ttrpc.h"

/* containerd gives `delete` five seconds in all. */
#define PING_LIMIT_MS 2000

static pid_t ping(const struct sockets *sockets, const char *name)
{
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(sockets->dirfd, name);

	return fd < 0 ? fd : ttrpc_ping(fd, fcvm_now_ms() + PING_LIMIT_MS);
}

bool orphan_exists(const struct sockets *sockets)
{
	/* A dying proxy may still listen, so this waits for its answer or its end. */
	if (ping(sockets, sockets->proxy) > 0)
		return false;
	FCVM_AUTO_CLOSE int fd = fcvm_socket_connect(sockets->dirfd, sockets->proxy);

	/* One that is only slow must not cost a pod its life. */
	return fd == -ECONNREFUSED;
}

/* After SIGTERM it would remove the public name, which by then may be a later shim's. */
static void kill_server(const struct sockets *sockets, const char *name)
{
	pid_t pid = ping(sockets, name);

	if (pid > 0)
		kill(pid, SIGKILL);
}

void orphan_kill(const struct sockets *sockets)
{
	kill_server(sockets, sockets->stock);
	sockets_remove(sockets);
}

void orphan_kill_new(const struct sockets *sockets)
{
	kill_server(sockets, sockets_are_taken_over(sockets) ? sockets->stock : sockets->public);
	sockets_remove(sockets);
	unlinkat(sockets->dirfd, sockets->public, 0);
}
