fcvm-pull(1)

# NAME

fcvm-pull - add an image from a registry, an archive, Podman or Docker

# SYNOPSIS

*fcvm pull* [_OPTION_...] _IMAGE_

# DESCRIPTION

Adds an image and prints its id. *fcvm-run*(1) does this for an image that the store lacks,
and asks no registry about one that it has. _IMAGE_ is one of:

_NAME_[:_TAG_|@_DIGEST_]
	From the registry that starts _NAME_, or else from Docker Hub. *fcvm-image*(1) covers logins,
	certificates, proxies and retries, and *fcvm-registries*(5) mirrors. "docker://" may come first.

*localhost/*_NAME_[:_TAG_]
	From the local Podman store, or else from Docker's. Unless it has *--pull never*, each
	*fcvm run* of such a name asks the engine for the image's id, and copies the image again if it was
	rebuilt. The copy still runs once the engine no longer has the image, but an engine that fails is
	an error. A name that was last given by *fcvm load*, *import* or *tag* follows no engine.

*oci-archive:*_FILE_[:_NAME_], *docker-archive:*_FILE_[:_NAME_], *oci:*_DIR_[:_NAME_]
	From an archive or an OCI layout. _NAME_ chooses among several images.

If an image of the store consists of the lowest layers of one from a registry, those are not downloaded. Their files are copied
from its disk, with the same result. An image that fcvm 0.2 stored is not used in this way.

A pull that is killed or loses its connection goes on when it is run again. For that, each layer of 1 MiB or more stays in the
store until the image is whole, or until *fcvm-prune*(1).

# OPTIONS

@include pull-options

@include help-options

# DESCRIPTORS

The id goes to standard output, and progress and messages to standard error.

# ENVIRONMENT

@include environment

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm pull nginx:alpine
```

# SEE ALSO

*fcvm*(1), *fcvm-push*(1), *fcvm-load*(1), *fcvm-images*(1), *fcvm-image*(1), *fcvm-registries*(5)
