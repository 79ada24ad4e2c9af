#include "slirp.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/icmp6.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>

#include "child/program.h"
#include "core/addresses.h"
#include "core/clock.h"
#include "core/io.h"

#define PROGRAM "slirp4netns"

/* Less than the runner waits for the keeper, so that the cause is named. */
#define START_LIMIT_MS 100000

/* Each of the guest's is a socket of the host's. */
#define MAX_CONNECTIONS 65536

/* The descriptors that its command line names for the keeper's namespaces. */
struct namespaces {
	int user, net;
};

static void close_namespaces(struct namespaces *namespaces)
{
	fcvm_close(&namespaces->user);
	fcvm_close(&namespaces->net);
}

static int open_parents(const char *kind, int number)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", getppid(), kind);
	FCVM_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : dup2(fd, number);
}

/* They did not exist at the fork, and from its jail it could not open them. */
static int open_namespaces(void *object)
{
	const struct namespaces *namespaces = object;

	return open_parents("user", namespaces->user) < 0 ? -1
							  : open_parents("net", namespaces->net);
}

static int start(struct slirp *slirp, struct fcvm_list *argv, int ready, struct fcvm_error *err)
{
	FCVM_CLEANUP(close_namespaces)
	struct namespaces namespaces = { fcntl(ready, F_DUPFD_CLOEXEC, 0),
					 fcntl(ready, F_DUPFD_CLOEXEC, 0) };
	/* Root's enters the namespace and makes its device with these. */
	FCVM_AUTO_JAIL struct fcvm_jail jail = { &fcvm_filter_slirp,
						 FCVM_CAP(SYS_ADMIN) | FCVM_CAP(NET_ADMIN),
						 .keeps_root = true };
	struct fcvm_child_plan plan = { argv,
					&ready,
					1,
					.max_open_files = MAX_CONNECTIONS,
					.is_held = true,
					.prepare = open_namespaces,
					.context = &namespaces };

	if (namespaces.user < 0 || namespaces.net < 0 || argv->failed)
		return fcvm_fail_errno(err, "start " PROGRAM);
	fcvm_list_add(argv, "--netns-type=path");
	fcvm_list_printf(argv, "--userns-path=%s", fcvm_fd_path(namespaces.user).text);
	fcvm_list_add(argv, fcvm_fd_path(namespaces.net).text);
	fcvm_list_add(argv, SLIRP_DEVICE);
	fcvm_jail_add_program(&jail, argv->items[0]);
	fcvm_jail_add(&jail, "/dev/net/tun", FCVM_MAY_WRITE);
	plan.jail = fcvm_jail_suits(argv->items[0]) ? &jail : NULL;
	return fcvm_child_start(&slirp->process, &plan, err);
}

int slirp_prepare(struct slirp *slirp, unsigned mtu, bool refuses_loopback, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *program = fcvm_find_program(PROGRAM);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	int ends[2];

	if (!program)
		return fcvm_fail(err, -ENOENT,
				 PROGRAM " is not installed; install the package " PROGRAM);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe for " PROGRAM);
	FCVM_AUTO_CLOSE int ready = ends[1];

	slirp->ready = ends[0];
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, "--enable-ipv6");
	fcvm_list_add(&argv, "--enable-seccomp");
	if (refuses_loopback)
		fcvm_list_add(&argv, "--disable-host-loopback");
	fcvm_list_printf(&argv, "--mtu=%u", mtu);
	fcvm_list_printf(&argv, "--ready-fd=%d", ready);
	return start(slirp, &argv, ready, err);
}

void slirp_release(struct slirp *slirp)
{
	fcvm_child_release(&slirp->process);
}

void slirp_set_resting(const struct slirp *slirp, bool rests)
{
	pidfd_send_signal(slirp->process.pidfd, rests ? SIGSTOP : SIGCONT, NULL, 0);
}

int slirp_lost(struct slirp *slirp, struct fcvm_error *err)
{
	fcvm_child_await_end(&slirp->process);
	fcvm_child_describe_end(&slirp->process, PROGRAM, fcvm_child_kill(&slirp->process), err);
	return -EPIPE;
}

int slirp_await(struct slirp *slirp, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int ready = fcvm_take_fd(&slirp->ready);
	char byte;

	if (fcvm_wait_fd(ready, POLLIN, fcvm_now_ms() + START_LIMIT_MS) == -ETIMEDOUT)
		return fcvm_fail(err, -ETIMEDOUT, PROGRAM " did not start within %d seconds",
				 START_LIMIT_MS / 1000);
	return TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1 ? 0 : slirp_lost(slirp, err);
}

/*
 * It would ask for the guest as for a neighbour, and libslirp 4.7 files an answer under its sender,
 * so the router cannot answer for another. It never forgets, so one advertisement in the guest's
 * name is enough.
 */
int slirp_introduce(int device, const char *address, struct fcvm_error *err)
{
	struct nd_neighbor_advert advert = { .nd_na_hdr.icmp6_type = ND_NEIGHBOR_ADVERT };
	struct sockaddr_in6 sender = { AF_INET6 },
			    slirp = { AF_INET6, .sin6_scope_id = (uint32_t)device };
	FCVM_AUTO_CLOSE int fd = socket(AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_ICMPV6);

	inet_pton(AF_INET6, address, &sender.sin6_addr);
	inet_pton(AF_INET6, SLIRP_LINK_LOCAL, &slirp.sin6_addr);
	advert.nd_na_target = sender.sin6_addr;
	if (fd < 0 || setsockopt(fd, IPPROTO_IPV6, IPV6_FREEBIND, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, &(int){ 255 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&sender, sizeof(sender)) < 0 ||
	    sendto(fd, &advert, sizeof(advert), 0, (struct sockaddr *)&slirp, sizeof(slirp)) < 0)
		return fcvm_fail_errno(err, "tell " PROGRAM " of %s", address);
	return 0;
}
