fcvm-run(1)

# NAME

fcvm-run - run an image in a microVM, and supervise it

# SYNOPSIS

*fcvm run* [_OPTION_...] _IMAGE_ [*--*] [_COMMAND_...]

*fcvm-run* [_option_...] *--image* _IMAGE_ [*--*] [_command_...]++
*fcvm-run* [_option_...] (*--snapshot* _TAG_ | *--server* _PID_ | *--point-fd* _FD_) [*--*] [_command_...]++
*fcvm-run* [_option_...] *--bare* *--kernel* _FILE_

# DESCRIPTION

This page covers the verb *fcvm run*, and then, from *THE PROGRAM* on, the *fcvm-run* beneath it.

Starts a VM and runs the image's entrypoint and command in it, with the image's
environment, user and working directory. The workload's standard output, standard
error and exit status are fcvm's, and the VM is removed when it ends. *fcvm podman
run* is the same.

Signals are passed on to the workload. It is PID 1 and so ignores those that it
has no handler for; the third SIGINT or SIGTERM ends the VM.

The first run of an image saves its VM from before the container starts, and later
runs of that size restore it, whatever their command. The workload starts afresh each time.

# OPTIONS

@include vm-options

*--no-snapshot*
	Boot, and neither use the cache's snapshots nor take them.

*--startup-snapshot*
	Save the VM again when its health check first passes, and let later runs of the very same
	container with this option resume from there, with its output so far. Such a run says so.
	The snapshot holds the application's memory, *secrets included*, and only you can read it. It
	is not taken once a client has connected, and not used once anything that the guest had read
	from a mount has changed. All mounts must be read-only volumes or anonymous ones.

@include machine-options

*--rootfs-size* _SIZE_
	Room for the container's writes, from 16m to 8t. The default is 16g. Only what
	is written takes space.

*--setup*
	Run *fcvm setup* first, if it has not been completed for this profile and base.

@include profile-option

@include help-options

## The guest

*--kernel-profile* _NAME_
	Boot the guest that *fcvm-setup*(1) has made of this profile. With *nested*, the container has
	_/dev/kvm_, and a snapshot or a fork is refused while it runs a VM.

*--kernel* _FILE_
	Boot this kernel, in any form of *fcvm-boot*(1), with the guest's usual initramfs. Unless that has
	its modules, it needs virtio over MMIO, ext4 and overlayfs built in.

*--base* *small*|*full*
	What surrounds the container. The default is the agent alone. With *full* it is the system that
	*fcvm setup --base full* has built: Podman runs the container there, under the name "workload",
	and *fcvm exec --vm* has systemd. The system's writes take from *--rootfs-size*.

## The container

*--entrypoint* _PROGRAM_
	Replace the image's entrypoint, and drop its command.

*--cmd* _STRING_
	The command as one string. Plain words and quotes need no shell in the image;
	anything else is run by _/bin/sh -c_.

*--init*
	Run the workload under a PID 1 that passes signals on and reaps orphans.

*--stop-signal* _SIGNAL_
	Replace the image's stop signal.

*--privileged*
	Give the container all capabilities and devices of the guest, and no seccomp
	filter, and let the kernel load the drivers that Podman needs inside it. It gains nothing on
	the host. *fcvm-agent*(1) describes the default.

## Health

A VM with no check is *healthy* once its workload has started. One with a check is *starting* until
that passes, and *unhealthy* after some failures in a row, or while its guest does not answer. Clones
keep the check. By default it is the image's *HEALTHCHECK*, with the image's settings.

While the VM is *starting*, more checks run between those of the interval, and their failures do not
count. Their pauses grow from 50 ms to a second for a URL, and from 250 ms to 5 seconds for a command.

*--health-cmd* _COMMAND_
	Check by running this as *fcvm-exec*(1) would. It is for _/bin/sh -c_, unless it is a JSON
	array or *none*.

*--health-check* _URL_
	Check by an HTTP GET, which must give 2xx or 3xx. The request is made in the guest, to its
	loopback address, with the URL's host in the Host header.

*--no-healthcheck*
	Have no check.

*--health-interval* _DURATION_, *--health-timeout* _DURATION_
	The time between checks, which is at least 50 ms, and how long one may take. Both are 30s for a
	command and 5s for a URL. A command that is late is killed with all that it started.

