fcvm_vm_wait(3)

# NAME

fcvm_vm_wait, fcvm_vm_wait_healthy, fcvm_vm_stop, fcvm_vm_signal, fcvm_vm_remove - wait for and end microVMs

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_wait(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_wait_healthy(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_stop(struct fcvm_vm *vm, int grace_ms);
struct fcvm_op *fcvm_vm_signal(struct fcvm_vm *vm, int number);
struct fcvm_op *fcvm_vm_remove(struct fcvm_vm *vm);
```

# DESCRIPTION

*fcvm_vm_wait* is done when the VM has ended and, if it was started through this handle, its output is written.
*fcvm_vm_wait_healthy* is done once its health check has passed, and fails if it ends first.

*fcvm_vm_stop* sends the workload its stop signal, and SIGKILL after _grace_ms_ unless that is *FCVM_FOREVER*. It then waits likewise.
*fcvm_vm_signal* sends it the signal _number_.

*fcvm_vm_remove* ends the VM if it runs, as soon as its mounts are written out, and removes it with its disk and log. The handle must still be freed.

# RETURN VALUE

An operation. The result of *fcvm_vm_wait* and *fcvm_vm_stop* is the workload's exit status, or *-EIO* if the VM failed, or is created or suspended and so has none. That of the others is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
