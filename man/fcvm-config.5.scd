fcvm-config(5)

# NAME

fcvm-config - the settings of fcvm

# DESCRIPTION

fcvm takes its settings from the environment, and needs none. Where an option does the same as a
variable, the option wins.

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

*FCVM_FIRECRACKER_BIN*, *FCVM_QEMU_BIN*
	The VMMs' programs. By default they are found on *PATH*. A VMM runs in a jail that has the
	system's libraries, those of its own prefix, and those of *LD_LIBRARY_PATH*. One that is a
	script runs in none.

*FCVM_BOOT_TIMEOUT*
	How long a guest may take to come up. The default is 2m, and 30 seconds for
	set-up's trial of KVM.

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
	unless a VMM would escape a limit there.

*FCVM_UNCONFINED*
	If set, and not to 0, no process gives up its files, system calls or user.

## Set-up

*FCVM_FIRECRACKER_URL*, *FCVM_FIRECRACKER_SHA256*
	A mirror of Firecracker's release archive, and its digest if that differs.

*FCVM_BUSYBOX*
	The static busybox that set-up uses.

## Registries

@include environment-registry

# EXAMPLE

```
export FCVM_BASE_DIR=/srv/fcvm FCVM_CACHE_SIZE=40g
fcvm setup
FCVM_LOG=info fcvm run fcvm:busybox true
```

# SEE ALSO

*fcvm*(1), *fcvm-doctor*(1), *fcvm-run*(1), *fcvm-store*(5), *fcvm*(7)
