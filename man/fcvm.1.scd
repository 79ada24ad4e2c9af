fcvm(1)

# NAME

fcvm - run OCI images in microVMs, snapshot them, and clone or fork them

# SYNOPSIS

*fcvm* _verb_ [*--help* | _argument_...]++
*fcvm* *--version*

# DESCRIPTION

*fcvm* runs each container in a VM of its own, without root and without a
daemon. It uses Firecracker where KVM works, and otherwise QEMU. Without KVM,
QEMU emulates the CPU, which is slow and is not a security boundary.

Options are spelled as in Docker, and a verb may follow *container* or *image* as it
does there. An unknown option is refused. A _VM_ is a
name, or at least four digits of an id, and so is an _IMAGE_ in the store.
Names of VMs, snapshots and volumes have up to 128 letters, digits, "\_",
"." and "-", and start with a letter or digit.

# SETTING UP

## fcvm setup [OPTION...]

Makes the built-in image *fcvm:busybox*, the guest kernel and its initramfs, and
boots a guest to learn whether KVM works. If it does and there is no Firecracker,
downloads release v1.16.1 and checks its digest; should that fail, VMs run on
QEMU. Results are cached by content and appear atomically, so set-up is safe to
interrupt and to repeat. Repeat it to take up a newer kernel.

The kernel is Debian's newest cloud kernel, downloaded with APT and unpacked but
not installed. Without APT it is the newest readable kernel in _/boot_. One
chosen with the options below stays until another is chosen.

*--kernel-package* _DEB_, *--kernel-sha256* _DIGEST_
	Take the kernel from a Debian package, a file or a URL. A URL needs the digest.

*--kernel* _FILE_, *--modules* _DIR_
	Take a bzImage or ELF kernel, 5.14 or later with PVH support, and its
	_/lib/modules/VERSION_ unless the drivers are built in.

*--module* _NAME_
	Load this module in every guest too. May be repeated.

*--firecracker*
	Download Firecracker even where KVM does not work.

*--if-needed*
	Do nothing if set-up has been completed before.

*-q*, *--quiet*
	Print only warnings and errors.

## fcvm doctor [--json]

Shows each requirement, its state (*ok*, *warning* or *error*) and the command
that mends it. Exits with 1 if VMs cannot run. *--json* prints an array of
objects with *name*, *state*, *detail* and *fix*. *seccomp*, *landlock*, *namespace*, *user*, *sandbox*
and *cgroup* are the layers of confinement.

# IMAGES

## fcvm pull [OPTION...] IMAGE

Adds an image and prints its id. *run* does this for an image that the store lacks,
and makes no request for one that it has. _IMAGE_ is one of:

_NAME_[:_TAG_|@_DIGEST_]
	From the registry that starts _NAME_, or else from Docker Hub. *fcvm-image*(1) covers logins,
	certificates, proxies and retries. "docker://" may come first.

