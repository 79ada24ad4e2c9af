/* fcvm-fusepipe, fcvm-uffd and fcvm-disk. */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/fs.h>
#include <linux/userfaultfd.h>

#include "rules.h"

/* Most of these are a request of the guest's, by the same name. */
const struct rule volume_server[] = {
	ALLOW(openat2),		/* finding a file without leaving the volume */
	ALLOW(statx),		/* GETATTR, with the time of birth */
	ALLOW(fstatfs),		/* STATFS */
	ALLOW(mknodat),		/* MKNOD */
	ALLOW(symlinkat),	/* SYMLINK */
	ALLOW(readlink),	/* where a file has been moved to */
	ALLOW(chmod),		/* SETATTR */
	ALLOW(fchownat),	/* SETATTR */
	ALLOW(utimensat),	/* SETATTR */
	ALLOW(truncate),	/* SETATTR */
	ALLOW(setfsgid),	/* making a directory set-gid */
	ALLOW(getxattr),	/* GETXATTR, and records of owners */
	ALLOW(setxattr),	/* SETXATTR, and the same */
	ALLOW(listxattr),	/* LISTXATTR */
	ALLOW(removexattr),	/* REMOVEXATTR, and the same */
	ALLOW(fgetxattr),	/* WRITE takes a file's capabilities away */
	ALLOW(fremovexattr),	/* the same */
	ALLOW(memfd_create),	/* a clone's copy of a file that was open and unlinked */
	ALLOW(io_uring_enter),	/* READ, WRITE and FSYNC, on rings that can do no more */
	ALLOW(preadv2),		/* READ */
	ALLOW(pwritev2),	/* WRITE */
	ALLOW(copy_file_range), /* COPY_FILE_RANGE */
	ALLOW(dup),		/* FLUSH */
	ALLOW(dup3),		/* calling off a wait for a lock */
	ALLOW(tgkill),		/* the same */
	ALLOW(eventfd2),	/* threads take turns to read */
	ALLOW(epoll_create1),	/* the same */
	ALLOW(epoll_ctl),	/* the same */
	ALLOW(epoll_wait),	/* the same */
	ALLOW(timerfd_create),	/* looking for changes on the host */
	ALLOW(timerfd_settime), /* the same */

	ALLOW(inotify_init1),	  /* hearing of them */
	ALLOW(inotify_add_watch), /* the same */
	ALLOW(inotify_rm_watch),  /* the same */

	ALLOW(ioctl, IS(1, FS_IOC_GETFLAGS)), /* whether a directory ignores case */
	ALLOW(ioctl, IS(1, FICLONERANGE)),    /* a fork's copy of the volume */
	END,
};

const struct rule memory_server[] = {
	ALLOW(accept4),			      /* runners and VMMs */
	ALLOW(ioctl, IS(1, UFFDIO_COPY)),     /* filling pages */
	ALLOW(ioctl, IS(1, UFFDIO_ZEROPAGE)), /* the same */
	ALLOW(ioctl, IS(1, UFFDIO_WAKE)),     /* the same */
	ALLOW(io_uring_enter),		      /* reading layers, on rings that can do no more */
	ALLOW(pidfd_open),		      /* a VMM that cannot be served */
	ALLOW(pidfd_send_signal),	      /* is killed */
	ALLOW(tgkill),			      /* libfuse cancels its threads */
	ALLOW(unlink),			      /* its socket */
	ALLOW(socketpair, IS(0, AF_UNIX)),    /* a fetcher's answers, and a runner's requests */
	END,
};

const struct rule family_server[] = {
	ALLOW(ioctl, IS(1, UFFDIO_REGISTER)),	  /* protecting a parent */
	ALLOW(ioctl, IS(1, UFFDIO_WRITEPROTECT)), /* the same */
	ALLOW(memfd_create),			  /* saved pages */
	ALLOW(fsopen),				  /* each fork point is a FUSE file */
	ALLOW(fsconfig),			  /* the same */
	ALLOW(fsmount),				  /* the same; it is attached nowhere */
	END,
};

const struct rule disk_server[] = {
	ALLOW(pipe2),		/* reads that copy nothing */
	ALLOW(vmsplice),	/* the same */
	ALLOW(splice),		/* the same */
	ALLOW(fstatfs),		/* whether a merge has room */
	ALLOW(timerfd_create),	/* when to trim */
	ALLOW(timerfd_settime), /* the same */
	ALLOW(tgkill),		/* libfuse cancels its threads */

	ALLOW(ioctl, IS(1, FICLONE)),	   /* a plain image */
	ALLOW(socketpair, IS(0, AF_UNIX)), /* a fetcher's answers */
	END,
};
