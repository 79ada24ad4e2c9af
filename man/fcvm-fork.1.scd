fcvm-fork(1)

# NAME

fcvm-fork - start copies of a running VM

# SYNOPSIS

*fcvm fork* (_VM_ | *--pid* _PID_) [*--name* _CHILD_ | *-n* _COUNT_] [_OPTION_...]++
*fcvm fork* *--network-from* _NETWORK_ *--network* _NEW_ [_OPTION_...]

# DESCRIPTION

Starts copies of a running VM, with its processes, memory and disk as of one instant, and prints
their ids once all of them take *exec*. The parent carries on, with its streams, volumes and
connections. If any copy fails, none is left.

A fork is in all else a clone, as in *fcvm-snapshot-run*(1): it has its own clock, entropy,
name and address, publishes only its own ports, and has its own copy of each writable named volume. A
writable path of the host needs *--map* or *--share-volumes*. It is detached unless it has *--exec*.

The parent's pause copies the memory that it has changed since its last fork, unless it is *--forkable*. Disks are shared, and so are
volumes of the driver *disk*, unless _/dev/fuse_ is closed. Other named volumes are copied while the workload is frozen.

A parent may end in any way that goes through *fcvm*, and its forks lose nothing. If a forkable one is
killed from outside, or its guest crashes, in the moments before its pages have been saved, the forks
that needed them end with status 125.

# OPTIONS

@include pid-option

*-n*, *--count* _COUNT_
	Start this many, up to 1,000. They share the pages that they do not write.

*--exec* _STRING_
	Run one command in one copy, print only its output, and end with its status.

*--network-from* _NETWORK_
	Copy every running member of this network, up to 256, into the network _NEW_ of *--network*, which is made if it does not exist. The copies are of one instant. They have their parents'
	addresses, host names and aliases, answer to their parents' names, and keep their connections to each other. The copy of db is called _NEW_-db. It is refused if a member is paused, suspended
	or from *fcvm-boot*(1), or writes to a named volume that another has too. Of the other options it takes *--label*, *--rm*, *--timeout*, *--forkable*, *--share-volumes*, and *--json*, which prints the new network's record.
	If the command is killed, there are soon all of the copies, or none and no new network.

*--json*
	Print an object with *method* (*write-protect* or *copy*), *fallback_reason* if a forkable
	parent was copied, *pause_us*, the *parent*'s *vm_id* and *name*, and *children*: their records
	as in *fcvm-ls*(1), with their addresses and ports.

## The copies

These apply to each copy, so *--forkable* makes the copies forkable too.

@include clone-options

# DESCRIPTORS

The copies' ids go to standard output, and messages to standard error. With *--exec*:

@include descriptors-command

# ENVIRONMENT

@include environment-vm

# EXIT STATUS

0 once all copies take *exec*. If one fails, or with *--exec*:

@include status-command

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm fork web --exec 'hostname'
fcvm fork web -n 2 -p 80 --json
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-snapshot-run*(1), *fcvm-ls*(1), *fcvm*(7)