*localhost/*_NAME_[:_TAG_]
	From the local Podman store, or else from Docker's.

*oci-archive:*_FILE_[:_NAME_], *docker-archive:*_FILE_[:_NAME_], *oci:*_DIR_[:_NAME_]
	From an archive or an OCI layout. _NAME_ chooses among several images.

*--authfile* _FILE_
	Take registry logins from this file alone.

*--cert-dir* _DIR_
	Trust the certificates in this directory.

*--tls-verify=false*
	Accept any certificate, and plain HTTP.

*--platform* *linux/amd64*
	The only platform.

*-q*, *--quiet*
	Show no progress. It is shown only on a terminal.

## fcvm load [-i FILE]

Adds the images in an OCI or Docker archive, compressed or not, from standard
input or from *-i*, *--input* _FILE_. *fcvm-image*(1) has the details and limits.

## fcvm import (FILE | -) [IMAGE]

Makes an image from a tar of a root file system, and prints its id.

## fcvm images [-q] [--json]

Lists images: as a table, as ids with *-q*, *--quiet*, or with *--json* as an
array of objects with *id*, *names*, *created_at* and *size_bytes*.

## fcvm tag IMAGE NAME

Gives an image another name.

## fcvm prune [-a] [--cache]

Removes the images that have no tag and that no VM or snapshot uses. *-a*, *--all*
removes unused ones with tags too, but for *fcvm:busybox*. *--cache* also removes the cached
snapshots that no VM uses. It never asks, so *-f*,
*--force* changes nothing.

## fcvm rmi IMAGE...

Removes a name, and with its last tag the image and its cached snapshots. VMs and snapshots keep the disk
that they use, so *-f*, *--force* is accepted and changes nothing.

# RUNNING

## fcvm run [OPTION...] IMAGE [--] [COMMAND...]

Starts a VM and runs the image's entrypoint and command in it, with the image's
environment, user and working directory. The workload's standard output, standard
error and exit status are fcvm's, and the VM is removed when it ends. *fcvm podman
run* is the same.

Signals are passed on to the workload. It is PID 1 and so ignores those that it
has no handler for; the third SIGINT or SIGTERM ends the VM.

The first run of an image saves its VM from before the container starts, and later
runs of that size restore it, whatever their command. With *--health-check* the VM is
saved again when the check first passes, and later runs of the very same container resume
from there, with its output so far. That snapshot holds the application's memory, *secrets
included*, and only you can read it.

*--no-snapshot*
	Boot, and neither use those snapshots nor take them.

*--forkable*
	Have *fork* protect this VM's memory from writing, and not copy it. That takes Firecracker,
	access to _/dev/userfaultfd_, and neither *--balloon* nor *--hugepages*; otherwise a warning says
	why its forks will copy. Such a VM shares no memory with its siblings.

*--on-restore* _STRING_
	Run this command in the container whenever its workload has been resumed in a new VM,
	before that takes *exec*. If it fails, the VM ends. It is read as that of *--cmd*, and
	clones keep it.

*--pull* *missing*|*always*|*never*
	When to get the image. The default is *missing*. The options of *pull* apply.

*--name* _NAME_
	The VM's name. The default is "vm-" and its short id.

*-d*, *--detach*
	Print the VM's id and return, once it takes *exec*. Its status and log stay
	until *rm*.

*--rm*
	With *-d*, keep no status or log.

*-h*, *--hostname* _NAME_
	The host name. The default is the short id.

*--entrypoint* _PROGRAM_
	Replace the image's entrypoint, and drop its command.

*--cmd* _STRING_
	The command as one string. Plain words and quotes need no shell in the image;
	anything else is run by _/bin/sh -c_.

*--init*
	Run the workload under a PID 1 that passes signals on and reaps orphans.

*--stop-signal* _SIGNAL_
	Replace the image's stop signal.

*-l*, *--label* _KEY_[=_VALUE_]
	Add a label to those of the image, in the VM's record.

*--health-check* _URL_
	The VM's health is *starting* until an HTTP GET of _URL_ gives 2xx or 3xx, and
	then *healthy*. The request is made in the guest, to its loopback address, with
	the URL's host in the Host header: at first up to 20 times a second, slowing to
	once, and every 5 seconds while it passes. Three failures in a row after that
	make it *unhealthy*. Without this option a VM is healthy once its workload has
	started. Clones keep the check.

*--sig-proxy=false*
	Let a signal end the VM, and pass none on.

*--cpus*, *--cpu* _COUNT_
	Virtual CPUs, from 1 (the default) to 32. A fraction is rounded up. Emulated
	ones share one thread of the host.

*--mem* _MIB_, *-m*, *--memory* _SIZE_
	The VM's memory, in MiB or with a unit: at least 128 MiB, and by default 512.
	The guest's kernel takes about 60 MiB of it.

*--rootfs-size* _SIZE_
	Room for the container's writes, from 16m to 8t. The default is 16g. Only what
	is written takes space.

*--hugepages*
	Make the VM's memory of the host's 2 MiB pages, which *vm.nr_hugepages* provides.

*--balloon*
	Return the memory that the guest frees to the host.

*--privileged*
	Give the container all capabilities and devices of the guest, and no seccomp
	filter. It gains nothing on the host. *fcvm-agent*(1) describes the default.

*--timeout* _DURATION_
	Kill the workload after this long: seconds, or for example 500ms or 1h30m. The
	status is then 137, and the record's *exit_reason* is *timeout*.

*--vmm* *firecracker*|*qemu*
	Use this VMM or fail.

*--setup*
	Run *fcvm setup* first, if it has not been completed.

These mount things in the container, up to 64 in all. _GUEST_ is an absolute path, which is made if
it is missing. A _LIST_ is several, parted by commas.

*-v*, *--volume* _HOST_:_GUEST_[:_OPTION_,...]; *--map* _LIST_
	Share a directory or regular file of the host, which must exist. A _HOST_ with no "/" and no
	leading "." is a named volume: that is made if need be, and while it is empty takes on the
	image's files and owner. _GUEST_ alone keeps the image's directory from being covered. Without
	root, the user's files appear as root's, and the owners that the guest sets are kept aside.

	*ro* is enforced on the host. *delegated* caches writes, for a volume that nobody else
	writes to. *nocopy* leaves an empty named volume empty. *suid* and *dev* let the guest make
	real set-uid files and device nodes on the host. *rw*, *cached*, *consistent*, *z* and *Z*
	are the default. *fcvm-fusepipe*(1) has the limits.

*--disk* _FILE_:_GUEST_[:ro][,...]
	Mount the file system that fills a disk image or block device. This rules out a snapshot or a fork.

*--disk-dir* _DIR_:_GUEST_[:ro][,...]
	Mount a disk that is made from a directory. Writes take from *--rootfs-size*, and never reach
	the directory. With those of *--disk* there may be 8.

*--nfs* _SERVER_:_PATH_:_GUEST_[:_OPTION_,...]
	Mount an export with NFS 4.1 or 4.0. The options are *ro* and *port=*_NUMBER_. This rules out a snapshot or a fork.

These describe the network, here and in *snapshot run* and *fork*:

*--network*, *--net* *rootless*|*bridged*|*none*
	*rootless*, the default, leads out through *slirp4netns*(1). *bridged* (or *bridge*) needs
	root, and sends IPv4 through a veth pair and the kernel's NAT. In both, the guest is
	10.0.2.100 and fd00:1::2, and reaches the host's loopback at 10.0.2.2 and fd00::2. Where
	the default cannot be had, a line on standard error says why, and the VM has *none*.

*-p*, *--publish* [[_ADDRESS_:]_HOST_:]_GUEST_[/tcp|/udp][,...]
	Pass a port of the host on to one of the guest. Each may be a range, such as 8000-8009.
	With no _HOST_, or a range for one _GUEST_, a free port is picked. It listens on 127.0.0.1,
	::1 and the VM's own address; with the _ADDRESS_ *vm* on the last alone, so that many VMs can
	use one number; and with any other _ADDRESS_, such as 0.0.0.0 or [::], on just that. A VM can
	publish 16,384 ports.

*--no-host-access*
	Refuse connections to the host's loopback and to all of its addresses. DNS still works.

*--allow-egress* _NETWORK_[:_PORT_][,...]
	Refuse connections to anything else, DNS at 10.0.2.3:53 included. _NETWORK_ is an address
	or a CIDR prefix; a lone IPv6 address needs brackets before a port. _PORT_, which may be a
	range, covers TCP and UDP. *none* allows nothing. There may be 4,096 of them.

*--dns* _ADDRESS_, *--dns-search* _DOMAIN_, *--dns-option*, *--dns-opt* _OPTION_
	Replace that part of the guest's _/etc/resolv.conf_, which otherwise follows the host's.
	The domain "." stands for none.

*--add-host* _NAME_:_ADDRESS_
	Add a line to _/etc/hosts_. The address *host-gateway* is 10.0.2.2.

*--http-proxy=false*
	Do not pass on *http_proxy*, *https_proxy*, *ftp_proxy*, *all_proxy* and *no_proxy*, in lower
	or upper case. They override the image's, and *-e* overrides them. A proxy on the host's
	loopback gets the guest's address for that, or with *--no-host-access* is left out.

These describe the process, here and in *exec*, *snapshot run* and *fork*:

*-i*, *--interactive*
	Pass standard input on. Otherwise the process reads nothing.

*-t*, *--tty*
	Give the process a terminal, which merges its standard error into its output and
	follows the size of the caller's. With *-i*, standard input must be a terminal. It
	is in raw mode meanwhile, and Ctrl-P Ctrl-Q detaches and leaves the process running.

*-e* _NAME_[=_VALUE_]
	Set a variable. A bare name passes on the caller's value, if there is one.

*--env* _LIST_
	The same, split at commas if every piece is _NAME_=_VALUE_.

*--env-file* _FILE_
	Read variables, one a line, with no quoting or expansion. Lines that start with
	"#" are comments. It is UTF-8, with any line ends and perhaps a byte order mark.
	The file overrides the image, and *-e* overrides the file.

*-u*, *--user* _USER_[:_GROUP_]
	Run as this user: a number, or a name in the container's _/etc/passwd_.

*-w*, *--workdir* _DIR_
	Run in this directory.

A command and its environment may take 4 MiB together.

## fcvm exec [OPTION...] (VM | --name VM | --pid PID) [--] COMMAND...

Runs a command in a VM's container, with the workload's environment, user and
directory, and exits with its status. It ends when the command does; what the
command's background children write later is discarded. Signals are passed on, and
SIGINT, SIGQUIT and SIGHUP reach the command's whole process group. If *fcvm exec* is
killed, or gets a third SIGINT or SIGTERM, the command gets SIGHUP and its streams close.
*--pid* is the *pid* of *fcvm ls*.

*--vm*
	Run beside the container, as root in the guest's own root, which has busybox.

*-d*, *--detach*
	Return once the command has started, and discard its output.

## fcvm cp [-a] [-L] SOURCE TARGET

Copies files into or out of a running container, with *-a*, *--archive* and *-L*,
*--follow-link* as *fcvm-cp*(1) describes.

## fcvm ls [OPTION...]

Lists running VMs, newest first. *fcvm ps* is the same.

*-a*, *--all*
	Include those that have ended.

*-q*, *--quiet*
	Print only their ids.

*--pid* _PID_
	Only the VM with this runner.

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *id* (a prefix), *name* (a regular expression), *label*
	(_KEY_ or _KEY_=_VALUE_), *status*, *health*, *exited* (a status) or *ancestor* (an
	image's name). A VM must match every label, and one value of each other key.

*-n*, *--last* _COUNT_; *-l*, *--latest*
	Only the newest _COUNT_, or one, ended or not.

*--tree*
	Put each fork under its parent, if that is listed. Records gain *branch*, the lines before
	the name.

*--no-trunc*
	Print whole ids.

*--json*
	Print an array of their records, which *fcvm-store*(5) describes.

*--format* _TEMPLATE_
	Print a line for each: its record for *json*, or else the text with each {{._field_}}
	filled in. A field is a path in the record, such as .config.vcpu, or one of Docker's:
	.ID, .Id, .Name, .Names, .Image, .Command, .Labels, .Created, .CreatedAt, .RunningFor,
	.Status, .State, .Ports, .Networks; .State with .Status, .Running, .Pid, .ExitCode, .OOMKilled, .Error,
	.StartedAt, .FinishedAt or .Health.Status; .Config with .Image, .Hostname, .Labels,
	.User or .WorkingDir.

## fcvm inspect [-f TEMPLATE] VM...

Prints those VMs' records as an array, or with *-f*, *--format* as *ls* does.

## fcvm port VM [PORT[/PROTOCOL]]

Prints a line such as "80/tcp -> 127.0.0.1:8080" for each published port, or the host's
address and port for the guest's _PORT_.

## fcvm stats [--no-stream] [--json] [VM...]

Shows each container's CPU, memory and processes as its guest counts them: every
second, or once with *--no-stream*. *--json* prints arrays of objects with *vm_id*, *name*,
*cpu_percent*, *cpu_time_us*, *memory_bytes*, *memory_limit_bytes*, *pids* and *sampled_ms*.

## fcvm logs [OPTION...] VM

Prints a workload's output, each stream on its own. The last 16 to 32 MiB are kept.

*-f*, *--follow*
	Go on printing until the VM ends.

*-n*, *--tail* _COUNT_
	Start with the last _COUNT_ lines.

*-t*, *--timestamps*
	Put the time before each line.

*--since* _TIME_, *--until* _TIME_
	Leave out what is older, or newer, than an RFC 3339 time, seconds since the
	epoch, or a duration ago.

## fcvm stop [-s SIGNAL] [-t SECONDS] VM...

Sends the image's stop signal, or that of *-s*, *--signal*, and waits for the VM to
end. Kills it after 10 seconds, or those of *-t*, *--timeout*, *--time*; -1 waits for
ever.

## fcvm kill [-s SIGNAL] VM...

Sends SIGKILL, or the signal of *-s*, *--signal*, to workloads.

## fcvm wait VM...

Waits for VMs to end, and prints their exit statuses.

## fcvm rm [-f] VM...

Removes VMs that have ended. *-f*, *--force* ends a running one first, and accepts
a missing one.

# FORKS

## fcvm fork (VM | --pid PID) [--name CHILD | -n COUNT] [OPTION...]

Starts copies of a running VM, with its processes, memory and disk as of one instant, and prints
their ids once all of them take *exec*. The parent carries on, with its streams, volumes and
connections. If any copy fails, none is left.

A fork is a clone in all else, and takes the options of *snapshot run*: it has its own clock, entropy,
name and network, publishes only its own ports, and shares its parent's volumes, with a warning for each
that is writable. It is detached unless it has *--exec*.

The parent's pause copies the memory that it has changed, unless it is *--forkable*. Outside btrfs and
XFS the pause also copies what it has written to disk, at about 1 ms a MiB.

A parent may end in any way that goes through *fcvm*, and its forks lose nothing. If a forkable one is
killed from outside, or its guest crashes, in the moments before its pages have been saved, the forks
that needed them end with status 125.

*-n*, *--count* _COUNT_
	Start this many, up to 1,000. They share the pages that they do not write.

*--forkable*
	Make the copies forkable too.

*--exec* _STRING_
	Run one command in one copy, print only its output, and end with its status.

*--json*
	Print an object with *method* (*write-protect* or *copy*), *fallback_reason* if a forkable
	parent was copied, *pause_us*, the *parent*'s *vm_id* and *name*, and *children*: their records
	as in *ls*, with their addresses and ports.

# SNAPSHOTS

## fcvm snapshot create (VM | --name VM | --pid PID) --tag TAG [--compress]

Saves a running VM's memory, devices and disk as of one instant. The VM is paused
meanwhile and then carries on; its streams lose and repeat nothing. The snapshot
holds whatever secrets the VM's memory did. It appears whole and on disk, or not at all.

A clone's snapshot is a diff on the snapshot that it came from, and does not need that to
stay. *--compress* stores the memory in zstd chunks, which are expanded as clones need them.

## fcvm snapshot run (--snapshot TAG | --pid SERVER) [OPTION...]

Starts a clone. It has the source's processes, memory and disk, and shares with its
siblings each page that it does not write. Before its workload runs again it gets
the right time, fresh kernel entropy, its own host name, and new digits in
_/dev/fcvm-generation_, by which a process can tell that it should reseed. Commands that *exec* was
running in the source carry on with no input, and their output is discarded.

With neither *-d* nor *--exec*, it stays in the foreground with the workload's further
output. It takes *--name*, *-d*, *--rm*, *--hostname*, *--label*, *--timeout*,
*--sig-proxy*, *--vmm*, *--forkable*, *--on-restore* and the network's options as *run* does.

A clone has its source's network mode, limits, name servers and added hosts, unless options
replace them; *--no-host-access=false* lifts that limit. It publishes only its own ports. TCP
connections to the outside that it inherits fail at once, and carry on in the source.

A clone has its source's mounts, open files and working directories, but not its locks on volumes.
It shares their live directories, and warns of each that is writable. *-v* and *--map* point the
volume at a _GUEST_ elsewhere, and may make it *ro*. An imported snapshot needs that for each volume.

*--snapshot* _TAG_
	The snapshot. If it is a diff or is compressed, its clones share a memory server, which
	starts and ends by itself.

*--pid* _SERVER_
	Take the snapshot and its memory from this *snapshot serve*.

*--exec* _STRING_
	Run one command in the clone, print only its output, and end with its status.
	The string is read as that of *--cmd*.

A clone needs the VMM and accelerator that took the snapshot, in the same
_major_._minor_ release, and a CPU with the same features.

## fcvm snapshot serve TAG [--memory shared|uffd]

Serves a snapshot's memory until it is stopped, and prints its process id when it is ready.
With *shared*, the default, clones share their pages. *uffd* is for Firecracker, and gives each
its own. Clones end if their server does, so it stops only after them, unless it is signalled
twice. See *fcvm-uffd*(1).

## fcvm snapshot verify TAG...

Reads snapshots through, and prints the tags of those that are whole. A damaged snapshot is never
run once this has found it. Without this, only files that were touched are read through.

## fcvm snapshot export [-o FILE] TAG

Writes a snapshot with its parents' layers and its image as one stream, to standard output or to
*-o*, *--output* _FILE_.

## fcvm snapshot import [-i FILE] [--tag TAG]

Adds and verifies a snapshot from such a stream, on standard input or in *-i*, *--input* _FILE_,
and prints its tag. A VMM trusts what it restores, so import only from those that you trust.

## fcvm snapshots [-q] [--json] [--cache]

Lists snapshots with their parents, the space that each added, and its space with its parents': as
a table, as tags with *-q*, *--quiet*, or as records with *--json*. *--cache* lists those that
*run* took by itself.

## fcvm snapshot rm TAG...

Removes snapshots. Their clones carry on, and so do snapshots of those.

# NAMED VOLUMES

## fcvm volume create NAME...

Makes volumes, unless they exist. *run* does so too.

## fcvm volume ls [-q] [--json]

Lists them: as a table, as names with *-q*, *--quiet*, or with *--json* as an array of objects with
*name*, *created_at*, *in_use* and *mountpoint*, the directory on the host.

## fcvm volume inspect NAME...

Prints that array for these.

## fcvm volume rm [-f] NAME...

Removes volumes with all that they hold, unless a running VM has them. *-f*, *--force* accepts a
missing one.

# EXIT STATUS

*125*
	fcvm itself failed, or the guest crashed. One line names the cause. For a guest
	that crashed or did not come up, its last console lines follow.

*126*, *127*
	The command cannot be run, as when its user or directory does not exist; or it was
	not found.

*128*+_N_
	Signal _N_ killed the command.

Any other status is the command's own.

# ENVIRONMENT

*FCVM_BASE_DIR*
	Where all data is kept. The default is _$XDG_DATA_HOME/fcvm_ if that is set, or
	else _/var/lib/fcvm_ for root and _~/.local/share/fcvm_ for others.

*FCVM_VMM*
	The default for *--vmm*.

*FCVM_NO_SNAPSHOT*
	If set, and not to 0, *run* has *--no-snapshot*.

*FCVM_CACHE_SIZE*
	The room for the snapshots that *run* takes. The default is 10g. The least recently used
	goes first, but none that a VM uses.

*FCVM_NO_IO_URING*
	If set, and not to 0, snapshots and volumes are read and written with plain calls, as they are
	where io_uring is disabled.

*FCVM_FUSE_READERS*, *FCVM_NO_WRITEBACK_CACHE*, *FCVM_NO_XATTR_FASTPATH*, *FCVM_FUSE_TRACE_RATE*
	For volumes; see *fcvm-fusepipe*(1). Traces go to the standard error of a foreground VM.

*FCVM_NETWORK*
	The default for *--network* in *run*.

*FCVM_BRIDGE_SUBNET*
	Where bridged VMs' addresses come from, in place of 172.30.0.0/16.

*FCVM_FIRECRACKER_BIN*, *FCVM_QEMU_BIN*
	The VMMs' programs. By default they are found on *PATH*. A VMM runs in a jail that has the
	system's libraries, those of its own prefix, and those of *LD_LIBRARY_PATH*. One that is a
	script runs in none.

*FCVM_CGROUP*
	The cgroup of version 2 in which each VMM gets one of its own, as a whole path, or *none*. It must
	be the user's and have no process. By default it is the nearest one above the caller's that will do,
	unless a VMM would escape a limit there.

*FCVM_UNCONFINED*
	If set, and not to 0, no process gives up its files, system calls or user.

*FCVM_BOOT_TIMEOUT*
	How long a guest may take to come up. The default is 2m, and 30 seconds for
	set-up's trial of KVM.

*FCVM_LOG*
	*info* logs each step with its time to standard error. *debug* adds the guest's
	console at the end.

*FCVM_FIRECRACKER_URL*, *FCVM_FIRECRACKER_SHA256*
	A mirror of Firecracker's release archive, and its digest if that differs.

*FCVM_BUSYBOX*
	The static busybox that set-up uses.

# EXAMPLE

```
fcvm setup
fcvm run -d --name web fcvm:busybox sleep 1d
fcvm exec web httpd -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot run --snapshot warm --exec 'wget -qO- 127.0.0.1/hostname'
fcvm fork web -n 3 -p 80 --json
```

# SEE ALSO

*fcvm-run*(1), *fcvm-ctl*(1), *fcvm-cp*(1), *fcvm-fusepipe*(1), *fcvm-image*(1), *fcvm-net*(1),
*fcvm-uffd*(1), *fcvm-agent*(1), *fcvm-store*(5), *fcvm-link*(7)