*--health-retries* _COUNT_
	How many failures in a row make the VM unhealthy. The default is 3.

*--health-start-period* _DURATION_
	Failures do not count for this long, unless the check has passed. The default is none for a
	command, and no end for a URL.

## The image

_IMAGE_ is as in *fcvm-pull*(1).

*--pull* *missing*|*always*|*never*
	When to get the image. The default is *missing*, which also takes up a rebuild of an image that
	came from Podman or Docker.

@include pull-options

## Mounts

These mount things in the container, up to 64 in all. _GUEST_ is an absolute path, which is made if
it is missing. A _LIST_ is several, parted by commas.

*-v*, *--volume* _HOST_:_GUEST_[:_OPTION_,...]; *--map* _LIST_
	Share a directory or regular file of the host, which must exist. A _HOST_ with no "/" and no
	leading "." is a named volume: that is made if need be, and if it is empty takes the
	image's files and owner, once. _GUEST_ alone is an anonymous volume: a directory of the VM's own
	disk, which starts in the same way and can hold overlays. Without root, the user's files appear as root's, and the owners that the guest sets are kept aside.

	*ro* is enforced on the host. *delegated* caches writes, for a volume that nobody else
	writes to. *nocopy* leaves an empty named volume empty. *suid* and *dev* let the guest make
	real set-uid files and device nodes on the host. *rw*, *cached*, *consistent*, *z* and *Z*
	are the default. *fcvm-fusepipe*(1) has the limits.

*--image-volume* *anonymous*|*ignore*
	By default each *VOLUME* of the image is an anonymous volume, unless something else is mounted
	at that very place.

*--disk* _FILE_:_GUEST_[:ro][,...]
	Mount the file system that fills a disk image or block device. This rules out a snapshot or a fork.

*--disk-dir* _DIR_:_GUEST_[:ro][,...]
	Mount a disk that is made from a directory. Writes take from *--rootfs-size*, and never reach
	the directory. With those of *--disk* there may be 8, or 7 on the full base.

*--nfs* _SERVER_:_PATH_:_GUEST_[:_OPTION_,...]
	Mount an export with NFS 4.1 or 4.0. The options are *ro* and *port=*_NUMBER_. This rules out a snapshot or a fork.

## The network

@include network-options

## The process

@include process-options

# THE PROGRAM

*fcvm-run* is the one process that lives as long as a VM. It starts the VMM and a
*fcvm-fusepipe*(1) for each volume, talks to
the guest's agent, keeps the VM's record and log, and serves *fcvm-ctl*(1). It stays
in the foreground. However it ends, the kernel kills those programs. With both *--interactive*
and *--tty* on its own standard input, it forks first, so that the user can detach; the child is then the runner.

With *--image* it starts a VM, from the cache if it can, and _command_ replaces the image's
command. With *--snapshot*, or with the *--server* of *fcvm-uffd*(1), it starts a clone; if there
is a _command_, it runs that in the clone and ends with it. *--point-fd* does the same from the
directory of a fork point, which *fcvm-ctl*(1) provides.

The runner of a forkable VM does not end until the pages that its forks need have been saved.

# OPTIONS OF THE PROGRAM

It takes the long options of *fcvm run*, *fcvm-boot*(1), *fcvm-snapshot-run*(1) and *fcvm-fork*(1) that describe a VM, and refuses one
that its kind of start cannot use. Those for getting an image are the verb's alone, and *fcvm-net*(1) takes the network's mode, ports and limits.
The server of *--nfs* must be an address. It also has these:

*--image* _IMAGE_, *--snapshot* _TAG_, *--server* _PID_, *--point-fd* _FD_, *--bare*
	What to start, as described above; the last is *fcvm-boot*(1). There must be exactly one.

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
	runs, replace the standard streams with _/dev/null_, and keep the record and log
	after the end. It does not fork: the caller puts it in the background.

*--ready-fd* _FD_
	Write "ready _ID_" and a newline here once the VM takes *exec*, or "failed _STATUS_"
	if it never does, and close it.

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

*fcvm*(1), *fcvm-boot*(1), *fcvm-exec*(1), *fcvm-snapshot-run*(1), *fcvm-fork*(1), *fcvm-ctl*(1), *fcvm-net*(1),
*fcvm-config*(5), *fcvm-link*(7)
