/* fcvm-run, once it has started its last program. It can neither connect nor execute. */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <asm/termbits.h>
#include <linux/fs.h>
#include <linux/userfaultfd.h>

#include "rules.h"

const struct rule runner[] = {
	ALLOW(accept4),				  /* clients, and the agent */
	ALLOW(socket, IS(0, AF_UNIX)),		  /* a fork point listens for its forks */
	ALLOW(bind),				  /* the same */
	ALLOW(listen),				  /* the same */
	ALLOW(socketpair, IS(0, AF_UNIX)),	  /* a save's worker, and a bare machine's link */
	ALLOW(dup2),				  /* letting go of the caller's streams */
	ALLOW(ioctl, IS(1, TCSETS)),		  /* restoring the terminal */
	ALLOW(ioctl, IS(1, TCSETS2)),		  /* the same from glibc 2.42 */
	ALLOW(ioctl, IS(1, TIOCGWINSZ)),	  /* its size */
	ALLOW(ioctl, IS(1, FICLONE)),		  /* copying the disk */
	ALLOW(ioctl, IS(1, UFFDIO_REGISTER)),	  /* tracking QEMU's writes */
	ALLOW(ioctl, IS(1, UFFDIO_WRITEPROTECT)), /* the same */
	ALLOW(mknodat),				  /* empty files, as marks */
	ALLOW(sync_file_range),			  /* writing a kept disk out in steps */
	ALLOW(fchmod),				  /* opening a file for the VMM to save into */
	ALLOW(io_uring_enter),	  /* writing snapshots, on a ring that can do no more */
	ALLOW(memfd_create),	  /* new changes, and trying how it keeps holes */
	ALLOW(pidfd_send_signal), /* ending its children; it can open no other pidfd */
	ALLOW(wait4),		  /* their statuses */
	ALLOW(rmdir),		  /* the VMM's cgroup */
	END,
};

/* A stand-in of fcvm-oci, once the guest's process has started. */
const struct rule stand_in[] = {
	ALLOW(pread64),			 /* the last words of the runner or of a server */
	ALLOW(ioctl, IS(1, TIOCGWINSZ)), /* its terminal's size */
	ALLOW(ioctl, IS(1, TCSETS)),	 /* raw mode */
	ALLOW(ioctl, IS(1, TCSETS2)),	 /* the same from glibc 2.42 */
	ALLOW(ioctl, IS(1, TIOCOUTQ)),	 /* whether the runner reads its requests */
	END,
};
