fcvm-ctl(1)

# NAME

fcvm-ctl - talk to running microVMs and to fcvm's store

# SYNOPSIS

*fcvm-ctl* _command_ [*--help* | _option_... _operand_...]++
*fcvm-ctl* *--version*

# DESCRIPTION

This is the plumbing beneath most verbs of *fcvm*(1), where the options are explained.
Here they are long, and come before the operands.

# COMMANDS

*exec* (*--name* _VM_ | *--pid* _PID_) [_option_...] _command_...
	*fcvm exec*, with *--vm*, *--detach*, *--interactive*, *--tty*, *--env*, *--env-list*,
	*--env-file*, *--user* and *--workdir*. The standard streams are passed to the VM's
	runner, which reads and writes them itself.

*list* [_option_...]
	*fcvm ls*, with *--all*, *--pid*, *--filter*, *--last*, *--quiet*, *--tree*, *--no-trunc*, *--json*
	and *--format*. It also removes what killed programs left in the store.

*inspect* [*--format* _TEMPLATE_] _VM_...
	*fcvm inspect*.

*port* _VM_ [_PORT_[/_PROTOCOL_]]
	*fcvm port*.

*stats* [*--no-stream*] [*--json*] [_VM_...]
	*fcvm stats*.

*logs* [*--follow*] [*--tail* _N_] [*--timestamps*] [*--since* _TIME_] [*--until* _TIME_] _VM_
	*fcvm logs*.

*stop* [*--signal* _SIGNAL_] [*--timeout* _SECONDS_] _VM_...
	*fcvm stop*.

*kill* [*--signal* _SIGNAL_] _VM_...
	*fcvm kill*.

*wait* _VM_...
	*fcvm wait*.

*remove* [*--force*] _VM_...
	*fcvm rm*.

*fork* (*--name* _VM_ | *--pid* _PID_) [*--count* _COUNT_] [*--json*] [*--attach*] _program_ [_argument_...]
	*fcvm fork*. It has the VM make a fork point, and runs _program_ for each fork, with the point's
	directory as descriptor 3. The point lasts until each has written to descriptor 4 as for
	*--ready-fd* of *fcvm-run*(1). Their messages are passed on, each line once. With *--attach* it
	becomes the one _program_.

*snapshot-create* (*--name* _VM_ | *--pid* _PID_) [*--compress*] _TAG_
	*fcvm snapshot create*.

*snapshot-verify* _TAG_...
	*fcvm snapshot verify*.

*snapshot-export* [*--output* _FILE_] _TAG_
	*fcvm snapshot export*.

*snapshot-import* [*--input* _FILE_] [*--tag* _TAG_]
	*fcvm snapshot import*.

*snapshot-list* [*--cache*] [*--quiet* | *--json*]
	*fcvm snapshots*.

*snapshot-remove* _TAG_...
	*fcvm snapshot rm*.

*volume-create* _NAME_...
	*fcvm volume create*.

*volume-list* [*--quiet* | *--json*] [_NAME_...]
	*fcvm volume ls*, and *fcvm volume inspect*.

*volume-remove* [*--force*] _NAME_...
	*fcvm volume rm*.

*has-image* _IMAGE_
	Exit with 0 if the store has the image, and 1 if not.

*config* *store* | *vmm* | *accelerator* | *forkable* | *confinement* | *cgroup* | *firecracker* | *qemu*
	Print the store's path, the VMM or accelerator that a new VM would get, or the path
	of a VMM's program. *forkable* prints "write-protect", or fails and says what stands in the way.
	*confinement* tries a VMM's jail, and prints a line for each layer that it has: *seccomp*, *landlock*,
	*namespace* and *user*. *cgroup* prints the group that VMMs' groups are made in, or "none".

# EXIT STATUS

*exec* and *fork* exit as *fcvm*(1) describes. The others exit with 0, or with 125 if they failed
for any operand.

# EXAMPLE

```
fcvm-ctl exec --name web --interactive -- wc -l </etc/passwd
fcvm-ctl fork --name web --count 2 fcvm-net --network default --point-fd 3 \\
    fcvm-run --point-fd 3 --ready-fd 4 --detach
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-store*(5)
