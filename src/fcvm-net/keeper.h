/* The process that makes a VM's network, and keeps it going for as long as the VM wants it. */
#pragma once

/* Says on `fd` whether the network could be made, and serves it until the other end closes. */
_Noreturn void keeper_run(int fd);
