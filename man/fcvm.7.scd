fcvm(7)

# NAME

fcvm - an overview of images, VMs, snapshots, clones and forks

# DESCRIPTION

fcvm runs each container in a microVM of its own, under Firecracker or QEMU. It has no daemon: each
VM has one supervising process, its runner, and commands find runners through the store.

# CONCEPTS

*Store*
	The directory with one user's images, snapshots, volumes and VMs. *fcvm-setup*(1) puts the guest
	kernel there, and *fcvm-store*(5) describes it.

*Image*
	An OCI image, made into one read-only disk that its VMs share. See *fcvm-pull*(1).

*VM*
	A guest with one container, whose first process is the workload. Its writes go to a disk of its
	own, and it stops when the workload ends. See *fcvm-run*(1).

*Volume*
	A directory of the host that a container shares. A named one is in the store, and outlives its VMs.
	Each clone or fork has its own copy of one that it can write to.

*Snapshot*
	A VM's memory, devices and disk as of one instant, kept under a tag. See *fcvm-snapshot-create*(1).

*Cache*
	The snapshots that *fcvm run* takes by itself, so that only an image's first run boots. The least
	recently used make room for new ones.

*Clone*
	A VM that resumes from a snapshot, with its own clock, entropy, name and network. Clones share the
	pages that they do not write. See *fcvm-snapshot-run*(1).

*Fork*
	A clone of a running VM, with no snapshot to keep. The parent pauses for it, and carries on. See
	*fcvm-fork*(1).

# THE LIFE OF A VM

A VM keeps its id, name, settings, ports, disk and anonymous volumes until *fcvm-rm*(1): across a stop, a crash, a killed runner and the host's
reboot. What its guest has synced is on the host's disk. These leave nothing when they end, however that happens:

- a VM with *--rm* or *--exec*, and one of *fcvm podman run*;
- a VM in the foreground that has neither *--name*, *-t* nor *--restart*;
- a VM of *fcvm_vm_run*(3) that has not been detached.

A new VM that fails to start is kept only if its guest is to blame, for *fcvm logs --console*. A VM's status is one of these:

*created*
	*fcvm-create*(1) has made it, and it has never run.

*starting*, *running*
	It has a runner, and in the second case takes *exec*.

*paused*
	Its processes are frozen. See *fcvm-pause*(1).

*suspended*
	Its memory is on the disk, and it has no process. See *fcvm-suspend*(1).

*restarting*
	It has ended, and its policy is about to start it. See *fcvm-start*(1).

*exited*
	Its workload has ended, or its runner is gone.

# DEADLINES

Only a wait for a workload or a command has no end. Below, _T_ is *FCVM_ANSWER_TIMEOUT*, by default
30 seconds. Operations of *libfcvm*(3) have the time-outs that their callers give, too.

*A guest's start*: *FCVM_BOOT_TIMEOUT*, by default 2 minutes
	The run fails.

*A running guest's answer*: _T_
	It is asked while it has a health check, a command or a signal to end. Its commands fail, and it
	is *unhealthy* until it speaks again. If it had been told to end, it is ended.

*A guest's coming to rest for a save*: twice _T_
	The snapshot or fork fails, and so do commands until the guest answers.

*Each of a save's two steps, for a command that waits behind it*: twice _T_
	That command fails, and the save goes on. *fcvm stop*, *kill*, *rm -f* and *--timeout* never wait for a
	save. If they end the VM, the save fails.

*The guest's coming back after the save*: twice _T_
	The VM ends with status 125.

*A killed workload's end*: 5 seconds, or four times _T_ with mounts or a kept disk to write out
	The VM ends, and in the second case says what was lost. While a save has the machine, a disk gets _T_.

*A receiver's taking more of what an ended workload had sent*: 30 seconds
	The VM ends, and a status of 0 becomes 125.

*A runner's taking a request*: twice _T_
	The command fails. *fcvm rm -f* kills the runner after 10 seconds, and *fcvm wait* goes on waiting.

*A VMM's answer*: *FCVM_BOOT_TIMEOUT*, and at least 30 seconds; 30 minutes for Firecracker's save
	The VM ends.

*A memory server's answer*: a minute; 30 minutes to write pages out
	The request fails. A clone that can do without that server starts its own.

*A registry's next chunk, for a snapshot that is still arriving*: *FCVM_FETCH_TIMEOUT*, by default a minute
	The command that waits fails, and the clone that waits ends with status 125. Until all has arrived, a guest's answer may take this much longer too.

*The network's start*: 100 seconds; *an answer of its keeper*: 2 minutes
	The VM ends.

*A killed helper's end*: a minute
	The runner goes on without it.

*A guest's answer to fcvm stats*: 10 seconds; *to what fcvm cp asks about a path*: a minute
	The command fails.

*Copying or seeding a volume*: 10 minutes; *a whole snapshot, or the disk of --disk-dir*: an hour
	It fails.

# PLUMBING AND PORCELAIN

*fcvm*(1) is the porcelain: shell scripts with Docker's verbs and options. They hand over to the
plumbing, which other front ends can use too. Those programs take long options only, before their
operands.

*fcvm-run*(1)
	The runner of one VM.

*fcvm-ctl*(1), *fcvm-cp*(1)
	Talk to runners and to the store, and copy files.

*fcvm-image*(1)
	Makes disks from images.

*fcvm-net*(1)
	Makes a network, and becomes the runner in it.

*fcvm-egress*(1)
	Carries a guest's connections to listed names, and holds its secrets.

*fcvm-pool*(1)
	Keeps clones restored, and hands them over.

*fcvm-oci*(1)
	Runs the containers of Docker, Podman and Kubernetes in VMs.

*fcvm-fusepipe*(1), *fcvm-uffd*(1), *fcvm-disk*(1)
	Serve a volume, memory, and a disk.

*fcvm-agent*(1)
	The guest's first process, which speaks *fcvm-link*(7) with the runner.

*containerd-shim-fcvm-v2*(1)
	Tells containerd what containers use inside their VMs.

C programs can use *libfcvm*(3).

# SEE ALSO

*fcvm*(1), *libfcvm*(3), *fcvm-config*(5), *fcvm-registries*(5), *fcvm-store*(5), *fcvm-link*(7)
