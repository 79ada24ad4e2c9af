fcvm_volume_create(3)

# NAME

fcvm_volume_create, fcvm_volume_remove - make and remove named volumes

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_volume_create(struct fcvm_host *host,
        const char *name, const char *const *options);
struct fcvm_op *fcvm_volume_remove(struct fcvm_host *host,
        const char *name);
```

# DESCRIPTION

*fcvm_volume_create* makes a volume, unless it exists. Its _options_ are *driver=*, *size=* and *label=* of *fcvm-volume-create*(1).
A VM gets it with the option *volume=*_name_:_GUEST_.

*fcvm_volume_remove* removes one with all that it holds, and fails while a VM or a snapshot needs it.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
