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

*pull* [*--authfile* _FILE_] [*--cert-dir* _DIR_] [*--insecure* | *--tls-verify=false*] [*--quiet*] _IMAGE_
	Add an image from a registry, and print its id. *--insecure*, like the verb's spelling, accepts any certificate,
	and plain HTTP. *--quiet* shows no progress on a terminal.

*push* [*--authfile* _FILE_] [*--cert-dir* _DIR_] [*--insecure* | *--tls-verify=false*] [*--quiet*] _IMAGE_ [_DESTINATION_]
	*fcvm-push*(1).

*load* [*--only* _NAME_] [*--ids*] [_FILE_]
	Add the images in an archive of *docker save*, *podman save* or *skopeo copy*, or in
	a directory that they wrote. A compressed or piped archive is first copied into the
	store. A bare OCI name such as "web" becomes "localhost/web", which "web" also
	finds. A name with a digest is kept only if that is the digest of the image's manifest.

	With *--only*, add just the image so named in the archive, or for "" its only one.
	It gets no name, and its id is printed. *--ids* prints ids in any case.

*import* [*--name* _IMAGE_] [*--user* _USER_] [*--workdir* _DIR_] [*--env* _NAME_=_VALUE_]...
\[*--entrypoint* _WORD_]... [*--cmd* _WORD_]... [*--change* _INSTRUCTION_]... [*--message* _TEXT_] _FILE_
	Make an image from a tar of a root file system, or for "-" from standard input, and
	print its id. *--name* names it. *--user*, *--workdir* and *--env* configure it, and
	each *--entrypoint* and *--cmd* adds one word.

*commit* [*--author* _NAME_] [*--change* _INSTRUCTION_]... [*--message* _TEXT_] _VM_ [_IMAGE_]
	*fcvm-commit*(1).

*export* [*--output* _FILE_] _VM_
	*fcvm-export*(1).

*save* [*--output* _FILE_] _IMAGE_...
	*fcvm-save*(1).

*list* [*--quiet* | *--json*] [*--no-trunc*] [*--digests*] [*--filter* _KEY_=_VALUE_] [*--format* _TEMPLATE_] [_NAME_]
	*fcvm-images*(1).

*inspect* [*--format* _TEMPLATE_] _IMAGE_...
	*fcvm-image-inspect*(1).

*snapshot-push* [*--with-environment*] [*--add*] [*--no-trial*] [*--authfile* _FILE_] [*--cert-dir* _DIR_] [*--insecure* | *--tls-verify=false*] [*--quiet*] _TAG_ _REFERENCE_
	*fcvm-snapshot-push*(1).

*snapshot-pull* [*--tag* _TAG_] [*--vmm* _VMM_] [*--cold*] [*--lazy*] [*--missing*] [*--authfile* _FILE_] [*--cert-dir* _DIR_] [*--insecure* | *--tls-verify=false*] [*--quiet*] _REFERENCE_
	*fcvm-snapshot-pull*(1). With *--lazy* it prints the tag once a clone can start, and its fetcher goes on alone. With *--missing* it asks no registry about a reference that
	the store has. Together they are the first half of *fcvm snapshot run --from*.

	The fetcher has 8 connections, of which at most 3 carry what nobody waits for. Once guests have missed 16 chunks of a file, it takes 128 KiB of the blob before each further one, and 256 KiB from there on. It begins the rest 2 seconds after a guest's last request, or after 10 seconds. It gives
	up on a connection after 10 seconds of silence, and moves on to the next mirror after a failure. With no clone and no pull left, it ends if the registry stays away.

*login* [*--username* _NAME_] [*--password* _PASSWORD_ | *--password-stdin*] [*--authfile* _FILE_] [*--cert-dir* _DIR_] [*--tls-verify=false*] [_REGISTRY_]
	*fcvm-login*(1).

*logout* [*--authfile* _FILE_] [_REGISTRY_]
	*fcvm-logout*(1).

