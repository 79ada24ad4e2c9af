@include identity-options

*--restart* *no*|*on-failure*[:_COUNT_]|*unless-stopped*|*always*
	Start the VM again when it ends: never, which is the default; after a status other than 0, at most _COUNT_ times;
	or after any. *fcvm-start*(1) has the rules. It rules out *--rm*.

*--label-file* _FILE_
	Read labels from a file of up to 1 MiB, as *--env-file* reads variables. A bare key has an empty value, and *-l* overrides the file.

*--annotation* _KEY_=_VALUE_
	Add this to the *annotations* of the VM's record. Nothing acts on them.

*--log-driver* *json-file*|*local*|*none*
	The first two both mean fcvm's own log. With *none* there is no log, and so no *--startup-snapshot*.

@include machine-options

*--rootfs-size* _SIZE_
	Room for the container's writes, from 16m to 8t. The default is 16g. Only what
	is written takes space. A journal takes 4 to 16 MiB of it.

*--setup*
	Run *fcvm setup* first, if it has not been completed for this profile and base.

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

*--read-only*
	Make the root read-only, with _/etc/hosts_, _/etc/hostname_ and _/etc/resolv.conf_. Mounts and _/dev/shm_ stay writable.

*--shm-size* _SIZE_
	Room in _/dev/shm_. The default is 64m. What is used comes from the VM's memory.

*--ipc* *private*|*shareable*|*none*
	The container always has its own IPC namespace, which no other can join. With *none* it has no _/dev/shm_.

*--cgroupns* *private*, *--userns* *host*
	These say what is true in any case: it has a cgroup namespace, and no user namespace. Other values are refused.

*--domainname* _NAME_
	Set the kernel's domain name, and add the host's full name to _/etc/hosts_.

*--sysctl* _NAME_=_VALUE_
	Change a setting of the guest's kernel, named as for *sysctl*(8). As the kernel is the VM's own, it may be any but *kernel.hostname*.

*--systemd* *true*|*false*|*always*
	Prepare the container for systemd, as Podman does. With *true*, the default, that is done if the command is *systemd*, _/sbin/init_,
	_/usr/sbin/init_ or _/usr/local/sbin/init_. The container can then write to its cgroup, has the variable *container*, and has a tmpfs
	on _/run_, _/run/lock_, _/tmp_ and _/var/log/journal_, unless another mount covers the place. Its stop signal is RTMIN+3, unless the image has one.
	It needs no privileges. Its messages are in its journal. It does not go with *--init* or the full base.

## Rights

These hold for the workload, for *fcvm-exec*(1) and for health checks. On the full base, Podman makes the container. That rules out all of them but *--group-add*, and
also *--read-only*, *--shm-size*, *--ipc none*, *--ulimit* and *--oom-score-adj*.

*--cap-add* _CAPABILITY_, *--cap-drop* _CAPABILITY_
	Change the set of *fcvm-agent*(1) by a name such as *NET_ADMIN*, or by *ALL*. An addition goes before a drop, unless it is of *ALL*. As in Docker, the
	seccomp filter then allows the calls that go with the capability, though not to 32-bit programs. With *MKNOD* the container can make any node, but
	opens only the devices that it was given. *--privileged* overrides both.

*--security-opt* _OPTION_
	*no-new-privileges*[=*true*|*false*] keeps set-uid programs and file capabilities from granting anything. *seccomp=unconfined* lifts the filter, and *seccomp=builtin* is
	the default. *label=disable* and *apparmor=unconfined* are true in any case.

	*seccomp=*_FILE_ replaces the filter with a profile in Docker's JSON, which the VM's record keeps. It may have 256 KiB and 2,048 rules, and needs _libseccomp.so.2_ on the host.
	Any *minKernel* counts as met, *flags* have no effect, and *SCMP_ACT_NOTIFY* is refused, as is a key that is unknown or in another case. The value of an argument is below 2^53, or all ones.

*--device* */dev/fuse*|*/dev/net/tun*
	Give the container this device of the guest's kernel, under the same name. A VM has none of the host's.

