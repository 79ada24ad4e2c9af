/* containerd-shim-fcvm-v2, once it is a proxy. */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "rules.h"

const struct rule shim[] = {
	ALLOW(accept4),		       /* containerd */
	ALLOW(socket, IS(0, AF_UNIX)), /* to the stock shim, and to a VM's runner */
	ALLOW(connect),		       /* the same */
	ALLOW(ioctl, IS(1, TIOCOUTQ)), /* whether a runner reads its requests */
	ALLOW(setsockopt),	       /* time limits */
	ALLOW(dup2),		       /* leaving containerd's pipes */
	ALLOW(flock),		       /* the directory of sockets */
	ALLOW(unlinkat),	       /* its own, at the end */
	END,
};
