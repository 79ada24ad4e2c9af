fcvm-store(5)

# NAME

fcvm-store - the directory that holds fcvm's images, snapshots and VMs

# DESCRIPTION

The store is at *FCVM_BASE_DIR*; see *fcvm*(1) for the default. It is private to its
user, and must be on one file system that has hard links, holes and *flock*(2). On btrfs
and XFS, disks are copied by reflink. Elsewhere a clone copies what its source had
written, at about 1 ms a MiB.

Each JSON file is an object whose *format* is its version, now 1 for all of them. Later
releases read every earlier format, and may add members. A newer format is refused.

An image, snapshot, guest or VM is a directory. It is built in _tmp/_ under a lock and
appears by one rename, so what lies unlocked in _tmp/_ is rubbish, which later commands
remove.

# FILES

_store.json_
	The version of this layout, including the files that are not JSON.

_names.json_
	*names* maps full image names to ids.

_images/ID/_
	_image.ext4_, the read-only disk, and _image.json_, whose *oci* is the image's
	configuration. _ID_ is the SHA-256 of that configuration.

_guests/KEY/_, _guest_
	_vmlinux_, _initramfs_ and _guest.json_, with _chosen_ if the user picked the kernel.
	_KEY_ is a digest of the inputs, and _guest_ links to the one in use.

_kvm_
	The line "works", or why KVM did not when set-up tried it.

_bin/firecracker_
	The release that set-up downloaded, beside the digest of its archive.

_snapshots/TAG/_
	_state_, in the VMM's format; _memory_, the guest's memory as a sparse file;
	_scratch.ext4_, its writes; a hard link to _image.ext4_; and _snapshot.json_. That has
	*created_at*, *source*, *link_version*, the source's *config*, and in *files* the
	length of each other file. The format also fixes the VM's devices and their order:
	the two disks, entropy, the link, and the network card if *nic* is true.

_vms/NAME/_
	_vm.json_ and the log, and while the VM runs its disks and sockets. A VM is alive
	exactly while its directory is locked. If _transient_ is there, the directory is
	removed once the VM is dead.

_vms/NAME/log.N_
	Output, as frames of *fcvm-link*(7) whose type is the format's version, 1. The
	payload is the time in nanoseconds, in 8 bytes, and then the data. At 16 MiB, _N_
	goes up by one and the file before the last is removed.

# A VM'S RECORD

*vm_id*, *name*
	The id has 32 hexadecimal digits. Tables show the first 12.

*pid*
	The runner's process id, or null.

*status*
	*starting*, *running* or *exited*.

*health_status*
	*unknown* until the workload has started; then *starting*, *healthy* or *unhealthy*, as
	*--health-check* in *fcvm*(1) describes; at the end, *stopped*.

*exit_code*, *exit_reason*, *error*
	Null until the end. The reason is *exit* for the workload's own status, *oom*,
	*timeout*, or *error* for a failure of fcvm or the guest, which *error* describes.

*console*
	The guest's last console lines, after such a failure.

*created_at*, *started_at*, *finished_at*
	RFC 3339 times in UTC, or null.

*config*
	*image*, *image_id*, *command*, *user*, *workdir*, *hostname*, *tty*, *privileged*,
	*init*, *stop_signal*, *health_check*, *labels*, *rootfs_bytes*, *vcpu*, *memory_mib*, *hypervisor*,
	*hypervisor_version*, *accelerator*, *emulated*, *nic*, *snapshot_name*,
	*network_mode*, *dns*, *dns_search*, *dns_options*, *extra_hosts*, and the next two. The
	environment is not recorded, since it may hold secrets.

*config.port_mappings*
	An array of objects with *host_ip*, *host_port*, *guest_port* and *proto*. A port that is
	on localhost and the VM's own address is listed once, with 127.0.0.1.

*config.network*
	*guest_ip*, *guest_ipv6*, *mtu*; *host_ip*, the VM's own address on the host; *loopback_ip*,
	the same if the VM is rootless; *host_access*; and *allow_egress*, an array if that is
	limited. What does not apply is null.

# SEE ALSO

*fcvm*(1), *fcvm-link*(7)
