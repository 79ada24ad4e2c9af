fcvm-run(1)

# NAME

fcvm-run - run an image in a microVM, and supervise it

# SYNOPSIS

*fcvm run* [_OPTION_...] _IMAGE_ [*--*] [_COMMAND_...]

*fcvm-run* [_option_...] *--image* _IMAGE_ [*--*] [_command_...]++
*fcvm-run* [_option_...] (*--snapshot* _TAG_ | *--server* _PID_ | *--point-fd* _FD_) [*--*] [_command_...]++
*fcvm-run* [_option_...] *--bare* *--kernel* _FILE_++
*fcvm-run* [_option_...] *--vm-fd* _FD_

# DESCRIPTION

This page covers the verb *fcvm run*, and then, from *THE PROGRAM* on, the *fcvm-run* beneath it.

Starts a VM and runs the image's entrypoint and command in it, with the image's
environment, user and working directory. The workload's standard output, standard
error and exit status are fcvm's.

With *-d*, *--name*, *-t* or *--restart*, the VM stays with its disk after it ends, for *fcvm-start*(1), until
*fcvm-rm*(1). Any other leaves nothing, and neither does one with *--rm*. *fcvm podman run* is the Rust fcvm's spelling,
and implies *--rm*.

Signals are passed on to the workload. It is PID 1 and so ignores those that it
has no handler for; the third SIGINT or SIGTERM ends the VM.

The first run of an image saves its VM from before the container starts, and later
runs of that size restore it, whatever their command. The workload starts afresh each time.

# OPTIONS

@include start-options

*-a*, *--attach* *stdin*|*stdout*|*stderr*
	Pass on only the outputs that are named, of which there must be one. The log still has both, and input still
	takes *-i*. It does not go with *-d* or *--restart*.

*--no-snapshot*
	Boot, and neither use the cache's snapshots nor take them.

*--startup-snapshot*
	Save the VM again when its health check first passes, and let later runs of the very same
	container with this option resume from there, with its output so far. Such a run says so.
	The snapshot holds the application's memory, *secrets included*, and only you can read it. It
	is not taken once a client has connected, and not used once anything that the guest had read
	from a mount has changed. All mounts must be read-only volumes or anonymous ones.

@include profile-option

@include container-options

@include secret-file-option

# THE PROGRAM

*fcvm-run* is the one process that lives as long as a VM. It starts the VMM and a
*fcvm-fusepipe*(1) for each volume, talks to
the guest's agent, keeps the VM's record and log, and serves *fcvm-ctl*(1). It stays
in the foreground. However it ends, the kernel kills those programs. With both *--interactive*
and *--tty* on its own standard input, it forks first, so that the user can detach; the child is then the runner.

With *--image* it starts a VM, from the cache if it can, and _command_ replaces the image's
command. With *--snapshot*, or with the *--server* of *fcvm-uffd*(1), it starts a clone; if there
is a _command_, it runs that in the clone and ends with it. *--point-fd* does the same from the
directory of a fork point, which *fcvm-ctl*(1) provides. *--vm-fd* starts a VM that exists, from its directory, which the caller
must have locked; *fcvm-ctl start* does that.

The runner of a forkable VM does not end until the pages that its forks need have been saved.

# OPTIONS OF THE PROGRAM

It takes the long options of *fcvm run*, *fcvm-boot*(1), *fcvm-snapshot-run*(1) and *fcvm-fork*(1) that describe a VM, and refuses one
that its kind of start cannot use. Those for getting an image are the verb's alone, and *fcvm-net*(1) takes the network's mode, ports and limits.
The server of *--nfs* must be an address. It also has these:

*--image* _IMAGE_, *--snapshot* _TAG_, *--server* _PID_, *--point-fd* _FD_, *--vm-fd* _FD_, *--bare*
	What to start, as described above; the last is *fcvm-boot*(1). There must be exactly one.

*--create*
	Only make the image's VM, as *fcvm-create*(1) does. *--restart* needs this.

*--pod*
	With *--image*, start no workload, and let *fcvm-oci*(1) add containers. With *--snapshot*, keep the workload frozen for one of them to adopt. Such a VM cannot be paused, saved or forked.

*--files* *all*|*root*
	With *--vm-fd*, start no workload, and serve only the tools that read and write the container's files, at
	_files.sock_. With *root*, the VM's mounts are left out.

