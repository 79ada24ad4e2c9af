fcvm_image_load(3)

# NAME

fcvm_image_load, fcvm_image_pull, fcvm_image_push, fcvm_image_save - add images to the store, and send them out

# SYNOPSIS

```
#include <fcvm.h>

struct fcvm_op *fcvm_image_load(struct fcvm_host *host, int archive_fd,
        char ret_id[FCVM_IMAGE_ID_SIZE]);
struct fcvm_op *fcvm_image_pull(struct fcvm_host *host,
        const char *image, const char *const *options,
        char ret_id[FCVM_IMAGE_ID_SIZE]);
struct fcvm_op *fcvm_image_push(struct fcvm_host *host,
        const char *image, const char *destination,
        const char *const *options, char ret_digest[FCVM_DIGEST_SIZE]);
struct fcvm_op *fcvm_image_save(struct fcvm_host *host,
        const char *const *images, int archive_fd);
```

# DESCRIPTION

*fcvm_image_load* reads an OCI or Docker archive from _archive_fd_, which may be a pipe, as *fcvm-load*(1) does.
The images get the names that the archive has for them.

*fcvm_image_pull* fetches _image_ from its registry or a mirror of *fcvm-registries*(5), whether or not the store has it. Its _options_ are
*authfile=*, *cert-dir=*, *tls-verify=false* and *quiet* of *fcvm-pull*(1), and *insecure* of *fcvm-image*(1).

Unless _ret_id_ is NULL, it gets the id of the image, or of an archive's first.

*fcvm_image_push* sends _image_ to _destination_, or to its own name if that is NULL, as *fcvm-push*(1) does. It has the
_options_ of a pull. Unless _ret_digest_ is NULL, it gets the digest of the manifest.

*fcvm_image_save* writes _images_, an array that ends with NULL, to _archive_fd_ as *fcvm-save*(1) does.

# RETURN VALUE

An operation whose result is 0.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
