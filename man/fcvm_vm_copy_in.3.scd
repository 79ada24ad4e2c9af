fcvm_vm_copy_in(3)

# NAME

fcvm_vm_copy_in, fcvm_vm_copy_out, fcvm_vm_put_archive, fcvm_vm_get_archive - copy files into and out of a container

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_copy_in(struct fcvm_vm *vm,
        const char *host_path, const char *guest_path,
        const char *const *options);
struct fcvm_op *fcvm_vm_copy_out(struct fcvm_vm *vm,
        const char *guest_path, const char *host_path,
        const char *const *options);
struct fcvm_op *fcvm_vm_put_archive(struct fcvm_vm *vm, int archive_fd,
        const char *guest_path, const char *const *options);
struct fcvm_op *fcvm_vm_get_archive(struct fcvm_vm *vm,
        const char *guest_path, int archive_fd,
        const char *const *options);
```

# DESCRIPTION

These copy as *fcvm-cp*(1) does, with its _options_ *archive* and *follow-link*. The VM may be running or stopped. A _host_path_ is always a path, even if it has a colon or is "-".

*fcvm_vm_put_archive* unpacks the tar in _archive_fd_ into the directory _guest_path_, and *fcvm_vm_get_archive* writes _guest_path_ there as a tar. Such a tar is the guest's work, and
is to be read with care.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
