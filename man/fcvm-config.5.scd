fcvm-config(5)

# NAME

fcvm-config - the settings of fcvm

# DESCRIPTION

fcvm takes its settings from the environment, and needs none. Where an option does the same as a
variable, the option wins. Set-up alone also reads _rootfs-config.toml_.

# ENVIRONMENT

## The store

*FCVM_BASE_DIR*
	Where all data is kept. The default is _$XDG_DATA_HOME/fcvm_ if that is set, or
	else _/var/lib/fcvm_ for root and _~/.local/share/fcvm_ for others.

*FCVM_NO_SNAPSHOT*
	If set, and not to 0, *fcvm run* has *--no-snapshot*.

*FCVM_CACHE_SIZE*
	The room for the snapshots that *fcvm run* takes. The default is 10g. The least recently used
	goes first, but none that a VM uses.

*FCVM_NO_IO_URING*
	If set, and not to 0, snapshots and volumes are read and written with plain calls, as they are
	where io_uring is disabled.

## VMs

*FCVM_VMM*
	The default for *--vmm*.

*FCVM_KERNEL_PROFILE*
	The default for *--kernel-profile* in *fcvm run*.

*FCVM_FIRECRACKER_BIN*, *FCVM_QEMU_BIN*
	The VMMs' programs. By default they are found on *PATH*. A VMM runs in a jail that has the
	system's libraries, those of its own prefix, and those of *LD_LIBRARY_PATH*. One that is a
	script runs in none.

*FCVM_BOOT_TIMEOUT*
	How long a guest may take to come up. The default is 2m, and 30 seconds for
	set-up's trial of KVM.

*FCVM_FETCH_TIMEOUT*
	How long a registry may send nothing of a snapshot while a clone or a pull waits for it. The default is 1m, and the least 1s. The
	command that starts a snapshot's fetcher decides for all who use that.

*FCVM_ANSWER_TIMEOUT*
	How long a running guest may be silent while something waits for it. The default is 30s, and
	the least 1s. A VM keeps the value that it was started with. *fcvm*(7) has the deadlines that
	follow from it.

*FCVM_LOG*
	*info* logs each step with its time to standard error. *debug* adds the guest's
	console at the end.

## Networks and volumes

*FCVM_NETWORK*
	The default for *--network* in *fcvm run*.

*FCVM_BRIDGE_SUBNET*
	Where bridged VMs' addresses come from, in place of 172.30.0.0/16.

*FCVM_FUSE_READERS*, *FCVM_NO_WRITEBACK_CACHE*, *FCVM_NO_XATTR_FASTPATH*, *FCVM_FUSE_TRACE_RATE*
	For volumes; see *fcvm-fusepipe*(1). Traces go to the standard error of a foreground VM.

## Confinement

*FCVM_CGROUP*
	The cgroup of version 2 in which each VMM gets one of its own, as a whole path, or *none*. It must
	be the user's and have no process. By default it is the nearest one above the caller's that will do,
	unless a VMM would escape a limit there. Under systemd that must lie in a unit with *Delegate=yes*.
	If it is the unit's own, the unit's processes are first moved to its subgroup _main_.
	A user's own systemd does not show that it has delegated a unit, so say so there with the value *unit*.

*FCVM_UNCONFINED*
	If set, and not to 0, no process gives up its files, system calls or user.

## Set-up

*FCVM_FIRECRACKER_URL*, *FCVM_FIRECRACKER_SHA256*
	A mirror of Firecracker's release archive, and its digest if that differs.

*FCVM_RELEASE_URL*, *FCVM_KERNEL_MIRROR*
	In place of https://github.com for released kernels, and of
	https://cdn.kernel.org/pub/linux/kernel for their source.

*FCVM_BUSYBOX*
	The static busybox that set-up uses.

## Registries

@include environment-registry

# ROOTFS-CONFIG.TOML

It is the file of *--config*, or else _$XDG_CONFIG_HOME/fcvm/rootfs-config.toml_ or
_/etc/fcvm/rootfs-config.toml_, of up to 1 MiB. Reading it takes Python 3.11. A profile, *base*, *packages* or
*services* that it lacks comes from fcvm's own file, which *fcvm setup --generate-config* copies. A relative
path starts at the file, or failing that among fcvm's own files.

An unknown key is refused. These of the Rust fcvm's are taken with a warning, and have no effect:
*paths*, *kernel*, *pasta*, *firecracker*, *cloud_hypervisor*, *fstab*, *cleanup* and *base.*_ARCH_; and in a
profile *firecracker_repo*, *firecracker_branch*, *fuse_readers* and *rootfs_type*.

## [kernel_profiles.NAME.ARCH]

_ARCH_ is *amd64* or *arm64*. The kernel is that of the first of the next three keys that is there, or
else the distribution's. Only that one has modules.

*kernel_local_path*
	A file.

*kernel_url*, *kernel_sha256*, *kernel_archive_path*
	A download and its digest, and if it is a tar, the kernel's path inside.

*kernel_version*
	A kernel that is built from source. That is *kernel_source*, a tar's path or URL; or else Debian's
	_linux-source-VERSION_; or else kernel.org's.

*kernel_config*, *base_config_url*
	One or a list of files of settings. They go on top of the downloaded ones, or with none of those, on top of
	_allnoconfig_. Set-up warns of each that did not take.

*patches_dir*
	Its _\*.patch_ are applied in the order of their names.

*build_inputs*, *kernel_sha*
	Globs. _SHA_ is the first 12 digits of the SHA-256 of the files that they match, glob by glob and sorted,
	without _\*.disabled_. The default is the settings and the patches. *kernel_sha* fixes it instead.

*kernel_repo*
	_OWNER/REPOSITORY_ on GitHub, whose release _kernel-NAME-VERSION-MACHINE-SHA_ may have the kernel
	as _vmlinux-NAME-VERSION-MACHINE-SHA.bin_. _MACHINE_ is as in *uname -m*. Only HTTPS vouches for
	it, or for downloaded source, unless *kernel_sha256* is the released file's digest.

*modules*
	A list of modules to load at boot.

*boot_args*
	For the kernel's command line.

*firecracker_bin*, *firecracker_args*
	Another Firecracker, and words to add to its command line. QEMU ignores them.

*description*
	A line that set-up prints.

*host_kernel*
	A table for *--install-host-kernel*, with *kernel_version* and *boot_args*, which default to the
	profile's, and *kernel_source*, *kernel_config*, *patches_dir* and *build_inputs*.

## The full base

*[base]*
	The *codename* of a Debian or Ubuntu release, or its *version*; and a *mirror*.

*[packages]*
	Lists of packages, under any names. systemd, D-Bus, Podman, crun and busybox are always there.

*[services]*
	The units to *enable*, and those to *disable*, which are masked. Podman's own start off.

*[files."PATH"]*
	A file's *content*, and its *mode*, by default "0644". It belongs to root.

# EXAMPLE

```
export FCVM_BASE_DIR=/srv/fcvm FCVM_CACHE_SIZE=40g
fcvm setup
FCVM_LOG=info fcvm run fcvm:busybox true
```

# SEE ALSO

*fcvm*(1), *fcvm-doctor*(1), *fcvm-run*(1), *fcvm-setup*(1), *fcvm-store*(5), *fcvm*(7)
