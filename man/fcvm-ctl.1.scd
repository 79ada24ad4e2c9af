fcvm-ctl(1)

# NAME

fcvm-ctl - talk to running microVMs and to fcvm's store

# SYNOPSIS

*fcvm-ctl* _command_ [*--help* | _option_... _operand_...]++
*fcvm-ctl* *--version*

# DESCRIPTION

This is the plumbing beneath most verbs of *fcvm*(1), whose pages explain the options.
Here they are long, and come before the operands. A switch may have *=true* or *=false*.

# COMMANDS

*exec* (*--name* _VM_ | *--pid* _PID_) [*--env-list* _LIST_] [_option_...] _command_...
	*fcvm-exec*(1), with its long options. *--env-list* splits at commas if every piece is _NAME_=_VALUE_. The standard streams
	are passed to the VM's runner, which reads and writes them itself.

*attach* [*--no-stdin*] [*--sig-proxy=false*] [*--detach-keys* _KEYS_] _VM_
	*fcvm-attach*(1).

*list* [*--all*] [*--pid* _PID_] [*--filter* _KEY_=_VALUE_] [*--last* _COUNT_] [*--quiet*] [*--tree*]
\[*--no-trunc*] [*--json*] [*--format* _TEMPLATE_]
	*fcvm-ls*(1). It also removes what killed programs left in the store.

*inspect* [*--format* _TEMPLATE_] _VM_...
	*fcvm-inspect*(1).

*port* _VM_ [_PORT_[/_PROTOCOL_]]
	*fcvm-port*(1).

*top* [*--columns* _LIST_] _VM_
	*fcvm-top*(1).

*events* [*--filter* _KEY_=_VALUE_] [*--since* _TIME_] [*--until* _TIME_] [*--format* _TEMPLATE_]
	*fcvm-events*(1).

*rename* _VM_ _NAME_
	*fcvm-rename*(1).

*update* *--allow-egress* _LIST_ _VM_...
	*fcvm-update*(1).

*stats* [*--no-stream*] [*--json*] [_VM_...]
	*fcvm-stats*(1).

*logs* [*--follow*] [*--tail* _N_] [*--timestamps*] [*--since* _TIME_] [*--until* _TIME_] [*--console*] [*--network*] [*--output-fd* _FD_] [*--error-fd* _FD_] _VM_
	*fcvm-logs*(1). The workload's two outputs can go to descriptors of their own.

*start* [*--attach*] [*--interactive*] [*--sig-proxy=false*] [*--detach-keys* _KEYS_] [*--cold*] [*--no-snapshot*]
\[*--vmm* _VMM_] [*--secret-file* _NAME_=_FILE_] [*--input-fd* _FD_] [*--output-fd* _FD_] [*--error-fd* _FD_] _VM_...
	*fcvm-start*(1). It locks the VM's directory, and runs *fcvm-net*(1) and *fcvm-run*(1) with that as their *--vm-fd*. With *--attach* it
	becomes them. The three descriptors are the streams of a workload that is detached. For a restart policy it leaves a process behind.

*restart* [*--signal* _SIGNAL_] [*--timeout* _SECONDS_] [*--secret-file* _NAME_=_FILE_] _VM_...
	*fcvm-restart*(1).

*pause* _VM_...
	*fcvm-pause*(1).

*unpause* _VM_...
	*fcvm-unpause*(1).

*suspend* _VM_...
	*fcvm-suspend*(1).

*stop* [*--signal* _SIGNAL_] [*--timeout* _SECONDS_] [*--for-shutdown*] _VM_...
	*fcvm-stop*(1).

*kill* [*--signal* _SIGNAL_] _VM_...
	*fcvm-kill*(1).

*wait* [*--condition* _LIST_] _VM_...
	*fcvm-wait*(1).

*remove* [*--force*] _VM_...
	*fcvm-rm*(1).

*fork* (*--name* _VM_ | *--pid* _PID_) [*--count* _COUNT_] [*--json*] [*--attach*]
\[*--volume* _MOUNT_] [*--map* _LIST_] _program_ [_argument_...]
	*fcvm-fork*(1). It has the VM make a fork point, and runs _program_ for each fork, with the point's
	directory as descriptor 3. The point lasts until each has written to descriptor 4 as for
	*--ready-fd* of *fcvm-run*(1). Their messages are passed on, each line once. With *--attach* it
	becomes the one _program_. The point has no copy of a volume that *--volume* or *--map* replaces, so
	_program_ needs the same options.

