/* What several programs need. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <asm/termbits.h>

#include "rules.h"

const struct rule any_program[] = {
	ALLOW(brk),			      /* malloc */
	ALLOW(madvise),			      /* malloc */
	ALLOW(mmap, LACKS(2, PROT_EXEC)),     /* malloc */
	ALLOW(mprotect, LACKS(2, PROT_EXEC)), /* malloc, and threads' stacks */
	ALLOW(mremap),			      /* realloc */
	ALLOW(munmap),			      /* free */
	ALLOW(sysinfo),			      /* qsort asks how much memory there is */
	ALLOW(futex),			      /* locks, also within libraries */
	ALLOW(read),			      /* descriptors that it has */
	ALLOW(write),			      /* the same */
	ALLOW(writev),			      /* the same, and the C library's last words */
	ALLOW(close),			      /* the same */
	ALLOW(fcntl),			      /* their flags, copies and locks */
	ALLOW(lseek),			      /* stdio, and finding holes */
	ALLOW(fstat),			      /* stdio */
	ALLOW(newfstatat),		      /* the same in other releases */
	ALLOW(ioctl, IS(1, TCGETS)),	      /* isatty */
	ALLOW(ioctl, IS(1, TCGETS2)),	      /* the same from glibc 2.42 */
	ALLOW(openat),			      /* Landlock decides what */
	ALLOW(poll),			      /* waiting */
	ALLOW(ppoll),			      /* the same in other releases */
	ALLOW(restart_syscall),		      /* a wait that was stopped and continued */
	ALLOW(clock_gettime),		      /* where the vDSO cannot */
	ALLOW(gettimeofday),		      /* the same */
	ALLOW(time),			      /* the same */
	ALLOW(getrandom),		      /* names, seeds and keys */
	ALLOW(getpid),			      /* records */
	ALLOW(gettid),			      /* abort */
	ALLOW(getuid),			      /* libraries ask whether to trust the environment */
	ALLOW(getgid),			      /* the same */
	ALLOW(geteuid),			      /* the same, and checks of peers */
	ALLOW(getegid),			      /* the same */
	ALLOW(rt_sigaction),		      /* libraries set SIGPIPE aside */
	ALLOW(rt_sigprocmask),		      /* the same, and starting threads */
	ALLOW(rt_sigreturn),		      /* handlers */
	ALLOW(exit),			      /* a thread's end */
	ALLOW(exit_group),		      /* the process's */
	REFUSE(io_uring_setup),		      /* a new ring would get round this filter */
	REFUSE(clone3),			      /* its flags are out of sight; clone is tried next */
	END,
};

const struct rule threads[] = {
	ALLOW(clone, HAS(0, CLONE_THREAD)), /* and no processes */
	ALLOW(rseq),			    /* the C library starts each with it */
	ALLOW(set_robust_list),		    /* the same */
	ALLOW(sched_getaffinity),	    /* malloc sizes its arenas by it */
	ALLOW(sched_yield),		    /* locks within libraries */
	ALLOW(prctl, IS(0, PR_SET_NAME)),   /* their names */
	END,
};

/* Landlock decides where. */
const struct rule stored_files[] = {
	ALLOW(pread64),	   /* contents */
	ALLOW(pwrite64),   /* contents */
	ALLOW(ftruncate),  /* sparse files */
	ALLOW(fallocate),  /* making holes */
	ALLOW(fadvise64),  /* keeping holes out of the page cache */
	ALLOW(fsync),	   /* what must outlive a crash */
	ALLOW(fdatasync),  /* the same */
	ALLOW(flock),	   /* a lock marks what is alive */
	ALLOW(getdents64), /* listing */
	ALLOW(faccessat),  /* looking for marks */
	ALLOW(faccessat2), /* the same */
	ALLOW(access),	   /* the same */
	ALLOW(readlinkat), /* links that hold a record */
	ALLOW(mkdirat),	   /* stages */
	ALLOW(linkat),	   /* files that objects share */
	ALLOW(renameat),   /* publishing and removing in one step */
	ALLOW(renameat2),  /* replacing records */
	ALLOW(unlinkat),   /* removing */
	END,
};

const struct rule passing_descriptors[] = {
	ALLOW(sendmsg),	   /* frames, with descriptors */
	ALLOW(recvmsg),	   /* the same */
	ALLOW(sendto),	   /* send */
	ALLOW(recvfrom),   /* recv */
	ALLOW(getsockopt), /* who the peer is */
	ALLOW(shutdown),   /* hanging up */
	END,
};

const struct rule loading_libraries[] = {
	ALLOW(mmap),	 /* name services and converters of text */
	ALLOW(mprotect), /* the same */
	ALLOW(pread64),	 /* their headers */
	ALLOW(access),	 /* looking for them */
	END,
};

/* Only in a build that has one. */
const struct rule sanitizers[] = {
	ALLOW(clone),		  /* the leak checker is a process */
	ALLOW(ptrace),		  /* that stops this one */
	ALLOW(prctl),		  /* by its leave */
	ALLOW(getppid),		  /* it looks whether its parent lives */
	ALLOW(wait4),		  /* and is waited for */
	ALLOW(sched_yield),	  /* spinning */
	ALLOW(nanosleep),	  /* the same */
	ALLOW(sigaltstack),	  /* for reports of overflows */
	ALLOW(prlimit64),	  /* the stack's size */
	ALLOW(open),		  /* /proc */
	ALLOW(stat),		  /* the same */
	ALLOW(getdents),	  /* the same */
	ALLOW(getdents64),	  /* the same */
	ALLOW(readlink),	  /* the same */
	ALLOW(pipe),		  /* probing addresses */
	ALLOW(pipe2),		  /* the same */
	ALLOW(sched_getaffinity), /* a thread's attributes */
	END,
};
