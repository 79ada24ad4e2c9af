fcvm-image(1)

# NAME

fcvm-image - turn container images into read-only block images

# SYNOPSIS

*fcvm-image* _command_ [*--help* | _option_... _operand_...]++
*fcvm-image* *--version*

# DESCRIPTION

*fcvm-image* applies an image's layers in memory and writes one ext4 file system from
the result. Nothing is unpacked on the host, so owners, set-uid bits, capabilities and
device nodes survive without root, and no layer can reach a file of the host. Every
digest is checked. An image appears whole or not at all.

Layers are tar, plain or compressed with gzip, zstd, xz, bzip2 or lz4. Whiteouts and
opaque directories follow the OCI layer specification. Extended attributes are kept,
except those of overlayfs and SELinux; a file's must fit in 4 KiB.

# COMMANDS

*load* [*--only* _NAME_] [_FILE_]
	Add the images in an archive of *docker save*, *podman save* or *skopeo copy*, or in
	an OCI layout directory. A compressed or piped archive is first copied into the
	store. A bare OCI name such as "web" becomes "localhost/web", which "web" also
	finds.

	With *--only*, add just the image so named in the archive, or for "" its only one.
	It gets no name, and its id is printed.

*import* [_option_...] _FILE_
	Make an image from a tar of a root file system, or for "-" from standard input, and
	print its id. *--name* names it. *--user*, *--workdir* and *--env* configure it, and
	each *--entrypoint* and *--cmd* adds one word.

*list* [*--quiet* | *--json*]
	*fcvm images*.

*remove* _IMAGE_...
	*fcvm rmi*.

*guest* *--kernel* _FILE_ [*--modules* _DIR_] [*--module* _NAME_]... *--tools* _DIR_ _KEY_
	For set-up: make _guests/KEY_ in the store, with the kernel as an ELF file and an
	initramfs. That has the virtio drivers, each *--module*, and the static busybox of
	*--tools* under the name of each file in that directory.

*download* [*--sha256* _DIGEST_] _URL_
	For set-up: write a file of up to 4 GiB to standard output, and fail if its digest
	differs.

# LIMITS

An image past one of these is refused, and nothing is stored.

[[ Layers
:> 512
|  Files in all layers
:  8,000,000
|  Their contents, expanded
:  256 GiB
|  Their attributes and link targets
:  256 MiB
|  Depth of directories
:  2,048
|  A manifest, index or configuration
:  16 MiB
|  Depth of indexes
:  8
|  Members of an archive
:  100,000

# EXIT STATUS

0, or 125 with one line on standard error.

# EXAMPLE

```
tar -c -C root . | fcvm-image import --name tools --cmd /bin/sh -
```

# SEE ALSO

*fcvm*(1), *fcvm-store*(5)
