/* fcvm-image and fcvm-cp, while they read what a registry, an archive or a guest sends. */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/sockios.h>

#include "rules.h"

const struct rule loader[] = {
	ALLOW(openat2),	 /* the files of a directory that is an image */
	ALLOW(fstatfs),	 /* libext2fs examines the disk that it makes */
	ALLOW(uname),	 /* and the kernel */
	ALLOW(prctl),	 /* and asks whether to trust the environment */
	ALLOW(ioctl),	 /* and what kind of device the disk is; it can open none */
	ALLOW(dup),	 /* and takes a copy of the descriptor */
	ALLOW(readlink), /* paths in messages */
	END,
};

const struct rule puller[] = {
	ALLOW(getcwd), /* a newer libcurl resolves the path of a client's certificate */
	ALLOW(socket, IS(0, AF_INET)),	  /* registries and resolvers */
	ALLOW(socket, IS(0, AF_INET6)),	  /* the same */
	ALLOW(socket, IS(0, AF_NETLINK)), /* the C library sorts addresses by the host's own */
	ALLOW(bind),			  /* the same */
	ALLOW(connect),			  /* registries and resolvers */
	ALLOW(setsockopt),		  /* the same */
	ALLOW(getsockopt),		  /* the same */
	ALLOW(getsockname),		  /* the same */
	ALLOW(getpeername),		  /* the same */
	ALLOW(sendto),			  /* the same */
	ALLOW(sendmsg),			  /* the same */
	ALLOW(sendmmsg),		  /* the same */
	ALLOW(recvfrom),		  /* the same */
	ALLOW(recvmsg),			  /* the same */
	ALLOW(shutdown),		  /* the same */
	ALLOW(socketpair),		  /* libcurl wakes itself */
	ALLOW(pipe2),			  /* the same in other releases */
	ALLOW(eventfd2),		  /* the same */
	ALLOW(accept4),			  /* those who wait for a snapshot's chunks */
	ALLOW(fchmod),			  /* marking its files as partial, and as whole */
	ALLOW(utimensat),		  /* and as untouched */
	ALLOW(timer_create),		  /* a signal waits for the chunk that is being sent */
	ALLOW(timer_settime),		  /* and is then sent again, to this process alone */
	ALLOW(timer_delete),		  /* the same */
	END,
};

/* Any Unix socket could be Docker's or systemd's. Name services then use DNS. */
const struct rule without_local_services[] = { REFUSE(socket, IS(0, AF_UNIX)), END };

/* But a host under .local is found only by asking Avahi. */
const struct rule with_local_services[] = { ALLOW(socket, IS(0, AF_UNIX)), END };

/* Later than Debian 12's libseccomp. */
#define FCHMODAT2 452

const struct rule unpacker[] = {
	REFUSE_NUMBER(FCHMODAT2),      /* newer C libraries try it, and can do without */
	ALLOW(ioctl, IS(1, SIOCOUTQ)), /* whether the runner has taken the request */

	ALLOW(umask),	  /* libarchive applies it itself */
	ALLOW(getcwd),	  /* deep paths */
	ALLOW(chdir),	  /* the same */
	ALLOW(fchdir),	  /* the same */
	ALLOW(mkdir),	  /* entries */
	ALLOW(mknodat),	  /* the same */
	ALLOW(symlink),	  /* the same */
	ALLOW(link),	  /* the same */
	ALLOW(rename),	  /* replacing them */
	ALLOW(unlink),	  /* the same */
	ALLOW(rmdir),	  /* the same */
	ALLOW(chmod),	  /* their modes */
	ALLOW(fchmod),	  /* the same */
	ALLOW(fchmodat),  /* the same */
	ALLOW(fchown),	  /* their owners */
	ALLOW(lchown),	  /* the same */
	ALLOW(utimensat), /* their times */
	END,
};
