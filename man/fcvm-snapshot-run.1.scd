fcvm-snapshot-run(1)

# NAME

fcvm-snapshot-run - start a clone of a snapshot

# SYNOPSIS

*fcvm snapshot run* (*--snapshot* _TAG_ | *--pid* _SERVER_) [_OPTION_...]

# DESCRIPTION

Starts a clone. It has the source's processes, memory and disk, and shares with its
siblings each page that it does not write. Before its workload runs again it gets
the right time, fresh kernel entropy, its own host name, and new digits in
_/dev/fcvm-generation_, by which a process can tell that it should reseed. Commands that *exec* was
running in the source carry on with no input, and their output is discarded.

With neither *-d* nor *--exec*, it stays in the foreground with the workload's further
output.

A clone has its source's network mode, limits, name servers and added hosts, unless options
replace them; *--no-host-access=false* lifts that limit. It reaches the ports of the host that its source
did, unless the snapshot was imported, or *--host-port*, *--host-access* or a limit is given. It publishes only its own ports. TCP
connections to the outside that it inherits fail at once, and carry on in the source.

A clone has its source's mounts, open files, locks and working directories. It has its own copy of each
writable named volume, which is removed with it, and it shares read-only mounts. A writable path of the
host is refused, unless *--map* names that mount or *--share-volumes* is given. So is a writable named
volume in a snapshot of fcvm 0.2. An imported snapshot needs *--map* for each mount of which it has no copy.

A clone does not start if a file that was open on a shared mount is missing, or if one that was being read
has changed other than by growing. Nor does it if another has one of its locks, or has changed the locked file. A file
that was open for writing and not locked is shared as it is now.

Its workload and commands keep the source's environment, whatever *--http-proxy* says of the caller's proxies.

A clone needs the VMM and accelerator that took the snapshot, and with KVM a CPU of the same maker that
has all of the same features. The VMM must be of the same _major_._minor_ release, or of a later one that
can load the snapshot. A Firecracker that *fcvm-setup*(1) has kept for it is used by itself. If its source's kernel profile
chose the VMM's program or arguments, that profile must be set up here.

# OPTIONS

*--snapshot* _TAG_
	The snapshot. If it is a diff or is compressed, its clones share a memory server, which
	starts and ends by itself.

*--pid* _SERVER_
	Take the snapshot and its memory from this *fcvm-snapshot-serve*(1).

*--exec* _STRING_
	Run one command in the clone, print only its output, and end with its status.
	The string is read as that of *--cmd* in *fcvm-run*(1).

*--cold*
	Leave the saved memory aside, and run the source's command afresh on a copy of the snapshot's disk. This needs no particular VMM or CPU, so it gets
	at the data when the memory cannot be restored. *-e*, *-u* and *-w* apply to the workload, and *--exec* is refused. A snapshot of fcvm 0.2
	has neither its source's variables nor what the guest had not yet written to its disk.

@include profile-option

@include clone-options

# DESCRIPTORS

@include descriptors-command

With *-d*, it prints only the clone's id.

# ENVIRONMENT

@include environment-vm

# EXIT STATUS

@include status-command

With *-d*, it exits with 0 once the clone takes *exec*.

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot run --snapshot warm --exec 'hostname'
fcvm snapshot run --snapshot warm -d --name second -p 8081:80
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-create*(1), *fcvm-snapshot-serve*(1), *fcvm-fork*(1), *fcvm-run*(1)
