fcvm_vm_run(3)

# NAME

fcvm_vm_run, fcvm_vm_clone, fcvm_vm_clone_from, fcvm_vm_claim, fcvm_vm_fork - start microVMs

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_run(struct fcvm_host *host, const char *image,
        const char *const *command, const char *const *options,
        const int streams[3], struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_clone(struct fcvm_host *host, const char *tag,
        const char *const *options, const int streams[3],
        struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_clone_from(struct fcvm_host *host,
        const char *reference, const char *const *options,
        const int streams[3], struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_claim(struct fcvm_host *host, int server_pid,
        const char *const *options, const int streams[3],
        struct fcvm_vm **ret_vm);
struct fcvm_op *fcvm_vm_fork(struct fcvm_vm *vm, size_t count,
        const char *const *options, const int streams[3],
        struct fcvm_vm *ret_vms[]);
```

# DESCRIPTION

*fcvm_vm_run* starts a VM for _image_. Unless _command_ is NULL, it replaces the image's. *fcvm_vm_clone* starts a clone of the
snapshot _tag_, and *fcvm_vm_clone_from* one of the snapshot at _reference_ in a registry, which arrives while the clone runs.
*fcvm_vm_claim* is *fcvm snapshot run --pid*: it claims a member of that server's pool, and starts no process, or else it starts a plain clone. It waits for the pool's answer, for four seconds at worst.
*fcvm_vm_fork* starts _count_ copies of one
instant of _vm_, from 1 to 1,000: all of them, or none.

The operation is done once the VMs take commands. A VM ends when its workload does, when its handle is
freed, or when the caller's process ends in any way, and then leaves nothing in the store. See
*fcvm_vm_detach*(3) for one that is to stay. Until then the verbs of *fcvm*(1) work on it as on any other.

_streams_ are the workload's standard input, output and error, with -1 for none, or NULL for none of
them. They may be files, pipes or sockets, blocking or not, and their flags are left alone. The output is logged
as well.

_options_ are those of *fcvm run*, *fcvm snapshot run* and *fcvm fork*, such as "mem=256", "env=A=1", "volume=/srv:/v:ro",
"publish=8080:80" and "forkable", and the further ones of the programs *fcvm-run*(1) and *fcvm-net*(1). The server of *nfs=* must be an address.
An option is refused if a function or an argument does its job: those that name the source or a descriptor, those for setting
up, *platform*, *detach*, *count* and *json*. *restart=* is for *fcvm_vm_create*(3).

## Pulling

For *fcvm_vm_run*, the option *pull=* is *never*, *missing* or *always*. Unlike the verb's, its default is *never*, so the image must be in the store.
An id, the built-in image and a name under *localhost/* are never pulled, and no engine is asked for a newer one. For
*fcvm_vm_clone_from*, it is *missing*, the default, or *always*. Both functions have the options of *fcvm_image_pull*(3) too.

A pull is the first part of the operation, so it does not block the caller, and its failure is the operation's.

# RETURN VALUE

An operation whose result is 0. It then has written a handle to _ret_vm_, or _count_ of them to _ret_vms_. A
workload that cannot be run gives *-EIO*.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
