fcvm_vm_open(3)

# NAME

fcvm_vm_open, fcvm_vm_detach, fcvm_vm_free, fcvm_vm_id, fcvm_vm_inspect, fcvm_vm_host_port - find, describe and let go of microVMs

# SYNOPSIS

```
#include <fcvm.h>

int fcvm_vm_open(struct fcvm_host *host, const char *name,
        struct fcvm_vm **ret_vm, struct fcvm_error *err);
int fcvm_vm_detach(struct fcvm_vm *vm, struct fcvm_error *err);
void fcvm_vm_free(struct fcvm_vm *vm);
const char *fcvm_vm_id(const struct fcvm_vm *vm);
int fcvm_vm_inspect(const struct fcvm_vm *vm, char **ret_json,
        struct fcvm_error *err);
int fcvm_vm_host_port(const struct fcvm_vm *vm, int guest_port,
        struct fcvm_error *err);
```

# DESCRIPTION

*fcvm_vm_open* gives a handle to the VM with that name or id, running or not. The handle stays with that VM
if another takes its name.

*fcvm_vm_free* frees a handle. If the VM was started through it and has not been detached, that is killed, and
is gone when the call returns. It first writes out its mounts and saves the pages that its forks need, and gets 150 seconds for that.

*fcvm_vm_detach* makes the VM like one of *fcvm run -d*: it lets go of the workload's streams, outlives the handle and the
process, and stays with its disk after its end unless it has the option *rm*. Its runner remains a child of the caller, who
should reap that if it ends after the handle was freed.

*fcvm_vm_id* gives the VM's id, which lasts as long as the handle. *fcvm_vm_inspect* gives its present record of
*fcvm-store*(5) as JSON, which the caller frees with *free*(3). A VM that was started through the handle has one
after its end too, with its *exit_reason*.

*fcvm_vm_host_port* gives the host's port that leads to the guest's published TCP port _guest_port_.

# RETURN VALUE

0, the id or the port; or a negative errno, which is *-ENOENT* for a VM that has been removed or a port that is not published.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
