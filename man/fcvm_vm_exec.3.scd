fcvm_vm_exec(3)

# NAME

fcvm_vm_exec, fcvm_vm_exec_terminal, fcvm_vm_attach, fcvm_vm_logs, fcvm_exec_signal, fcvm_exec_resize - run a command in a microVM, or attach to its workload

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_exec(struct fcvm_vm *vm,
        const char *const *command, const char *const *options,
        const int streams[3]);
struct fcvm_op *fcvm_vm_attach(struct fcvm_vm *vm, const int streams[3]);
struct fcvm_op *fcvm_vm_exec_terminal(struct fcvm_vm *vm,
        const char *const *command, const char *const *options,
        int fd, unsigned short rows, unsigned short columns);
struct fcvm_op *fcvm_vm_logs(struct fcvm_vm *vm,
        const char *const *options, int output_fd, int error_fd);
void fcvm_exec_signal(struct fcvm_op *op, int number);
void fcvm_exec_resize(struct fcvm_op *op, unsigned short rows,
        unsigned short columns);
```

# DESCRIPTION

*fcvm_vm_exec* runs _command_ in the VM's container, as *fcvm-exec*(1) does. The VM's runner reads and writes
_streams_ itself, which are as for *fcvm_vm_run*(3), so the caller need not move any bytes. It must read a pipe that it gave
for output, though, since the operation is done only when all is written.

_options_ are those of *fcvm-exec*(1), such as "env=A=1", "user=7" and "timeout=1m", but for the two that name the VM. With *tty* the command has a terminal in the guest, of
the size of the output if that is a terminal. The caller sets the modes of its own.

*fcvm_vm_exec_terminal* gives the command a terminal of that size, whose keys come from _fd_ and whose screen goes there. So a service can join one end of a socket pair
to a remote user, and needs no terminal on the host.

*fcvm_vm_logs* writes the workload's two outputs to the descriptors, of which either may be -1. Its _options_ are *follow*, *network*, *tail=*, *since=*, *until=* and *timestamps* of
*fcvm-logs*(1), and its result is 0.

*fcvm_vm_attach* joins _streams_ to the workload, as *fcvm-attach*(1) does, and is done when that ends. Cancelling it only detaches.

*fcvm_exec_signal* signals the command or the workload, and *fcvm_exec_resize* sets its terminal's size. They do nothing to an operation that
is done or of another kind.

# RETURN VALUE

An operation whose result is the command's or the workload's exit status, with 126, 127 and 128+_N_ as in *fcvm*(1). It is *-ESRCH* if the VM
is not running, and *-EIO* if the guest crashed or the output could not be written.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
