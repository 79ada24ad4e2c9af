/* fcvm-net's keeper, and the three that it starts. None can reach a Unix socket's path. */
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/if_tun.h>

#include "rules.h"

const struct rule keeper[] = {
	ALLOW(socket, IS(0, AF_INET)),	   /* to the guest's published ports */
	ALLOW(socket, IS(0, AF_NETLINK)),  /* libnftables looks up devices */
	REFUSE(socket, IS(0, AF_UNIX)),	   /* the C library does the same, and has other ways */
	ALLOW(ioctl, IS(1, SIOCGIFINDEX)), /* those ways */
	ALLOW(ioctl, IS(1, FIONREAD)),	   /* what a connection still holds */
	ALLOW(ioctl, IS(1, TIOCOUTQ)),	   /* the same */
	ALLOW(bind),			   /* netlink */
	ALLOW(getsockname),		   /* the same */
	ALLOW(pselect6),		   /* libnftables waits for the kernel */
	ALLOW(select),			   /* the same in other releases */
	ALLOW(accept4),			   /* published ports */
	ALLOW(connect),			   /* the guest's side of them */
	ALLOW(setsockopt),		   /* no delay, and resets */
	ALLOW(epoll_create1),		   /* the relay */
	ALLOW(epoll_ctl),		   /* the same */
	ALLOW(epoll_wait),		   /* the same */
	ALLOW(pidfd_send_signal),	   /* ending slirp4netns; it can open no other pidfd */
	ALLOW(wait4),			   /* its status */
	END,
};

const struct rule resolver[] = {
	ALLOW(socket, IS(0, AF_INET)),	/* to real name servers */
	ALLOW(socket, IS(0, AF_INET6)), /* the same */
	ALLOW(connect),			/* the same */
	ALLOW(setsockopt),		/* time limits */
	ALLOW(accept4),			/* queries over TCP */
	ALLOW(getsockname),		/* whom they are meant for */
	ALLOW(getdents64),		/* the members with a name */
	END,
};

const struct rule gateway[] = {
	ALLOW(accept4),			   /* the guest's connections */
	ALLOW(socket, IS(0, AF_INET)),	   /* servers, proxies and name servers */
	ALLOW(socket, IS(0, AF_INET6)),	   /* the same */
	ALLOW(connect),			   /* the same, and resetting a connection */
	ALLOW(setsockopt),		   /* the same */
	ALLOW(getsockname),		   /* the same */
	ALLOW(getpeername),		   /* the same */
	ALLOW(sendmmsg),		   /* both queries for a name at once */
	ALLOW(ioctl, IS(1, FIONREAD)),	   /* the size of an answer */
	ALLOW(ioctl, IS(1, SIOCGIFINDEX)), /* a name server's address may name a device */
	REFUSE(socket, IS(0, AF_UNIX)),	   /* the C library looks for its name services */
	ALLOW(socket, IS(0, AF_NETLINK)),  /* the host's own addresses */
	ALLOW(bind),			   /* the same */
	ALLOW(uname),			   /* the resolver's default domain */
	ALLOW(socketpair),		   /* libcurl wakes itself */
	ALLOW(pipe2),			   /* the same in other releases */
	ALLOW(eventfd2),		   /* the same */
	ALLOW(getdents64),		   /* the host's authorities */
	ALLOW(pwrite64),		   /* the log */
	END,
};

/* Once it has started, its own filter takes away execve and setns. */
const struct rule slirp[] = {
	ALLOW(execve),			   /* starting */
	ALLOW(arch_prctl),		   /* the same */
	ALLOW(set_tid_address),		   /* the same */
	ALLOW(set_robust_list),		   /* the same */
	ALLOW(rseq),			   /* the same */
	ALLOW(prlimit64),		   /* the same */
	ALLOW(statfs),			   /* libraries look for SELinux */
	ALLOW(readlink),		   /* and for their own paths */
	ALLOW(uname),			   /* and at the kernel's version */
	ALLOW(clone),			   /* a child makes the device */
	ALLOW(socketpair),		   /* and passes it back */
	ALLOW(wait4),			   /* and ends */
	ALLOW(setns),			   /* the VM's namespace */
	ALLOW(ioctl, IS(1, TUNSETIFF)),	   /* the device */
	ALLOW(ioctl, IS(1, SIOCSIFFLAGS)), /* raising it */
	ALLOW(ioctl, IS(1, SIOCSIFMTU)),   /* the same */
	ALLOW(prctl),			   /* its own filter */
	ALLOW(seccomp),			   /* the same */
	ALLOW(socket, IS(0, AF_INET)),	   /* the guest's connections */
	ALLOW(socket, IS(0, AF_INET6)),	   /* the same */
	REFUSE(socket, IS(0, AF_UNIX)),	   /* the C library looks for its name services */
	ALLOW(ioctl, IS(1, SIOCGIFINDEX)), /* a resolver's address may name a device */
	ALLOW(connect),			   /* the guest's connections */
	ALLOW(bind),			   /* the same */
	ALLOW(listen),			   /* libslirp's help for FTP */
	ALLOW(accept),			   /* the same */
	ALLOW(setsockopt),		   /* the guest's connections */
	ALLOW(getsockname),		   /* the same */
	ALLOW(getpeername),		   /* the same */
	ALLOW(readv),			   /* the same */
	ALLOW(ioctl, IS(1, FIONREAD)),	   /* the size of a datagram */
	ALLOW(ioctl, IS(1, FIONBIO)),	   /* not waiting for one */
	END,
};
