fcvm_network_create(3)

# NAME

fcvm_network_create, fcvm_network_remove, fcvm_network_fork - make, remove and fork networks between microVMs

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_network_create(struct fcvm_host *host,
        const char *name, const char *const *options);
struct fcvm_op *fcvm_network_remove(struct fcvm_host *host,
        const char *name);
struct fcvm_op *fcvm_network_fork(struct fcvm_host *host,
        const char *name, const char *new_name,
        const char *const *options, char **ret_json);
```

# DESCRIPTION

*fcvm_network_create* makes a network. Its _options_ are *internal*, *subnet=*, *label=* and *ignore* of *fcvm-network-create*(1). A VM joins it with the option
*network=*_name_. *fcvm_network_remove* removes one, and fails while a VM is in it.

*fcvm_network_fork* copies all running members into the network _new_name_, as *--network-from* of *fcvm-fork*(1) does, with the _options_ *label=*, *rm*, *timeout=*, *forkable* and
*share-volumes*. Unless _ret_json_ is NULL, it gets the new network's record with its *members*, which the caller frees with *free*(3). The copies are detached, so they run until they are
stopped or removed. *fcvm_vm_open*(3) gives handles to them. If the operation is cancelled, the new network may stay.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
