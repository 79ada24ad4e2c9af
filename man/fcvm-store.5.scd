fcvm-store(5)

# NAME

fcvm-store - the directory that holds fcvm's images, snapshots, volumes, networks and VMs

# DESCRIPTION

The store is at *FCVM_BASE_DIR*; see *fcvm-config*(5) for the default. It is private to its
user, and must be on one file system that has hard links, holes and *flock*(2). Layers are files as long as their disk, so it must also take sparse files of that length. In root's store, the files that a VMM opens belong to the group
1879048192. Their directories keep them private. On a tmpfs, reading a hole takes room, so VMs die
when it is full.

Each JSON file is an object whose *format* is its version, now 1 for most. A disk's _volume.json_ has 2. _snapshot.json_ has 5, and
3 and 4 are read too. Later
releases read every earlier format, and may add members. A newer format is refused.

An image, snapshot, volume, network, guest or VM is a directory. It is built in _tmp/_ under a lock and
appears by one rename, so what lies unlocked in _tmp/_ is rubbish, which later commands
remove.

# FILES

_store.json_
	The version of this layout, including the files that are not JSON.

_names.json_
	*names* maps full image names to ids. For a name under *localhost/*, *sources* has the
	_ENGINE_:_ID_ that it was copied from, or "" if the user gave the name.

_images/ID/_
	_image.ext4_, the read-only disk, and _image.json_, whose *oci* is the image's
	configuration. _ID_ is the SHA-256 of that configuration. A pull builds on the disk only if *diff_ids_checked* says
	that each layer had the digest which the configuration lists. *ancestors* has the ids of the images that it was committed on.

	_origins.json_ has in *origins* the last eight forms in which it was pulled or pushed: the texts of *manifest* and *config*, up to
	1 MiB together, the last four *repositories*, and in *unchecked* the layers that were never read. Without it, a push sends more.

_transfers/_
	What an interrupted transfer resumes from: _pull-DIGEST_ is the start of a layer, and _push-KEY_ has the URL of an
	upload. A file is locked while it is in use.

_guests/KEY/_, _guest_
	_vmlinux_, _initramfs_, _initramfs.nfs_ and _guest.json_, with _chosen_ if the user picked the kernel.
	_KEY_ is a digest of the inputs, and _guest_ links to the default one. The record has a profile's
	*boot_args*, and in *vmms* the *program* and *arguments* for each VMM.

_profiles/NAME_, _kernels/_
	A link to each profile's guest; and the kernels that were downloaded or built, which may be removed.

_bases/KEY/base.ext4_, _base_
	The full base, and a link to its directory. _KEY_ is a digest of its settings.

_build.log_
	The output of the last build that failed.

_kvm_
	The line "works", or why KVM did not when set-up tried it.

_firecracker.failure_
	Why the Firecracker that set-up tried did not work, though KVM did. New VMs then run on QEMU.

_bin/firecracker_, _bin/firecracker-MAJOR.MINOR_
	The release that set-up downloaded last, beside the digest of its archive; and each one that it has
	downloaded, until set-up finds no snapshot or running VM of that release.

_snapshots/TAG/_
	_state_, in the VMM's format; the layers of the guest's memory; the disk _scratch.ext4_, with its
	writes and their layers; a hard link to _image.ext4_; and _snapshot.json_. The format also fixes the VM's
	devices and their order: the two disks, entropy, the link, the network card if *nic* is
	true, the balloon if *balloon* is, and the *disks*. _disk.N_ is number _N_ of those,
	_volume.N_ the state of the server for mount _N_, and _copy.N_ the files of the named volume that
	is first mounted there. _definition.json_ is the source's, if *has_definition* is true. The full base is _disk.0_. A bare machine has neither
	the link nor the two disks, whose files are empty. _flattened_ and _working-set.\*_ are made later,
	and again if they are missing. _working-set.reads_ is what a clone was seen to read, as lines of a file's name, a first byte and an end.

_snapshots/TAG/pulled.json_, _pulls.lock_
	The digits of the *manifest* that a snapshot was pulled from, and in *references* when each name last led to it. The names include the digests of the manifest and of its index, in the repository of the pull. A pull locks one byte of the second for its reference, and one for its tag.

_snapshots/TAG/transfer/_
	While the snapshot is partial: the index of each file, as in *fcvm-artifact*(5), and _transfer.json_, with their *blobs*, their *bytes*, the *working_set* and *has_ranges*. The fetcher locks the directory.

	A file that has not all arrived has the sticky bit, and its holes are not yet zeros. A reader sends a line like those of _working-set.reads_ to _fetcher.sock_, with a socket for the answer. An end of 0
	means the whole file, and no name all files. The answer is an errno in one byte, and any message. A copy of the store must keep the bit, as *cp -a* does.

_chunked/SUM_
	For a file that has been pushed or pulled: the *leading* windows of its blob, and the *places* that have that. It is removed after 90 days without use.

_cache/KEY/_, _cache.lock_
	The same, for the snapshots that *run* takes. _KEY_ is a SHA-256 of what shaped one. VMs
	that use it share a lock on its directory, whose time is that of the last use. A startup
	entry has _log.0_ too.

_servers/ID/_
	While *fcvm-uffd*(1) keeps it locked: its sockets, hard links to its snapshot's files, and
	_server.json_, with *pid*, *tag*, *memory* and *serves_jailed_vmms*. A runner joins one that lacks the
	last only if it is told to. With a pool, *pid* is that of *fcvm-pool*(1), which listens on _pool.sock_.
	A pool for pods has only that socket, and its _ID_ says the size, as in _pods-1120m-1cpu_.

_volumes/NAME/_
	_volume.json_, with *created_at*, *labels* and *driver*, which if missing is *local*. Such a volume has _data/_, which VMs see; its _owners/_; and _seeded_ once it has
	taken an image's files. Those are in _seed/_ while they are being moved in. VMs that use it share a lock on the directory, whose time is that of the last use.
	One that a start has made has the empty file _tentative_, until that start succeeds or anything else asks for the volume.
	One of the driver *disk* has *size_bytes*, and from its first use the disk _layers/volume.ext4_. VMs see the directory _data_ of that file system. Beside it
	is _seeding_ while it takes an image's files, and then _seeded_.

_networks/NAME/_
	_network.json_, with *id*, *created_at*, *subnet*, *internal* and *labels*; and the sockets _hub.sock_, on which all running members accept, and _door.sock_, on which one may. Whoever joins or removes it locks the directory.
	_addresses/ADDRESS_ is a hard link to a VM's _member_, and the address is taken while the file has both links. The empty files _names/NAME/ADDRESS_, with the name in lower case, say
	where to look for a name. They may outlast their VMs.

_events/N_
	The journal of *fcvm-events*(1): an event on each line, as JSON with *Type*, *Action*, *Actor* and the time in *at*. Any other line is ignored. Writers lock the directory and append to the
	highest _N_. At 1 MiB, or if that file has another link, _N_ goes up by one and the file before the last is removed.

_tmp/ID/_, as a fork point
	The files of a snapshot, until its forks have started. Its record has no sums, and has *fork*,
	with the *method*, *fallback_reason* and *parent* of *fcvm fork --json*. After *write-protect*,
	_server.sock_ leads to the pages that lie on its layers. It may have 20 layers of memory, of which up to 6 are links to
	the packs _changes.N_ in its parent's directory. Those hold what a running VM has changed, and go when its VMM ends.

_owners/_
	The records of files on volumes that take no extended attributes, as symbolic links. Each is
	named by the inode's number and its birth in nanoseconds, or failing that its device, in
	hexadecimal.

_vms/NAME/_
	_vm.json_, the log, _image.ext4_ and further disks, and in _layers/_ the disks that it writes to. While the VM runs it also has its memory's layers, its sockets,
	a _reserve_ of room for its last record, and a link by which the VMM opens each disk in _layers/_. Its runner keeps the
	directory locked, and so does a command that starts it, removes it or works on its files. If _transient_ is there, the directory is
	removed once the VM is dead. _cgroup_ links to its VMM's cgroup, if that has one, and _saving/_ is
	where the VMM finds a snapshot's memory file. _console_ has the end of the last run's console. _vm.synced.json_ is a
	record that has reached the disk, and is read if a power cut has left _vm.json_ empty.

_vms/NAME/network.log_, _vms/NAME/network.sock_
	These are of a VM with a list of destinations or a secret. The first is a ring of 4,096 slots of 512 bytes. Each has a line with an event's number, its time in nanoseconds and its text, and then NULs. The second takes new lists while the VM runs.

_vms/NAME/definition.json_
	What a start needs besides the record. *oci* is the image's configuration with the VM's own command, variables, user and directory, and
	*proxies* the proxy variables that it was given. *host* has the *vmm*, *accelerator*, *kernel*, *initrd* and *append* that were asked for, and is
	ignored in an imported snapshot.

_vms/NAME/member_
	The VM's names in its network, one on each line. They count while its runner holds a lock of *fcntl*(2) on the file.

_vms/NAME/suspended/_
	A snapshot with no disks. It is written as _suspended.new_, and becomes _resumed_ before the guest runs again, so it is never used
	with a disk that has changed.

_vms/NAME/watcher_, _stopped_
	A FIFO that the watcher of a restart policy holds open, and ends at a byte on; and the mark of a VM with *unless-stopped* that its user has stopped.

_vms/NAME/copy.N/_
	A clone's own volume, made from its snapshot's _copy.N_: _data/_, _owners/_, and in
	_numbers_ pairs of an inode's number and the one that the guest sees.

_vms/NAME/log.N_
	Output, as frames of *fcvm-link*(7) whose type is the format's version, 1. The
	payload is the time in nanoseconds, in 8 bytes, and then the data. At 16 MiB, _N_
	goes up by one and the file before the last is removed. A header of zeros stands where
	output could not be written.

# A SNAPSHOT'S RECORD

*created_at*, *source*, *link_version*, *config*
	When it was taken, and the name, agent and configuration of the VM.

*pause_us*
	How long the VM was paused for it. Older snapshots lack this.

*layers*, *compressed*
	The names of up to 8 layers, the lowest first, and whether the highest is compressed. The
	lowest may be _memory_, a sparse file with each page at its own offset. The others are packs,
	called _pages.N_ by their height.

*disk_layers*, *inherited*
	The names of the layers above the lowest of each disk; and of the files that an earlier snapshot had too when it was taken.

*mount_files*, *imported*
	The names of its _disk.N_, _volume.N_ and _copy.N_, and whether it came from a stream or a registry. In the second case *pulled_from* is the reference.

*parent*, *parent_created_at*
	The snapshot that it is a diff on, or null.

*files*, *checksums*, *times*
	Each maps the names of its files to their lengths, sums and times of modification. The
	sum is XXH3-128 of the length and then of each page that is not
	zeros, after its offset; both are 8 bytes. It is also the file's name by content: an import links to a file
	of another snapshot that has the same sum, or to its image's disk, once their bytes have compared equal.

Listings add *tag*, *size_bytes*, *total_bytes* with its parents' layers, *parent_removed*, or *parent_elsewhere* if it was imported or pulled, *partial*, and an
*error* or null.

# DISKS

A disk that a guest can write to is a stack of layers. The lowest has the disk's name, and is a plain image. Each of the others adds a dot and a number, which rises
with its height, as in _scratch.ext4.1_. It has each page of 4 KiB at its own offset, and after the disk's end a map, padded to whole pages. That has a bit for each page, from
the lowest bit of its first byte on, which is set if the layer covers the page. A covered hole is zeros.

Only the highest layer is written to, and only while it has no other link. A highest layer of no length is ignored. _NAME.new_ is one that is being made, and whoever locks
_lock_ keeps the layers from being merged. A VM that uses a directory of disks holds an exclusive lock on it. *fcvm-disk*(1) writes a disk out as one image.

# PACKS AND STREAMS

Numbers are little-endian. A pack's first page has "fcvmpack", the format, 1 (4 bytes), whether it
is compressed (4), the pages of the whole memory (8) and the number of chunks (8). The chunks
follow end to end, and then an entry for each, of four numbers of 4 bytes: its window of 32 pages; a
bit for each of those that the layer covers; a bit for each that the chunk stores, the other covered
ones being zeros; and its length. A compressed chunk is one zstd frame with a checksum.

An exported snapshot is "fcvmsnap" and then pieces, each a position (8 bytes), a length (8, up to
16 MiB) and data. The first has the format, 1, as its position, and the record with its *tag*. Then
come _state_, the layers, _scratch.ext4_, _image.ext4_, the *mount_files*, the *disk_layers* and any _definition.json_: each as pieces at
rising offsets, and one that is empty.

# VOLUMES

A file's record is the attribute *user.fcvm.stat*, or a link in _owners/_. It is six numbers as C
writes them: the format, 1; the user and group, or -1 for the host's; the mode with its kind; the
device; and the host's permissions, without which that mode is ignored. A guest's attribute that is
outside *user.*, or inside *user.fcvm.*, has *user.fcvm.guest.* before its name.

A server's state is frames of *fcvm-link*(7), whose channel is a node's or a handle's id. Numbers in
parentheses are types and tags.

*SESSION* (1)
	The _format_ (1), which is 2, or 1 without the types and tags after 6 and 16; the client's _INIT_ request (2); and whether it _caches writes_ (3)
	and leaves _dropping privileges_ to the server (4).

*STAMP* (9), in a startup entry
	The _path_ (6), _inode number_ (19) and _time of change_ (22) of a file that must not have changed.

*NODE* (2), each after its parent
	_parent_ (5) and _name_ (6) unless it has lost them, _generation_ (7), _lookups_ (8), _kind_ (9), and whether
	it is _on the way to a mount_ (17).

*ORPHAN* (3), *CONTENTS* (4)
	For an open file with no name: its _mode_ (9), _size_ (10), _user_ (15) and _group_ (16); and
	then each _offset_ (11) with its _bytes_ (12).

*HANDLE* (5)
	The _node_ (13), and the _flags_ (14) that it is open with. For a file, the _client's flags_ (18) and, if it can
	read, its _inode number_ (19), _birth_ (20), _size_ (26), _time_ (27) and a _sum_ (21). That is XXH3-64 of up to
	512 KiB from each end.

*LISTED* (7)
	For a directory that is being read, each _name_ (6) and the _position_ (11) after it.

*LOCK* (8), *END* (6)
	Whether a lock of the handle's is _exclusive_ (23). One of *fcntl*(2) has its _owner_ (24), _process id_ (25),
	_start_ (11) and _length_ (10). The file is described as for HANDLE.

A copy of a volume is frames too. *FILE* (1) has a _name_ (2), or for the root the _format_ (1), which is 1. Then come
its _mode_ (3), _user_ (4), _group_ (5), _device_ (6), _inode number_ (7) and _links_ (8); its times of _access_ (9, 10)
and _modification_ (11, 12) in seconds and nanoseconds; and each _attribute_ (15) as a name, a zero byte and a value.
_Bytes_ (13) are a link's target, or contents of up to 16 KiB. Larger ones have a _size_ (14), and follow the frame,
padded to multiples of 4,096 bytes before and after. A further name of a file has neither. A directory's entries
follow it, and then *END* (2).

# A VM'S RECORD

*vm_id*, *name*
	The id has 32 hexadecimal digits. Tables show the first 12. Where the name differs from the directory's, the directory's counts.

*pid*
	The runner's process id, or null.

*status*
	*created*, *starting*, *running*, *paused*, *suspended*, *restarting* or *exited*, as in *fcvm*(7); or *pooled*, for a member of a pool that is ready. Until it is claimed, a member also has *is_unclaimed*.

*start_count*, *restart_count*, *should_start_on_boot*
	How often it has been started; how often by its policy since the user last did; and whether that policy asks for a start after a reboot.

*health_status*
	*unknown* until the workload has started; then *starting*, *healthy* or *unhealthy*, as
	*fcvm-run*(1) describes; at the end, *stopped*.

*health_exit_code*
	The status of the command that made it unhealthy, or null. A time-out gives 137.

*exit_code*, *exit_reason*, *error*
	Null until the end. The reason is *exit* for the workload's own status, *oom*,
	*timeout*, or *error* for a failure of fcvm or the guest, which *error* describes.

*warning*
	If it is there, why a volume was lost.

*console*
	The guest's last console lines, after such a failure.

*created_at*, *started_at*, *finished_at*
	RFC 3339 times in UTC, or null.

*config*
	*image*, *image_id*, *command*, *user*, *workdir*, *hostname*, *tty*, *privileged*,
	*interactive*, *auto_remove*, *restart*, *forkable*, *init*, *stop_signal*, *stop_timeout*, *health_check*, *health_command*, *health_cmd*, *no_healthcheck*,
	*health_interval_ms*, *health_timeout_ms*, *health_start_period_ms*, *health_retries*, *timeout_ms*, *labels*, *rootfs_bytes*, *vcpu*, *memory_mib*, *hypervisor*,
	*hypervisor_version*, *accelerator*, *emulated*, *cpu*, *nic*, *hugepages*, *balloon*,
	*nfs*, *kernel_profile*, *snapshot_name*, *on_restore*,
	*network_mode*, *network_aliases*, *ip*, *dns*, *dns_search*, *dns_options*, *extra_hosts*, and those below. The
	environment is not recorded, since it may hold secrets.

*config.annotations*, *config.log_driver*, *config.nano_cpus*, *config.cpu_quota*, *config.cpu_period*, *config.cpu_shares*, *config.cpuset_cpus*, *config.cpuset_mems*,
*config.memory_reservation*, *config.memory_swap*, *config.pids_limit*, *config.volumes_from*, *config.cap_add*, *config.cap_drop*, *config.security_opt*, *config.devices*,
*config.read_only*, *config.shm_bytes*, *config.ipc*, *config.domainname*, *config.sysctls*, *config.ulimits*, *config.group_add*, *config.oom_score_adj*, *config.systemd*,
*config.health_start_interval_ms*
	The options of *fcvm-run*(1) with the like names. A seccomp profile stands there with its text.

*config.given_variables*
	The names of up to 256 variables that callers have given the VM or its sources. It is missing if a VM of fcvm 0.2 is among those.

*config.base*, *config.vmm_from_profile*
	*small*, *full* or null; and whether a clone needs the kernel profile, for its VMM.

*config.bare*, *config.boot_protocol*
	For *fcvm-boot*(1), whose *image* is the kernel's file and whose *command* is its arguments.

*config.from_pool*
	Whether this run began as a member of a pool.

*config.started_from*
	*boot*; the cache's *prestart* or *startup*; a user's *snapshot*; a *fork*; or its own *suspended* state.

*config.forked_from*, *config.fork_method*
	The parent's *vm_id* and *name*, or null; and *write-protect* if the VM is forkable, or *copy*.

*config.memory_source*, *config.memory_server_pid*
	*own*; a *file* that it maps; or a server's *shared* or *uffd*, and then that server.

*config.disk_source*
	*layers* if its disks are served, or *file* if each is a plain file.

*config.mounts*
	An array of objects with *type* (*bind*, *volume*, *anonymous*, *tmpfs*, *disk*, *disk-dir* or *nfs*),
	*source*, *target*, *read_only*, *delegated*, *suid*, *dev*, *nocopy*, *acl*, *file*, a tmpfs's *options*, NFS's *port*, a volume's *driver*, and *copy*, which is true if the VM has its own copy of a
	named volume. A local one is then at *mountpoint*, and is the directory with that *copy_number*.

*config.disks*
	The *bytes* and *read_only* of each further disk.

*config.port_mappings*
	An array of objects with *host_ip*, *host_port*, *guest_port* and *proto*. A port that is
	on localhost and the VM's own address is listed once, with 127.0.0.1.

*config.network*
	*guest_ip*, *guest_ipv6*, *mtu*; *host_ip*, the VM's own address on the host; *loopback_ip*,
	the same if the VM is rootless; *host_access*, *host_ports* and *no_host_access*, for those options;
	the *name*, *id* and *subnet* of its named network, and its *address* there; *exposed*, the ports of the image and of *--expose*;
	*published*, the ports as they were asked for; *servers*, each _ADDRESS_:_PORT_/_PROTOCOL_ of a proxy, NFS server or name server that was named;
	*secrets*, each as *--secret* gave it, and *authority*, with the *seed* of that one's key and its *certificate*; and
	*allow_egress*, an array if that is limited. What does not apply is null. In a record without
	*no_host_access*, a false *host_access* stands for that option, and a true one for the default.

# SEE ALSO

*fcvm*(1), *fcvm-config*(5), *fcvm*(7), *fcvm-link*(7)
