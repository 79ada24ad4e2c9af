@include identity-options

*--restart* *no*|*on-failure*[:_COUNT_]|*unless-stopped*|*always*
	Start the VM again when it ends: never, which is the default; after a status other than 0, at most _COUNT_ times;
	or after any. *fcvm-start*(1) has the rules. It rules out *--rm*.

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

	A volume that *fcvm-volume-create*(1) has made a *disk* is a file system of its own, which one VM uses at a time. Of the options, only *ro* and
	*nocopy* apply to it, and the guest enforces the first.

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
