fcvm_vm_start(3)

# NAME

fcvm_vm_start, fcvm_vm_create, fcvm_vm_restart, fcvm_vm_pause, fcvm_vm_unpause, fcvm_vm_suspend, fcvm_vm_update - the life of a microVM that stays

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_create(struct fcvm_host *host, const char *image,
        const char *const *command, const char *const *options,
        struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_start(struct fcvm_vm *vm,
        const char *const *options, const int streams[3]);
struct fcvm_op *fcvm_vm_restart(struct fcvm_vm *vm,
        const char *const *options);
struct fcvm_op *fcvm_vm_pause(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_unpause(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_suspend(struct fcvm_vm *vm);
struct fcvm_op *fcvm_vm_update(struct fcvm_vm *vm,
        const char *const *options);
```

# DESCRIPTION

*fcvm_vm_create* takes the arguments of *fcvm_vm_run*(3), and the option *restart=* too. It makes the VM as *fcvm-create*(1) does, and writes a
handle to _ret_vm_. That VM stays until *fcvm_vm_remove*(3), whatever becomes of the handle or the process.

*fcvm_vm_start* starts a VM that is created, stopped or suspended, and is done once it takes commands. The VM outlives the
handle. Its _options_ are *cold*, *no-snapshot*, *secret-file=* and *vmm=* of *fcvm-start*(1), and _streams_ are as for *fcvm_vm_run*(3). A VM that runs already is
no failure, unless it was given a stream for its output.

*fcvm_vm_restart* is *fcvm-restart*(1), with the _options_ *secret-file=*, *signal=* and *timeout=*. Both take the values of secrets from the environment that the process had at *fcvm_host_new*(3), unless a file is named.

*fcvm_vm_update* is *fcvm-update*(1), with the option *allow-egress=*.

The other three are *fcvm-pause*(1), *fcvm-unpause*(1) and *fcvm-suspend*(1). A VM of *fcvm_vm_run*(3) can be restarted or suspended only after
*fcvm_vm_detach*(3), since it otherwise leaves nothing when it stops.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
