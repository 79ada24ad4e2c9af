fcvm_vm_snapshot(3)

# NAME

fcvm_vm_snapshot, fcvm_snapshot_remove, fcvm_snapshot_push, fcvm_snapshot_pull - take, remove, push and pull snapshots

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_snapshot(struct fcvm_vm *vm, const char *tag,
        const char *const *options);
struct fcvm_op *fcvm_snapshot_remove(struct fcvm_host *host,
        const char *tag);
struct fcvm_op *fcvm_snapshot_push(struct fcvm_host *host,
        const char *tag, const char *reference,
        const char *const *options, char ret_digest[FCVM_DIGEST_SIZE]);
struct fcvm_op *fcvm_snapshot_pull(struct fcvm_host *host,
        const char *reference, const char *const *options,
        char ret_tag[FCVM_SNAPSHOT_TAG_SIZE]);
```

# DESCRIPTION

*fcvm_vm_snapshot* saves a running VM under _tag_, as *fcvm-snapshot-create*(1) does. Its one option is *compress*.

*fcvm_snapshot_remove* removes a snapshot, whose clones carry on.

*fcvm_snapshot_push* sends a snapshot to _reference_ in a registry, as *fcvm-snapshot-push*(1) does, with its _options_ *add*,
*no-trial* and *with-environment*. Unless _ret_digest_ is NULL, it gets the digest by which the snapshot can be pulled.

*fcvm_snapshot_pull* adds a snapshot from a registry, as *fcvm-snapshot-pull*(1) does. Its _options_ are *tag=*, *vmm=*, *cold*,
*missing* and *lazy* of *fcvm-image*(1). With *lazy*, it is done once clones can start, and the rest arrives in the background,
whatever becomes of the caller. Unless _ret_tag_ is NULL, it gets the snapshot's tag in the store.

Both also have the options of *fcvm_image_pull*(3).

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
