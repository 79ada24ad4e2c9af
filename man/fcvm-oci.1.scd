fcvm-oci(1)

# NAME

fcvm-oci - run the containers of Docker, Podman and Kubernetes in VMs

# SYNOPSIS

*fcvm-oci* [_OPTION_...] _VERB_ [_ARGUMENT_...]

# DESCRIPTION

This is an OCI runtime with the command line of *runc*(8), for an engine to call. _docs/engines.md_ says how to register it with each, and what
differs from runc.

The first container in a network namespace starts a VM there, from a cached snapshot of _fcvm:busybox_, and the VM ends with it. Containers that join
that namespace run in the same VM. Each has its process, mounts and security settings as _config.json_ gives them, inside the guest.
Its root and bind mounts stay on the host, and *fcvm-fusepipe*(1) serves them. What a VM cannot give is refused by name.

On the host, a *stand-in* takes the place of each container's first process and of each *exec*. It passes signals on, and exits with the status of the guest's process.
If it is killed, so is that process.

An _ID_ has up to 255 letters, digits and *\_+-.* in it. _config.json_ has at most 8 MiB and 511 mounts. Options are long, and come before the operands.

# VERBS

*create* [*--bundle* _DIR_] [*--pid-file* _FILE_] [*--console-socket* _PATH_] _ID_
	Makes the container, whose process waits for *start*. It keeps this command's standard streams or, with a terminal, sends the master of one to the socket.
	The hooks _prestart_ and _createRuntime_ run before its mounts are made. *--no-pivot* and *--no-new-keyring* change nothing, and *--preserve-fds* must be 0.

*start* _ID_
	Gives a new VM the addresses and routes that its namespace has by now, and runs the hooks _startContainer_, the command and the hooks _poststart_.
	A container that has a snapshot's workload thaws that in place of the command, and runs its *--on-restore*. It is killed if that fails or takes two minutes.

*state* _ID_
	Prints the state as JSON. Its process id is the stand-in's.

*kill* [*--all*] _ID_ [_SIGNAL_]
	Signals the first process, or all. The default is TERM.

*delete* [*--force*] _ID_
	Removes a container that is created or stopped, or with *--force* any other, with its cgroup and any VM of its own. Then runs the hooks _poststop_.

*exec* [*--process* _FILE_] [*--detach*] [*--pid-file* _FILE_] [*--console-socket* _PATH_] _ID_ [_COMMAND_...]
	Runs the process that the file describes. Without one, it runs _COMMAND_ with the settings of the container's own, as changed by *--tty*, *--env* _NAME_=_VALUE_,
	*--cwd* _DIR_ and *--user* _UID_[:_GID_].

*pause* _ID_, *resume* _ID_
	Freezes the container's processes, and thaws them. The VM's other containers run on.

*update* [*--resources* _FILE_] _ID_
	Sets the limits in the file or on standard input. They cannot exceed what the VM was sized for.

*ps* [*--format* *table*|*json*] _ID_
	Lists the processes in the guest. As JSON, it gives only the stand-in's id, since an engine looks that up on the host.

*events* *--stats* _ID_
	Prints the container's CPU time, memory and tasks once, by the guest's word.

*list* [*--quiet*] [*--format* *table*|*json*]
	Lists the containers.

*features*
	Prints which parts of the specification it has.

*check*
	Fails, and says why, if no container can start here. Otherwise it prints the path of its store.

*pool* [*--memory* _SIZE_] [*--cpus* _CPUS_] _COUNT_
	Keeps _COUNT_ VMs ready, up to 1,024, for pods with those limits or annotations, and by default for pods with none. It prints its process id once they are ready, and ends them at a signal.
	*create* takes one of them if the size and the *FCVM_* variables but *FCVM_LOG* agree, and otherwise starts a VM of its own, as it does for *fcvm.snapshot*. There is one pool for each size, and _CPUS_ is a whole number that is cut to the host's.
	Run it as root, or for rootless Podman under *podman unshare*.

