fcvm_vm_commit(3)

# NAME

fcvm_vm_commit, fcvm_vm_export - make an image or an archive from a container

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_vm_commit(struct fcvm_vm *vm, const char *image,
        const char *const *options, char ret_id[FCVM_IMAGE_ID_SIZE]);
struct fcvm_op *fcvm_vm_export(struct fcvm_vm *vm, int archive_fd);
```

# DESCRIPTION

*fcvm_vm_commit* adds an image as *fcvm-commit*(1) does, with the _options_ *author=*, *change=* and *message=*. It has the name _image_, unless
that is NULL. Unless _ret_id_ is NULL, it gets the image's id.

*fcvm_vm_export* writes the container's files to _archive_fd_ as *fcvm-export*(1) does.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
