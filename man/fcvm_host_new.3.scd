fcvm_host_new(3)

# NAME

fcvm_host_new, fcvm_host_free, fcvm_version - open a store of fcvm

# SYNOPSIS

```
#include <fcvm.h>

int fcvm_host_new(const char *base_dir, struct fcvm_host **ret_host,
        struct fcvm_error *err);
void fcvm_host_free(struct fcvm_host *host);
const char *fcvm_version(void);
```

# DESCRIPTION

*fcvm_host_new* opens the store in the directory _base_dir_, and makes it if need be. For NULL that is the
store which *fcvm*(1) would use. The host keeps a copy of the environment for the programs that it
starts, so no other thread may change the environment during this call.

The programs are those that were installed with the library or, if they are not there, those on *PATH*.

*fcvm_version* gives the library's release, such as "0.3.0".

# RETURN VALUE

*fcvm_host_new* returns 0 or a negative errno, which is *-ENOENT* if the programs are not found.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