# OPTIONS

These come before the verb.

*--root* _DIR_
	Where the containers are kept. The default is _/run/fcvm-oci_, or for an ordinary user _$XDG_RUNTIME_DIR/fcvm-oci_.

*--systemd-cgroup*
	Have *systemd-run*(1) make a container's cgroup as a scope. Its _cgroupsPath_ is then _SLICE_:_PREFIX_:_NAME_. Where systemd runs, a path that has a slice there needs no option.

*--log* _FILE_, *--log-format* *text*|*json*
	Append failures and warnings to this file.

*--debug*, *--rootless* _MODE_
	These change nothing.

@include help-options

# ANNOTATIONS

The VM's size follows from its first container's limits, or from the sums over a pod that containerd gives it. The first two of these replace them.
Any other annotation that begins with *fcvm.* is refused.

*fcvm.memory*
	The room for the containers, such as *2g*. The VM gets that, rounded up to 32 MiB, and 96 MiB more.

*fcvm.cpus*
	Its virtual CPUs. It gets no more than the host has.

*fcvm.snapshot*
	A snapshot in a registry, as _NAME_[:_TAG_|@_DIGEST_]. It must be under a prefix of *FCVM_OCI_SNAPSHOTS*. The VM is a clone of it, as by *fcvm snapshot run --from*, and has its size.

	The container adopts the snapshot's frozen workload in place of making a process. In a pod of containerd, the first container after the sandbox does. The workload takes its
	host name, sysctls, limits and mounts, but for the root and the usual ones at _/proc_, _/sys_ and _/dev_. The container is refused, by name, if they differ in the image's name, the
	command, working directory, terminal, variables, user, groups, umask, capabilities, devices, privileges or seccomp profile, or if a mount would hide a file that is in use.
	Nothing can run in it before *start*, not even a hook.

	A later container of the pod with the same name starts from its image, and one with another name is refused.

# DESCRIPTORS

The standard streams of *create* and *exec* become those of the process. Messages go to standard error.

# ENVIRONMENT

An engine passes on few variables, so they are read from _oci.conf_. It may set any of *fcvm-config*(5), such as *FCVM_BASE_DIR* and *FCVM_VMM*, and these:

*FCVM_OCI_MEMORY*
	The room for containers that have no limit on memory (default: *1g*).

*FCVM_OCI_CPUS*
	The virtual CPUs of a VM whose containers have no limit on CPU time (default: 1).

*FCVM_OCI_SNAPSHOTS*
	The prefixes of the snapshots that *fcvm.snapshot* may name, with commas or blanks between (default: none). Each is _REGISTRY_ or _REGISTRY_/_PATH_, and matches whole parts of a
	full name. So *docker.io/team* allows *team/web:1*, and not *team-b/web:1*. The logins, certificates and mirrors are those of *fcvm-image*(1), whose variables may be set here too.

# FILES

_/etc/fcvm/oci.conf_
	Lines of _NAME_=_VALUE_, as for *--env-file*. An ordinary user's is _~/.config/fcvm/oci.conf_. It may be missing. Only *create*, *check* and *pool* fail for a fault in it.

_ROOT/ID/_
	A container. Its stand-in holds a lock on the directory. _state.json_ is its record, _vm_ a link to its VM's directory in the store, and the empty files
	_created_, _started_ and _paused_ say how far it has come. In a VM's first container, the link _adopter_ has the name of the one that took the snapshot's workload. Nothing there outlives the container.

# EXIT STATUS

0 on success, and otherwise 125. *exec* without *--detach* has the process's status.

# EXAMPLE

```
podman --runtime fcvm-oci run --rm alpine uname -r
```

# SEE ALSO

*fcvm*(1), *containerd-shim-fcvm-v2*(1), *fcvm-run*(1), *fcvm-pool*(1), *fcvm-snapshot-push*(1), *fcvm-fusepipe*(1), *fcvm-config*(5), *fcvm-link*(7), *runc*(8)