*--group-add* _GROUP_
	Put its processes in this group too: a number, or a name in the container's _/etc/group_.

## Limits

These are limits inside the VM, whose own size comes from *--cpus* and *-m*.

*--ulimit* _NAME_=_SOFT_[:_HARD_]
	Set a limit of *setrlimit*(2) in its own unit, or lift it with -1. The names are *as*, *core*, *cpu*, *data*, *fsize*, *locks*, *memlock*, *msgqueue*, *nice*, *nofile*,
	*nproc*, *rss*, *rtprio*, *rttime*, *sigpending* and *stack*.

*--pids-limit* _COUNT_
	How many processes and threads the container may have, with those of *exec*, *cp* and health checks. 0 and -1 leave the limit of *fcvm-agent*(1).

*--cpu-quota* _MICROSECONDS_, *--cpu-period* _MICROSECONDS_
	The container has so much CPU time, from 1,000, in each period, which is from 1,000 to 1,000,000 and by default 100,000. The VM gets enough CPUs for that. Neither goes with *--cpus*.

*--cpuset-cpus* _LIST_, *--cpuset-mems* *0*
	Run only on these CPUs of the VM, such as 0-2,5. The VM gets enough of them, and has one node of memory. Neither chooses anything on the host.

*-c*, *--cpu-shares* _NUMBER_
	The container's weight against the rest of the guest, up to 262,144. It is no weight against other VMs.

*--memory-reservation* _SIZE_
	The guest's kernel reclaims this much of the container's memory last. It reserves nothing on the host.

*--memory-swap* _SIZE_
	Memory and swap together. A VM has no swap, so it must equal the memory.

*--oom-score-adj* _NUMBER_
	How readily the guest's kernel kills the container's processes for memory, from -1000 to 1000.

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

*--health-start-interval* _DURATION_
	The time between checks in the start period, until one passes. It is at least 50 ms, and takes the place of the pauses that grow.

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
	image's files and owner, once. A start that fails and leaves no VM removes one that it has made, unless another has used it meanwhile. _GUEST_ alone is an anonymous volume: a directory of the VM's own
	disk, which starts in the same way and can hold overlays. Without root, the user's files appear as root's, and the owners that the guest sets are kept aside.

	A volume that *fcvm-volume-create*(1) has made a *disk* is a file system of its own, which one VM uses at a time. Of the options, only *ro* and
	*nocopy* apply to it, and the guest enforces the first.

	*ro* is enforced on the host. *delegated* caches writes, for a volume that nobody else
	writes to. *nocopy* leaves an empty named volume empty. *suid* and *dev* let the guest make
	real set-uid files and device nodes on the host. *noacl* turns access control lists off, which saves a request for each file that is used by another than its owner.
	*rw*, *cached*, *consistent*, *z* and *Z*
	are the default. *fcvm-fusepipe*(1) has the limits.

*--mount* _KEY_=_VALUE_,...
	The same in Docker's other spelling. The *type* is *volume* (the default), *bind* or *tmpfs*. The other keys are *source* or *src*; *target*, *destination* or *dst*;
	*readonly* or *ro*; *consistency*; *volume-nocopy*; *tmpfs-size* and *tmpfs-mode*. *volume-driver=local*, *bind-recursive=enabled* and a private *bind-propagation* are the defaults,
	and others are refused. A field that has a comma stands between double quotes.

*--tmpfs* _GUEST_[:_OPTION_,...]
	Mount an empty file system in the VM's memory, which clones inherit and a stop discards. The options are those of *mount*(8), such as *ro*, *exec*, *suid* and *noatime*, and
	*size=*, *mode=*, *uid=*, *gid=*, *nr_inodes=* and *nr_blocks=*. By default it is *noexec*, *nosuid* and *nodev*, may take half of the memory, and has the mode of the
	image's directory, or else 1777.

*--volumes-from* _VM_[:*ro*|:*rw*]
	Mount the directories, files and named volumes that this VM has, at the same places. The new VM's own mounts go first, and then a later VM's. A tmpfs is left out. Any other mount
	is refused by name, such as an anonymous volume, which is inside the other's disk.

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
