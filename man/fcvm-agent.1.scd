fcvm-agent(1)

# NAME

fcvm-agent - the first process of an fcvm guest

# SYNOPSIS

*fcvm-agent* [*--help* | *--version*]

# DESCRIPTION

*fcvm-run*(1) adds this static program to each guest's initramfs as _/init_. It refuses
to run anywhere else.

It loads the modules in _/modules_, mounts the image (_/dev/vda_) with the scratch disk
(_/dev/vdb_) overlaid, and opens the link that *fcvm-link*(7) describes. It then starts
the container and further commands, freezes the container for a snapshot, and gives a
clone its clock, entropy and host name before thawing it. When the workload of a VM that is kept has ended, it writes the disk out and freezes the file system. It wakes up by itself only for
a health check or a command's time-out.

It relays the requests of volumes between _/dev/fuse_ and the link, so it must never wait for a
process that may be waiting for a volume. One helper process therefore reads and writes the commands'
pipes and terminals, whose locks such a process can hold. A VM with mounts has another, which mounts,
flushes, and drops caches. A volume gets one more when it first needs it, which expires names, repeats the host's
changes for inotify, and lists directories ahead of their use; if it is killed, that volume is lost. If the first is killed, so are the workload and all commands, with status 125.

A module gets the parameters that the kernel's command line has for it. Those in _/modules/spare_ are
loaded when the kernel asks, once a container has started that is privileged, or has NET_ADMIN, SYS_ADMIN or _/dev/net/tun_: the agent is then its *modprobe*(8).
Any other container that has under 256 MiB is given their memory instead, except on the full base.

As *fcvm-agent --list-free* _DIRECTORY_ _DEVICE_ [*sync*], it reads ranges of that disk until its input ends, and writes the parts of them that its ext4 has free. A range is a
start and an end in bytes, each of 8 bytes and little-endian. The runner starts this beside the container, to give freed blocks back to the host.

If the agent cannot go on, it says why on the console and reboots, which ends the VM.

# THE CONTAINER

It has its own mount, PID, IPC and cgroup namespaces, and shares the guest's network and
host name. Its cgroup has every controller of the kernel, and keeps 6 MiB of the guest's memory and 512 of the
kernel's tasks free for the agent. Commands of *exec --vm* have an _oom_score_adj_ of -100, so that the container's
processes die first if the guest runs out all the same. The container is made at boot,
and stands by until the host says what to run; one that is to have other capabilities, devices, shared memory or another filter is made anew then. If its workload passes
cgroup controllers on, as systemd and Docker do, later commands run in the cgroup _/fcvm-exec_. A health
check, and a command that has a time-out or comes from the library, has a cgroup _/fcvm-exec-N_ to itself.

The options of *fcvm-run*(1) change these defaults.

*Files*
	_/proc_ with its kernel controls masked or read-only; _/sys_ and _/sys/fs/cgroup_,
	read-only; _/dev_ with the usual six devices, _pts_, _mqueue_, 64 MiB of _shm_, and
	_fcvm-generation_, which changes in each clone; and
	_/etc/hostname_, _/etc/hosts_ and _/etc/resolv.conf_, mounted over the image's.

*Environment*
	*PATH*, *HOSTNAME* and *HOME*, and *TERM* with a terminal, unless they are set already.

*Capabilities*
	AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, NET_BIND_SERVICE, NET_RAW,
	SETFCAP, SETGID, SETPCAP, SETUID and SYS_CHROOT.

*Seccomp*
	Refuses new namespaces, keyrings, io_uring, vsock, bpf, perf events, userfaultfd, NUMA
	policies and a few obsolete calls. 32-bit x86 programs work, and x32 ones do not. Their
	*socketcall*(2) cannot be filtered, but nothing answers it over vsock; see *fcvm-link*(7). Since each
	command loads the filter, the kernel's BPF compiler is off, unless the container is
	one that may load modules, or is on the full base.

*Limits*
	1,048,576 open files and at least 65,536 pending signals. The cgroup allows a task for each 128 KiB
	of available memory, less 512, and at least 2,048. Its _cpu.max_ is *max*, unless it is to have less than the VM's CPUs.

A privileged container has all capabilities and devices, writable _/proc_ and _/sys_, and
no filter. If its image has _/var/lib_ and nothing in _/var/lib/containers/storage_, that is on the
scratch disk and not on the overlay, so that Podman can use overlays there. Any container has _/dev/kvm_ if the guest has.

# KERNEL SETTINGS

Linux sizes many limits for the memory that it has, whereas a container expects those of a large host.
So at boot the agent raises these, if the kernel has them and they are lower:

```
kernel.threads-max             131,072
kernel.pid_max                 4,194,304
vm.max_map_count               1,048,576
fs.file-max                    No limit
fs.epoll.max_user_watches      4,194,304
fs.inotify.max_user_watches    131,072
fs.fanotify.max_user_marks     131,072
user.max_*_namespaces          65,536
net.ipv4.tcp_max_orphans       65,536
net.ipv4.tcp_max_syn_backlog   1,024
net.ipv4.tcp_rmem, tcp_wmem    6 and 4 MiB for a socket
net.ipv4.tcp_mem, udp_mem      3/4 of the available memory
```

It sets *vm.overcommit_memory* to 1, so that a mapping may be larger than the guest. It also keeps
*vm.min_free_kbytes* at what the kernel would choose without huge pages, and clears *vm.lowmem_reserve_ratio*.
Connection tracking has room for 262,144 connections.

A *sysctl.*_NAME_*=*_VALUE_ in a kernel profile's *boot_args* overrules the agent, and so does _sysctl.d_ on the full base.

# THE FULL BASE

The agent overlays _/dev/vdc_ as the root, and becomes systemd. That starts it again as
_fcvm-agent.service_, after _multi-user.target_; if the service ends, so does the VM. Podman makes the
container from the mounted image, with its own filter and masks. The container's first process is the
agent once more, which takes the streams and becomes the workload, so *podman logs* has nothing.
Its cgroup has the controllers that systemd delegates.
Only the container is frozen for a snapshot, and clones have their source's machine id.

# OPTIONS

@include help-options

# DESCRIPTORS

Its messages go to standard error, which is the guest's console. It opens the link itself.

# ENVIRONMENT

*fcvm_link*
	*vsock* or *serial*, from the kernel's command line: what carries the link.

*fcvm_base*
	Set, in the same way, for the full base.

*fcvm_disks*
	If this is *deferred*, the agent mounts no disk until the workload is to start. One cached machine then serves any stopped VM of that image and size.

# EXIT STATUS

In a guest it never exits. Elsewhere the status is 0 after an option, and otherwise 125.

# EXAMPLE

Look at the agent from beside the container:

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm exec --vm web cat /proc/1/status
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-link*(7)
