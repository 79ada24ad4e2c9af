fcvm-snapshot-run(1)

# NAME

fcvm-snapshot-run - start a clone of a snapshot

# SYNOPSIS

*fcvm snapshot run* (*--snapshot* _TAG_ | *--from* _REFERENCE_ | *--pid* _SERVER_) [_OPTION_...]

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

# FROM A REGISTRY

With *--from*, the snapshot is added as by *fcvm-snapshot-pull*(1), but the clone starts before its bytes have arrived. A process of *fcvm-image*(1), the fetcher, gets
the working set, then each chunk that a guest waits for, and in the background the rest. It serves all clones of that snapshot, outlives them, and ends when the
snapshot is whole. From then on no registry is needed.

If a clone waits and nothing arrives for *FCVM_FETCH_TIMEOUT*, or a chunk is damaged, or the fetcher is killed, the clone ends with status 125 and says why. If it was
memory that it waited for, so do the clones that share that memory. While nothing waits, clones carry on without the registry. The next *--from* or *fcvm snapshot pull* goes on
with what is left, and *--snapshot* refuses the snapshot until then.

These wait until all has arrived: a snapshot, fork, suspension, commit, export or later start of such a clone; *--cold*, *--forkable* and *--record-working-set*; a clone
of QEMU with huge pages or a balloon; and any clone where the registry serves no ranges, or where _/dev/fuse_ is closed. A start that boots, as after *fcvm stop*, uses this machine's kernel, and so
needs *fcvm-setup*(1). If the fetcher has ended, as after an outage, they are refused until *fcvm snapshot pull* has fetched the rest.

# OPTIONS

*--snapshot* _TAG_
	The snapshot. If it is a diff or is compressed, its clones share a memory server, which
	starts and ends by itself.

*--from* _REFERENCE_
	A snapshot in a registry, as above.

*--pull* *missing*|*always*
	By default, *--from* asks no registry about a reference that the store has. After a pull by tag, it also has the digests of the manifest and of its index in that repository. With *always*, it follows a tag that has moved.

@include registry-options

*--record-working-set*
	Note what this clone reads of the snapshot, in place of any earlier note, until it ends. *fcvm-snapshot-push*(1) has other machines fetch that first. So end the
	clone once it has done what each is to do quickly. This needs _/dev/fuse_.

*--pid* _SERVER_
	Take the snapshot and its memory from this *fcvm-snapshot-serve*(1). If that has a pool, a member becomes the clone, with its own clock, entropy and names.

	A member takes *-d*, *--name*, *--hostname*, *--rm*, *--label*, *--timeout*, *--stop-timeout*, *--sig-proxy*, *--exec*, *-e*, *-u*, *-w*, *-i* unless the input is a terminal, and up to eight ports of *-p* and *-P* if it is rootless.
	Any other option gives a plain clone. So do an empty pool, and variables of fcvm or of proxies that differ from the server's. The record's *config.from_pool* says which it was.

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

@include environment-registry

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

*fcvm*(1), *fcvm-snapshot-create*(1), *fcvm-snapshot-pull*(1), *fcvm-snapshot-serve*(1), *fcvm-fork*(1), *fcvm-run*(1)
