fcvm-snapshot-push(1)

# NAME

fcvm-snapshot-push - send a snapshot to a registry

# SYNOPSIS

*fcvm snapshot push* [_OPTION_...] _TAG_ _REFERENCE_

# DESCRIPTION

Checks a snapshot, stores it in an OCI registry as the artifact of *fcvm-artifact*(5), and prints the digest that _REFERENCE_, a _NAME_[:_TAG_], then has.
The logins are those of *fcvm-pull*(1).

A file that the registry has is not sent again, even to another repository there, if this store has pushed or pulled it in the last 90 days.
So a snapshot of a clone costs its changes.

@include push-resuming

Whoever can pull a snapshot can read its memory, its disks, its copies of named volumes, and its record, which has the paths of its mounts on this host. So it is refused if its
VM, or one that it descends from, was given variables by *-e*, *--env-file* or *fcvm exec*, or a proxy with a password. The message names them.

Other machines first fetch the snapshot's working set, which is what a clone has been seen to read. If none is recorded, the push runs a clone with no network for 3 seconds. That
covers the start, but even an idle guest may later touch a chunk outside it. To cover requests too, first send some to a clone that has *--record-working-set*. A snapshot whose clone cannot start here is pushed
with a warning and no working set.

# OPTIONS

*--with-environment*
	Push it though its VM was given variables, or was started by an earlier fcvm, which kept no list of them.

*--add*
	Make _REFERENCE_ an index that keeps its snapshots for other architectures, VMMs, releases of those and CPUs. One for the same kind of machine is replaced. Without this, the
	push replaces them all. A registry cannot lock a tag, so pushes with *--add* to one reference must take turns.

*--no-trial*
	Run no clone to record a working set.

@include registry-options

@include help-options

# DESCRIPTORS

The digest goes to standard output, and progress and messages to standard error.

# ENVIRONMENT

@include environment

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm snapshot push warm registry.example.com/team/web:warm
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-pull*(1), *fcvm-snapshot-run*(1), *fcvm-login*(1), *fcvm-artifact*(5)
