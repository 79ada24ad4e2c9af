fcvm-exec(1)

# NAME

fcvm-exec - run a command in a VM's container

# SYNOPSIS

*fcvm exec* [_OPTION_...] (_VM_ | *--name* _VM_ | *--pid* _PID_) [*--*] _COMMAND_...

# DESCRIPTION

Runs a command in a VM's container, with the workload's environment, user, directory,
capabilities and limits, and exits with its status. It ends when the command does; what the
command's background children write later is discarded. Signals are passed on, and
SIGINT, SIGQUIT and SIGHUP reach the command's whole process group. If *fcvm exec* is
killed, or gets a third SIGINT or SIGTERM, the command gets SIGHUP and its streams close.

# OPTIONS

@include vm-choice

*--vm*
	Run beside the container, as root in the guest's own root, which has busybox.

*--privileged*
	Give the command all capabilities. As in Docker, it stays under the container's seccomp filter.

*-d*, *--detach*
	Return once the command has started, and discard its output.

*--timeout* _DURATION_
	Kill the command after this long, with all that it has started, and exit with 137. The same
	happens if *fcvm exec* is killed. A command that ends in time may leave processes behind.
	It runs under a small parent, which reaps what is killed, so that the workload does not see that.

@include detach-keys-option

@include help-options

## The process

@include process-options

# DESCRIPTORS

@include descriptors-command

# ENVIRONMENT

@include environment

Of the caller's variables, the command gets only those that an option names.

# EXIT STATUS

@include status-command

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm exec -w /etc web ls
echo hello | fcvm exec -i web sh -c 'cat >/etc/greeting'
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-cp*(1), *fcvm-ctl*(1)
