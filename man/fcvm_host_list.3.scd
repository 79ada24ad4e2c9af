fcvm_host_list(3)

# NAME

fcvm_host_list - list what a store holds

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_host_list(struct fcvm_host *host,
        enum fcvm_listing listing, const char *const *options,
        char **ret_json);
```

# DESCRIPTION

Gives what a verb prints with *--json*, which the caller frees with *free*(3). The _listing_ chooses the verb:

*FCVM_LIST_VMS*
	*fcvm-ls*(1), with the _options_ *all*, *filter=* and *last=*.

*FCVM_LIST_IMAGES*
	*fcvm-images*(1).

*FCVM_LIST_SNAPSHOTS*
	*fcvm-snapshots*(1), with *cache* and *cannot-run*.

*FCVM_LIST_VOLUMES*, *FCVM_LIST_NETWORKS*
	*fcvm-volume-ls*(1) and *fcvm-network-ls*(1), with *filter=*.

*FCVM_LIST_USAGE*
	*fcvm-system-df*(1), with *verbose*.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