*snapshot-create* (*--name* _VM_ | *--pid* _PID_) [*--compress*] _TAG_
	*fcvm-snapshot-create*(1).

*snapshot-verify* _TAG_...
	*fcvm-snapshot-verify*(1).

*snapshot-export* [*--output* _FILE_] _TAG_
	*fcvm-snapshot-export*(1).

*snapshot-import* [*--input* _FILE_] [*--tag* _TAG_]
	*fcvm-snapshot-import*(1).

*snapshot-list* [*--cache*] [*--cannot-run*] [*--quiet* | *--json*]
	*fcvm-snapshots*(1).

*snapshot-remove* _TAG_...
	*fcvm-snapshot-rm*(1).

*volume-create* [*--driver* _DRIVER_] [*--size* _SIZE_] [*--label* _KEY_[=_VALUE_]] _NAME_...
	*fcvm-volume-create*(1).

*volume-list* [*--quiet* | *--json*] [*--filter* _KEY_=_VALUE_] [*--format* _TEMPLATE_] [_NAME_...]
	*fcvm-volume-ls*(1), and *fcvm-volume-inspect*(1).

*volume-remove* [*--force*] _NAME_...
	*fcvm-volume-rm*(1).

*volume-prune* [*--all*] [*--filter* _KEY_=_VALUE_] [*--force*]
	*fcvm-volume-prune*(1).

*network-create* [*--internal*] [*--subnet* _NETWORK_] [*--label* _KEY_[=_VALUE_]] [*--ignore*] _NAME_
	*fcvm-network-create*(1).

*network-list* [*--quiet* | *--json*] [*--filter* _KEY_=_VALUE_] [*--format* _TEMPLATE_] [_NAME_...]
	*fcvm-network-ls*(1), and *fcvm-network-inspect*(1).

*network-remove* [*--force*] _NAME_...
	*fcvm-network-rm*(1).

*network-prune* [*--filter* _KEY_=_VALUE_] [*--force*]
	*fcvm-network-prune*(1).

*network-fork* [*--json*] _NETWORK_ _NEW_ [_run-option_...]
	Fork all running members of _NETWORK_ into _NEW_, as of one instant; see *fcvm-fork*(1). *--json* prints the new network's record.

*container-prune* [*--volumes*] [*--filter* _KEY_=_VALUE_] [*--force*]
	*fcvm-container-prune*(1).

*system-prune* [*--all*] [*--volumes*] [*--filter* _KEY_=_VALUE_] [*--force*]
	*fcvm-system-prune*(1).

*system-df* [*--verbose*] [*--json*]
	*fcvm-system-df*(1).

*info* [*--format* _TEMPLATE_]
	*fcvm-info*(1).

*has-image* [*--source*] _IMAGE_
	Exit with 0 if the store has the image, and 1 if not. With *--source*, if it may be a copy of an
	image in Podman or Docker, print its full name and _ENGINE_:_ID_, or "unknown".

*config* _KEY_
	Print one fact. *store* is the store's path, and *firecracker* and *qemu* are those of the VMMs' programs.
	*vmm* and *accelerator* are what a new VM would get. *forkable* prints "write-protect", or fails and says
	what stands in the way; *snapshots* only fails, if this host can have none.
	*confinement* tries a VMM's jail, and prints a line for each layer that it has: *seccomp*, *landlock*,
	*namespace* and *user*. *cgroup* prints the group that VMMs' groups are made in, or "none", and
	*missing-controllers* those of *memory*, *cpu* and *pids* that it lacks. *needed-releases* prints
	_VMM_-_MAJOR_._MINOR_ for each snapshot and each running VM.

# OPTIONS

These stand alone, or after a command.

@include help-options

# DESCRIPTORS

Results go to standard output, and messages to standard error. Standard input is for *exec*, *attach*, *start* and
*fork*, which pass it on, for *snapshot-import*, and for the answer to a prune's question. *fork* gives its _program_ descriptors 3 and 4.

# ENVIRONMENT

@include environment
*config* also heeds the variables there that choose a VMM and its confinement.

# EXIT STATUS

*exec*, *attach*, *start --attach* and *fork* exit as *fcvm*(1) describes. The others exit with 0, or with 125 if they failed
for any operand.

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm-ctl exec --name web --interactive -- wc -l </etc/passwd
fcvm-ctl fork --name web --count 2 \\
    fcvm-net --network default --point-fd 3 \\
    fcvm-run --point-fd 3 --ready-fd 4 --detach
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-store*(5)
