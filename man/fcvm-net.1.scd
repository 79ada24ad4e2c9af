fcvm-net(1)

# NAME

fcvm-net - give a microVM a network namespace

# SYNOPSIS

*fcvm-net* [*--require-tap*] [*--*] _program_ [_argument_...]

# DESCRIPTION

*fcvm-net* makes a network namespace with one TAP device that leads nowhere, names the
device in *FCVM_TAP*, and becomes _program_. Without the privilege for that, it makes a
user namespace too, in which the user keeps their own ids. Both go when their last
process ends.

A device cannot be added to a snapshot, so a VM gets its network card from the start.
Where _/dev/net/tun_ or user namespaces are closed to the user, _program_ runs without
*FCVM_TAP*, and its VM has no card.

# OPTIONS

*--require-tap*
	Fail where no TAP device can be made.

*--help*, *--version*
	Print that, and exit.

# EXIT STATUS

That of _program_, or 125.

# EXAMPLE

```
fcvm-net fcvm-run --image fcvm:busybox ip link
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1)
