fcvm-run(1)

# NAME

fcvm-run - start or restore one microVM and supervise it

# SYNOPSIS

*fcvm-run* [_option_...] *--image* _IMAGE_ [*--*] [_command_...]++
*fcvm-run* [_option_...] (*--snapshot* _TAG_ | *--server* _PID_ | *--point-fd* _FD_) [*--*] [_command_...]

# DESCRIPTION

*fcvm-run* is the one process that lives as long as a VM. It starts the VMM and a
*fcvm-fusepipe*(1) for each volume, talks to
the guest's agent, keeps the VM's record and log, and serves *fcvm-ctl*(1). It stays
in the foreground. However it ends, the kernel kills those programs. With both *--interactive*
and *--tty* it forks first, so that the user can detach; the child is then the runner.

With *--image* it starts a VM, from the cache if it can, and _command_ replaces the image's
command. With *--snapshot*, or with the *--server* of *fcvm-uffd*(1), it starts a clone; if there
is a _command_, it runs that in the clone and ends with it. *--point-fd* does the same from the
directory of a fork point, which *fcvm-ctl*(1) provides.

The runner of a forkable VM does not end until the pages that its forks need have been saved.

# OPTIONS

These are as in *fcvm*(1): *--name*, *--hostname*, *--vmm*, *--cpus*, *--mem*, *--memory*,
*--rootfs-size*, *--hugepages*, *--balloon*, *--no-snapshot*, *--forkable*, *--on-restore*,
*--volume*, *--map*, *--disk*, *--disk-dir*, *--nfs* (whose server must be an address),
*--entrypoint*, *--privileged*, *--init*, *--stop-signal*, *--label*,
*--health-check*, *--timeout*, *--rm*, *--dns*, *--dns-search*, *--dns-option*, *--add-host*, *--interactive*,
*--tty*, *--env-file*, *--user* and *--workdir*. *--env* is its *-e*, and *--env-list* its
*--env*. *--command-line* is its *--cmd*, *--no-sig-proxy* its *--sig-proxy=false*, and
*--no-http-proxy* its *--http-proxy=false*.

*--detach*
	Start a new session, and send the workload's output to the log alone. Once the VM
	runs, replace the standard streams with _/dev/null_, and keep the record and log
	after the end. It does not fork: the caller puts it in the background.

*--ready-fd* _FD_
	Write "ready _ID_" and a newline here once the VM takes *exec*, or "failed _STATUS_"
	if it never does, and close it.

*--accelerator* *kvm*|*tcg*
	Use KVM or emulation, whatever set-up found.

*--boot-timeout* _DURATION_
	How long the guest may take to come up. This overrides *FCVM_BOOT_TIMEOUT*.

*--help*, *--version*
	Print that, and exit.

# DESCRIPTORS

The standard streams are the workload's. All others but *--ready-fd*, *--point-fd* and *FCVM_NET_FD* are
closed at the start. Up to 1,024 control connections are served at once, and more wait.

# ENVIRONMENT

That of *fcvm*(1), and three that *fcvm-net*(1) sets:

*FCVM_TAP*
	The TAP device for the VM's network card. Without it a new VM has no card, and a snapshot
	that has one is refused.

*FCVM_UNPRIVILEGED_TAP*
	That device's name again, if the VMM can open it without *CAP_NET_ADMIN*. Otherwise a VMM of
	root's keeps that. Such a VMM's group is 1879048192.

*FCVM_NET_FD*
	The socket to the network's keeper. Without it the guest leaves its card down. If the
	keeper fails, the VM ends.

# EXIT STATUS

As in *fcvm*(1).

# EXAMPLE

```
outcome=$(fcvm-net fcvm-run --detach --ready-fd 3 --snapshot warm 3>&1 >/dev/null &)
```

# SEE ALSO

*fcvm*(1), *fcvm-ctl*(1), *fcvm-link*(7)