*--drive* _FILE_[:ro]
	For *--bare*: that verb's *--disk*.

*--env-list* _LIST_
	The *--env* of *fcvm podman run*, which splits at commas.

*--command-line* _STRING_
	The same as *--cmd*, or for a clone *--exec*.

*--no-sig-proxy*, *--no-http-proxy*
	The same as *--sig-proxy=false* and *--http-proxy=false*.

*--detach*
	Start a new session, and send the workload's output to the log alone. Once the VM
	runs, replace the standard streams with _/dev/null_. The VM is kept
	after its end. It does not fork: the caller puts it in the background.

*--ready-fd* _FD_
	Write "ready _ID_" and a newline here once the VM takes *exec*, or "failed _STATUS_"
	if it never does, and close it.

*--pooled*
	For a member of *fcvm-pool*(1): a clone, or with *--pod* and *--image* the VM of a pod. Once it is restored, it writes "pooled", its id and a newline on *--ready-fd*, which must be a socket. It then rests until a claim comes back, and ends at EOF.

*--held*
	For one fork of a whole network. It keeps its connections to the other members, and once it could run it writes "held" and a newline on *--ready-fd*, which must be a socket.
	It stays frozen and cut off until a byte comes back, and ends at EOF.

*--leash-fd* _FD_
	When this descriptor gives EOF, the VM ends at once and is removed. A byte on it detaches the VM,
	as *--detach* would have.

*--record-fd* _FD_
	When the VM has ended, write its last record here as a line of JSON. *fcvm-store*(5) describes it. If
	the rest of its output then cannot be written, a second line corrects the first.

*--input-fd* _FD_, *--output-fd* _FD_, *--error-fd* _FD_
	The workload's standard streams, in place of the runner's own, which then carry only the runner's
	messages.

*--accelerator* *kvm*|*tcg*
	Use KVM or emulation, whatever set-up found.

*--boot-timeout* _DURATION_
	How long the guest may take to come up. This overrides *FCVM_BOOT_TIMEOUT*.

@include help-options

# DESCRIPTORS

@include descriptors-command

With *-d*, the verb prints only the VM's id, and the workload's output goes to *fcvm-logs*(1).

The program's standard streams are the workload's, unless options replace them. All others but those
that its options and *FCVM_NET_FD* name are closed at the start. Up to 1,024 control connections are
served at once, and more wait.

# ENVIRONMENT

@include environment-vm

@include environment-registry

The program also reads these, of which *fcvm-net*(1) sets the first four:

*FCVM_TAP*
	The TAP device for the VM's network card. Without it a new VM has no card, and a snapshot
	that has one is refused.

*FCVM_UNPRIVILEGED_TAP*
	That device's name again, if the VMM can open it without *CAP_NET_ADMIN*. Otherwise a VMM of
	root's keeps that. Such a VMM's group is 1879048192.

*FCVM_NET_FD*
	The socket to the network's keeper. Without it the guest leaves its card down. If the
	keeper fails, the VM ends.

*FCVM_SNAPSHOT_FD*
	The directory of the snapshot that *--snapshot* names, which is then not looked up again.

*NOTIFY_SOCKET*
	The runner sends "READY=1" there, as *sd_notify*(3) does, once the VM takes *exec* or, with a
	health check, when that first passes. It must be a path.

# EXIT STATUS

@include status-command

With *-d*, the verb exits with 0 once the VM takes *exec*.

# EXAMPLE

With the verb:

```
echo hello | fcvm run -i fcvm:busybox tr a-z A-Z
fcvm run -v "$PWD:/here:ro" -w /here fcvm:busybox ls
fcvm run -d --name web -p 8080:80 fcvm:busybox httpd -f -h /etc
```

With the program, a clone in the background:

```
fcvm snapshot create web --tag warm
outcome=$(fcvm-net fcvm-run --detach --ready-fd 3 \\
    --snapshot warm 3>&1 >/dev/null &)
fcvm exec "${outcome#ready }" hostname
```

# SEE ALSO

*fcvm*(1), *fcvm-create*(1), *fcvm-start*(1), *fcvm-boot*(1), *fcvm-exec*(1), *fcvm-snapshot-run*(1), *fcvm-fork*(1), *fcvm-ctl*(1), *fcvm-net*(1),
*fcvm-config*(5), *fcvm-link*(7)
