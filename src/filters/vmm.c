/*
 * What no VMM needs. This lies under the VMM's own filter, which knows its release, and stands in
 * where a build has none.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "rules.h"

/* Later than Debian 12's libseccomp. */
enum {
	FCHMODAT2 = 452,
	SETXATTRAT = 463,
	REMOVEXATTRAT = 466,
	FILE_SETATTR = 469,
};

#define EMPTIES_TO_READ(argument) HAS_AMONG(argument, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC)

const struct rule vmm[] = {
	REFUSE(socket, IS_NOT(0, AF_UNIX)),   /* it would get round the VM's firewall */
	REFUSE(io_uring_setup),		      /* a ring would get round this filter */
	REFUSE(unshare),		      /* a user namespace brings capabilities */
	REFUSE(clone, HAS(0, CLONE_NEWUSER)), /* the same */
	REFUSE(clone3),			      /* the same, out of sight; clone is tried next */
	REFUSE(setns),			      /* other namespaces */
	REFUSE(ptrace),			      /* other processes */
	REFUSE(process_vm_readv),	      /* the same */
	REFUSE(process_vm_writev),	      /* the same */
	REFUSE(pidfd_open),		      /* the same */
	REFUSE(pidfd_getfd),		      /* the same */
	REFUSE(shmget),			      /* the same, and it would outlive the VM */
	REFUSE(shmat),			      /* the same */
	REFUSE(msgget),			      /* the same */
	REFUSE(semget),			      /* the same */
	REFUSE(mq_open),		      /* the same */
	REFUSE(add_key),		      /* the user's keyrings */
	REFUSE(keyctl),			      /* the same */
	REFUSE(request_key),		      /* the same */
	REFUSE(bpf),			      /* a large part of the kernel */
	REFUSE(perf_event_open),	      /* the same */
	REFUSE(syslog),			      /* the kernel's messages */
	REFUSE(chmod),			      /* Landlock does not guard a file's attributes */
	REFUSE(fchmod),			      /* the same */
	REFUSE(fchmodat),		      /* the same */
	REFUSE_NUMBER(FCHMODAT2),	      /* the same */
	REFUSE(chown),			      /* the same */
	REFUSE(fchown),			      /* the same */
	REFUSE(lchown),			      /* the same */
	REFUSE(fchownat),		      /* the same */
	REFUSE(utime),			      /* the same; a time could hide damage */
	REFUSE(utimes),			      /* the same */
	REFUSE(futimesat),		      /* the same */
	REFUSE(utimensat),		      /* the same */
	REFUSE(setxattr),		      /* the same */
	REFUSE(lsetxattr),		      /* the same */
	REFUSE(fsetxattr),		      /* the same */
	REFUSE_NUMBER(SETXATTRAT),	      /* the same */
	REFUSE(removexattr),		      /* the same */
	REFUSE(lremovexattr),		      /* the same */
	REFUSE(fremovexattr),		      /* the same */
	REFUSE_NUMBER(REMOVEXATTRAT),	      /* the same */
	REFUSE_NUMBER(FILE_SETATTR),	      /* the same */
	REFUSE(truncate),		      /* nor, before Linux 6.2, its length */
	REFUSE(openat2),		      /* the same, with its flags out of sight */
	REFUSE(open, EMPTIES_TO_READ(1)),     /* the same */
	REFUSE(openat, EMPTIES_TO_READ(2)),   /* the same */
	END,
};

/*
 * QEMU advises huge pages for the guest's memory, and goes on if that fails. With the advice, Linux
 * may read 4 MiB for one fault, however little read-ahead the file's server has asked for.
 */
const struct rule served_memory[] = {
	REFUSE(madvise, IS(2, MADV_HUGEPAGE)),
	END,
};

/* For confine/intercept.c. */
const struct rule exclusive_open[] = {
	INTERCEPT(open, HAS(1, O_RDWR | O_CREAT | O_EXCL)),
	INTERCEPT(openat, HAS(2, O_RDWR | O_CREAT | O_EXCL)),
	END,
};