*tag* [*--source* _ENGINE_:_ID_] _IMAGE_ _NAME_
	*fcvm-tag*(1). *--source* records that a name under *localhost/* is for a copy of that image in
	*podman* or *docker*, so that *fcvm run* takes up its rebuilds.

*remove* _IMAGE_...
	*fcvm-rmi*(1).

*prune* [*--all*] [*--cache*] [*--filter* _KEY_=_VALUE_]
	*fcvm-prune*(1).

*guest* *--kernel* _FILE_ [*--modules* _DIR_] [*--module* _NAME_]... [*--boot-args* _TEXT_] [*--vmm-program* _VMM_=_PROGRAM_] [*--vmm-arguments* _VMM_=_WORDS_] *--tools* _DIR_ _KEY_
	For set-up: make _guests/KEY_ in the store, with the kernel unpacked and an
	initramfs. That has the virtio drivers, each *--module*, spare drivers for containers' networks, and the static busybox of
	*--tools* under the name of each file in that directory. NFS's drivers are in a second one.
	The other options are a profile's, and go in its record.

*kernel* _FILE_
	Write a kernel to standard output, taken out of any bzImage and uncompressed.

*extract* _ARCHIVE_ _PATH_
	For set-up: write one file of a tar to standard output, uncompressed.

*disk* [*--tar*] _DIR_
	For *--disk-dir* and the full base: write a directory, or with *--tar* a tar of one, as a read-only ext4 disk to standard output, which must
	be an empty file. It is sparse, and its size is a power of two from 1 GiB up. Without root,
	the user's files become root's. Sockets are left out, and the limits of an image apply.

*download* [*--sha256* _DIGEST_] _URL_
	For set-up: write a file of up to 4 GiB to standard output, and fail if it has another
	digest than the one given.

# OPTIONS

These stand alone, or after a command.

@include help-options

# REGISTRIES

Manifests may be OCI's or Docker's schema 2, with SHA-256 digests. From an index, the
plainest image for the host's platform is taken. Four layers download at once, and each is applied
while the next arrive. *fcvm-registries*(5) covers mirrors, and registries that are blocked or insecure.

## Logins

Logins are read from *--authfile* or *REGISTRY_AUTH_FILE* alone, or else from the first of
these that has one:

. _$XDG_RUNTIME_DIR/containers/auth.json_, or _/run/containers/UID/auth.json_
. _$XDG_CONFIG_HOME/containers/auth.json_, or the same in _~/.config_
. _$DOCKER_CONFIG/config.json_, or the same in _~/.docker_

In each, the registry's *credHelpers* entry comes before *credsStore*, and both before
*auths*, where the longest key that fits the repository wins. A helper that has no login
or fails does not stop the pull of a public image. Basic and token authentication work,
as do identity tokens. A token is renewed when the registry refuses it.

## Redirects

No login or token follows a redirect to another origin. If a redirect leads to a manifest or blob of
another registry, and that asks for a token, it gets an anonymous one. An image that needs a login there
must be pulled by its name there. A redirect is followed with the certificates of the registry that sent it.

## Connections

HTTPS is required, except for a registry on loopback, with *--insecure*, or where *fcvm-registries*(5) allows it. Further
authorities (_\*.crt_) and a client certificate (_\*.cert_ with _\*.key_) are read from
*--cert-dir*, or from the first of _~/.config/containers/certs.d_,
_/etc/containers/certs.d_ and _/etc/docker/certs.d_ that has a directory named as the
registry. *SSL_CERT_FILE* and *SSL_CERT_DIR* replace the system's authorities.

*https_proxy*, *http_proxy* and *no_proxy* apply in either case. Loopback is never proxied.

A broken connection, 60 seconds of silence, and the statuses 408, 429 and 5xx are tried
again, and a download resumes where it stopped. It gives up after five tries in a row
that bring nothing new. It waits as *Retry-After* says, and fails at once if that is over
two minutes.

## Uploads

A blob that the repository has, or can mount from another of its registry, is not sent. One of up to 1 MiB goes in one
request. A larger one goes in chunks, and in one request if the registry refuses those. The first chunk has 1 MiB, and each of
the others what the link carries in 3 seconds, from 1 to 16 MiB. None is below the registry's stated minimum, or 5 MiB for Amazon's.
If the registry has the bytes sent to another origin, that gets no login, and it must have HTTPS if the registry has.

@include push-resuming

# LIMITS

An image past one of these is refused, and nothing is stored.

[[ Layers
:> 512
|  Files in all layers
:  8,000,000
|  Their contents, expanded
:  256 GiB
|  One compressed layer or archive, expanded
:  32 GiB + 100 times its size
|  Attributes and link targets in all layers
:  256 MiB
|  Depth of directories
:  2,048
|  A manifest, index or configuration
:  16 MiB
|  Depth of indexes
:  8
|  Redirects of one request
:  10
|  Further registries that ask it for a token
:  4
|  Members of an archive
:  100,000

# DESCRIPTORS

*load*, *import* and *login* can read standard input. Results go to standard output, and progress and
messages to standard error.

# ENVIRONMENT

@include environment
*REGISTRIES*, above, has the variables for logins, certificates and proxies.

# EXIT STATUS

@include status

# EXAMPLE

```
mkdir -p root/bin && cp /bin/busybox root/bin/sh
tar -c -C root . | fcvm-image import --name shell --cmd /bin/sh -
```

# SEE ALSO

*fcvm*(1), *fcvm-registries*(5), *fcvm-store*(5)
