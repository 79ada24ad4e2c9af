containerd-shim-fcvm-v2(1)

# NAME

containerd-shim-fcvm-v2 - report to containerd what containers use inside their VMs

# SYNOPSIS

*containerd-shim-fcvm-v2* _FLAG_... *start*|*delete*++
*containerd-shim-fcvm-v2* *-info*|*-v*

# DESCRIPTION

Under *fcvm-oci*(1), a process on the host stands in for each container. containerd's stock shim, *containerd-shim-runc-v2*, would report
that process's use of CPU and memory as the container's. This program starts the stock shim and puts a proxy in front of it. The proxy
answers the task service's *Stats* with the guest's figures, and passes on everything else unchanged.

Only containerd runs it. The flags are the stock shim's, and so are the answers to *-info* and *-v*.

*start*
	Runs the stock shim's *start*. If that began a new shim, it starts a proxy, so a pod has one of each. The proxy outlives a restart of
	containerd, and ends when the stock shim does.

*delete*
	If the proxy has died, kills the stock shim, removes their sockets, and has the runtime delete those of the pod's containers for which
	containerd 2 runs no *delete*. In any case it then becomes the stock shim's *delete*.

## Figures

The answer has the form of cgroup v2's on every host. It holds the CPU time, the memory in use, which is also CRI's working set, the limit on
memory and the number of tasks. The other figures are zero. On a host with cgroup v1, containerd's own Prometheus endpoint leaves these
containers out and logs an error for each.

If the container has stopped, or the runtime does not know it, the stock shim answers. If the guest cannot be asked, the call fails.
A slow guest delays no other call.

CRI's totals for a pod come from the pod's cgroup on the host, which holds the whole VM.

## Limits

A message may have 4 MiB, as in ttrpc itself. A larger one is passed on unread, for its receiver to refuse. The same limit holds for the
input of *start*. A proxy answers 64 calls of *Stats* at once, and refuses more.

Containers that share a shim must have the same runtime and the same *Root*, as those of a pod do. *ShimCgroup* moves only the stock shim.

If the stock shim itself is killed, containerd 2 deletes only the sandbox from the runtime, as it does with no proxy.

# OPTIONS

@include help-options

# DESCRIPTORS

*start* reads the runtime's options from standard input. Standard output has the stock shim's answer, and standard error any message.
The proxy keeps none of them.

# ENVIRONMENT

*PATH*
	Where the stock shim is found. That gets it with _libexec/fcvm/shim_ in front, where _runc_ runs *fcvm-oci*.

*FCVM_UNCONFINED*
	As in *fcvm-config*(5).

# FILES

_/run/containerd/s/NAME_
	The address that the stock shim chose. It becomes a symbolic link to the proxy's socket, _NAME.fcvm_, and the stock shim's socket
	becomes _NAME.runc_. The directory is made searchable by its owner, if it is not.

_fcvm-shim.sock_, _fcvm-shim.root_
	In a container's bundle, symbolic links to that address and to the runtime's root.

# EXIT STATUS

0 on success, and otherwise 125, or the stock shim's status once this has become it.

# EXAMPLE

In _/etc/containerd/config.toml_:

```
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.fcvm]
runtime_type = "io.containerd.fcvm.v2"
```

# SEE ALSO

*fcvm*(1), *fcvm-oci*(1), *containerd*(8), *containerd-config.toml*(5)
