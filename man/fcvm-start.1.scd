fcvm-start(1)

# NAME

fcvm-start - start VMs that are created, stopped or suspended

# SYNOPSIS

*fcvm start* [_OPTION_...] _VM_...

# DESCRIPTION

Starts each VM, and prints its name once it takes *exec*. It has the id, name, settings, disk and anonymous volumes that it had, and its log goes on.
A port that was picked for it is used again if that is free. Starting a VM that runs is no failure.

A created or stopped VM runs its command afresh. A clone or a fork runs its source's. The VM's first start of this kind may boot, and later
ones restore a cached machine and mount the disk.

A suspended VM carries on where it was, with the right time, and runs its *--on-restore* command. TCP connections that it had
to the outside fail at once. It needs the VMM and the CPU that *fcvm-snapshot-run*(1) describes, and like a clone needs the files
that it had open on mounts to be as they were. Otherwise the start fails, and the VM stays suspended.

If a start fails, the VM keeps its disk, its record has the *error*, and *fcvm logs --console* has what the guest printed.

## Restart policies

While a VM with *--restart* runs, a process of *fcvm-ctl*(1) waits for its end, and then starts it again if the policy says so. The
first delay is 100 ms. It doubles up to a minute, and starts over after a run of 10 seconds. Meanwhile the status is *restarting*.

A policy holds once a start has succeeded. *fcvm stop*, *fcvm kill* with SIGKILL, *fcvm suspend* and *fcvm rm* end it, until the next *fcvm start*.

Nothing starts by itself after a reboot. *fcvm ls -aq --filter should-start-on-boot=true* lists the VMs that should: those with *always*,
and those with *unless-stopped* that the user has neither stopped nor suspended.

# OPTIONS

*-a*, *--attach*
	Stay in the foreground as *fcvm-run*(1) does, with the workload's output and exit status. There must be one _VM_.

*-i*, *--interactive*
	The same, and pass standard input on, if the VM was made with *-i*.

*--sig-proxy=false*
	With those, let a signal end the VM, and pass none on.

@include detach-keys-option

*--cold*
	Drop a suspended VM's memory, and run its command afresh. The disk is as the suspension left it, with all that the guest had written.

*--no-snapshot*
	Boot, and neither use the cache's snapshots nor take them.

*--vmm* *firecracker*|*qemu*
	Use this VMM or fail.

@include secret-file-option

@include help-options

# DESCRIPTORS

The names go to standard output, and messages to standard error. With *-a* or *-i*:

@include descriptors-command

# ENVIRONMENT

@include environment-vm

# EXIT STATUS

@include status-each
A command that cannot be run gives 126 or 127.

With *-a* or *-i*:

@include status-command

# EXAMPLE

```
fcvm run --name counter fcvm:busybox sh -c 'echo >>/runs; wc -l </runs'
fcvm start -a counter
```

# SEE ALSO

*fcvm*(1), *fcvm-create*(1), *fcvm-stop*(1), *fcvm-restart*(1), *fcvm-suspend*(1), *fcvm-attach*(1), *fcvm*(7)
