#include "slirp.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/icmp6.h>

#include "child/program.h"
#include "core/addresses.h"

#define PROGRAM "slirp4netns"

int slirp_prepare(struct slirp *slirp, unsigned mtu, bool denies_host, struct fcvm_error *err)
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
	if (denies_host)
		fcvm_list_add(&argv, "--disable-host-loopback");
	fcvm_list_printf(&argv, "--mtu=%u", mtu);
	fcvm_list_printf(&argv, "--ready-fd=%d", ready);
	fcvm_list_printf(&argv, "%d", getpid());
	fcvm_list_add(&argv, SLIRP_DEVICE);
	return fcvm_child_start(&slirp->process,
				&(struct fcvm_child_plan){ &argv, &ready, 1, .is_held = true },
				err);
}

void slirp_release(struct slirp *slirp)
{
	fcvm_child_release(&slirp->process);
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

	return TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1 ? 0 : slirp_lost(slirp, err);
}

/*
 * It would ask for the guest as for a neighbour, and libslirp 4.7 files an answer under its sender,
 * so the router cannot answer for another. It never forgets, so one advertisement in the guest's
 * name is enough.
 */
int slirp_introduce_guest(struct fcvm_error *err)
{
	struct nd_neighbor_advert advert = { .nd_na_hdr.icmp6_type = ND_NEIGHBOR_ADVERT };
	struct sockaddr_in6 guest = { AF_INET6 }, host = { AF_INET6 };
	FCVM_AUTO_CLOSE int fd = socket(AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_ICMPV6);

	inet_pton(AF_INET6, FCVM_GUEST_IPV6, &guest.sin6_addr);
	inet_pton(AF_INET6, FCVM_HOST_IPV6, &host.sin6_addr);
	advert.nd_na_target = guest.sin6_addr;
	if (fd < 0 || setsockopt(fd, IPPROTO_IPV6, IPV6_FREEBIND, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, &(int){ 255 }, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&guest, sizeof(guest)) < 0 ||
	    sendto(fd, &advert, sizeof(advert), 0, (struct sockaddr *)&host, sizeof(host)) < 0)
		return fcvm_fail_errno(err, "tell " PROGRAM " of the guest");
	return 0;
}
