fcvm-snapshot-pull(1)

# NAME

fcvm-snapshot-pull - add a snapshot from a registry

# SYNOPSIS

*fcvm snapshot pull* [_OPTION_...] _REFERENCE_

# DESCRIPTION

Adds a snapshot that *fcvm-snapshot-push*(1) has sent, and prints its tag once all of it is there. It needs no *fcvm-setup*(1). _REFERENCE_ is
_NAME_[:_TAG_|@_DIGEST_], with the logins and mirrors of *fcvm-pull*(1). A VMM trusts what it restores, so pull only from those that you trust, and
best by digest. The snapshot counts as imported, so its clones get nothing of this host that they are not given.

From an index it takes the best snapshot that can run here: Firecracker's, then QEMU's with KVM, then an emulated one. If there is none, it
says why after one request.

Every chunk is checked against the manifest. A file that the store has already, in a snapshot or as an image's disk, is checked in the same way and
linked to. The pull is refused at once if the disk has no room for the rest.

The snapshot is listed as partial from the start. If the pull is interrupted, or nothing arrives for *FCVM_FETCH_TIMEOUT*, it stays so, and the next pull
goes on from there. This command also finishes, or waits for, what *fcvm snapshot run --from* has begun. A new snapshot that turns out damaged is removed.

# OPTIONS

*--tag* _TAG_
	Give it this name. The default is the last part of the repository's name and 12 digits of the manifest's digest, or the tag that it has here already.

*--vmm* *firecracker*|*qemu*
	Take the one for this VMM.

*--cold*
	Take it though its memory cannot be restored here, for *fcvm snapshot run --cold*.

@include registry-options

@include help-options

# DESCRIPTORS

The tag goes to standard output, and progress and messages to standard error.

# ENVIRONMENT

@include environment

*FCVM_VMM* and *FCVM_FETCH_TIMEOUT* are in *fcvm-config*(5).

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm snapshot pull --tag warm registry.example.com/team/web:warm
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-push*(1), *fcvm-snapshot-run*(1), *fcvm-artifact*(5)
