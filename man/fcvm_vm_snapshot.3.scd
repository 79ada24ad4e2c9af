fcvm_vm_snapshot(3)

# NAME

fcvm_vm_snapshot, fcvm_snapshot_remove - take and remove snapshots

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_snapshot(struct fcvm_vm *vm, const char *tag,
        const char *const *options);
struct fcvm_op *fcvm_snapshot_remove(struct fcvm_host *host,
        const char *tag);
```

# DESCRIPTION

*fcvm_vm_snapshot* saves a running VM under _tag_, as *fcvm-snapshot-create*(1) does. Its one option is *compress*.

*fcvm_snapshot_remove* removes a snapshot, whose clones carry on.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
