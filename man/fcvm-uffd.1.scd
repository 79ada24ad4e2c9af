fcvm-uffd(1)

# NAME

fcvm-uffd - serve memory to microVMs, from a snapshot or a running parent

# SYNOPSIS

*fcvm-uffd* *--snapshot* _TAG_ [*--memory* *shared*|*uffd*] [*--socket* _PATH_]++
*fcvm-uffd* *--file* _FILE_ *--socket* _PATH_

# DESCRIPTION

*fcvm-uffd* keeps a table of where each page of a guest's memory comes from: zeros, a flat
file, a layer, a compressed chunk or a running VM. That takes 8 bytes a page. It prints its process id when
it is ready, and stays in the foreground. It delivers in one of two ways.

*shared*
	As a file on a FUSE mount that is in no directory. VMMs map it, so each page is
	fetched once and shared. It needs _/dev/fuse_ and, without root, a user namespace.

*uffd*
	As the page-fault handler of Firecracker 1.12 or later, with a thread for each VM. Pages
	are private to their VM. A fault fills 16 of them, or up to 256 while the VM reads on. It
	takes up to 64 regions, of 4 KiB or 2 MiB pages, and what a VM gives back returns as
	zeros. A VM that cannot be served would hang, so it is killed.

The pages that the first VM touches in its first 5 seconds, up to 256 MiB, are fetched ahead
for later ones. That list is kept with a snapshot.

Of a snapshot that is still arriving, it asks the fetcher for each read first. It has no network itself.

At SIGTERM, SIGINT or SIGHUP it takes no more VMs, says how many still need it, and ends with
the last. A second signal ends them now. If it cannot read the memory, it ends them too.

A VMM has 30 seconds for its handshake. A runner gives the server a minute for each answer, and 30
minutes for one that takes a copy of a VM's memory. A clone that finds a server silent for a minute
passes it over, unless it was told to use that one.

# OPTIONS

*--snapshot* _TAG_
	Serve this snapshot, to *fcvm snapshot run --pid* and to clones that need a server. It may be
	removed meanwhile.

*--memory* *shared*|*uffd*
	The default is *shared*, unless there is a *--socket* or the snapshot needs *uffd*.

*--socket* _PATH_
	Take the handshake of any Firecracker here. Whoever can connect can read the memory.

*--file* _FILE_
	Serve a memory file that Firecracker wrote. This needs no store.

*--snapshot-fd* _FD_, *--client-fd* _FD_
	How *fcvm-run*(1) starts a server: with a snapshot's directory, and its own connection. Such
	a server prints nothing, and ends when it has no users.

*--known-as* _PID_
	Be found by this process id in place of its own. *fcvm-pool*(1) gives its own.

*--trace-fd* _FD_
	Append a line to this file for each read of a layer, as in _working-set.reads_ of *fcvm-store*(5).

*--forks*
	With those two: serve one forkable VM and the forks that descend from it, as *fcvm-link*(7)
	describes. Each of those VMs and each fork point has a table, and each page that a VM has at a
	fork takes 16 bytes more. A signal ends the server and its VMs at once.

@include help-options

# DESCRIPTORS

The process id goes to standard output, and messages to standard error. Beyond the standard streams,
it closes all but those that its options name.

It raises its limit on open files to the hard one. It keeps 32 of them and one for each layer, and
each VM takes one, or six with *uffd*. VMs for which there are none left wait until another ends.

# ENVIRONMENT

*FCVM_BASE_DIR*, *FCVM_LOG* and *FCVM_NO_IO_URING*, as in *fcvm-config*(5).

# EXIT STATUS

0 if no VM needed it when it ended, and otherwise 125.

# EXAMPLE

```
fcvm-uffd --file vm.mem --socket uffd.sock &
curl --unix-socket api.sock -X PUT localhost/snapshot/load -d '{
    "snapshot_path": "vm.state", "resume_vm": true,
    "mem_backend": {"backend_type": "Uffd", "backend_path": "uffd.sock"}}'
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-store*(5), *fcvm-link*(7)
