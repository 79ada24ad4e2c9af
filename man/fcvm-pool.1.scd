fcvm-pool(1)

# NAME

fcvm-pool - keep VMs restored, and hand one over in place of a start

# SYNOPSIS

*fcvm-pool* _command_ [_option_...] [*--*] [_operand_...]

# DESCRIPTION

This is the program behind *--pool* of *fcvm-snapshot-serve*(1), *--pid* of *fcvm-snapshot-run*(1), and *pool* of *fcvm-oci*(1).

# COMMANDS

*serve* *--snapshot* _TAG_ *--pool* _COUNT_ [*--memory* *shared*|*uffd*]
	Runs *fcvm-uffd*(1) as a child that *--pid* finds by this process's id, starts _COUNT_ clones with *--pooled* of *fcvm-run*(1), and prints that id once they are ready. It replaces each that is claimed or ends, as many at
	once as there are CPUs. After a failure it says why, and waits from one second up to a minute. A signal ends the members, and is then passed on to the server. If this process is killed, the server stops after its last clone.

*pods* *--name* _NAME_ *--pool* _COUNT_ _CHAIN_...
	The same with no server, for members that are each the command line _CHAIN_. That ends in *fcvm-run*(1) with *--pod*, *--pooled* and *--ready-fd 4*. It listens in _servers/NAME_ of the store.

*claim* _CHAIN_...
	_CHAIN_ is the command line of a clone with *--server*: *fcvm-net*(1) with its options, *--*, and *fcvm-run*(1) with its own. If that server has a pool with a member that can take them all,
	the member becomes the clone. This process then passes its signals on and exits with its status, unless the clone is detached. Otherwise it becomes _CHAIN_.

# OPTIONS

@include help-options

# A CLAIM

The pool greets each client of _pool.sock_ with a byte. The client sends one *CLAIM* (78) of *fcvm-link*(7), with each option as an _argument_ (3), each of its variables that bear on a start as a _variable_ (4), and
the descriptors that a runner would have had. The pool binds the ports, renames the member's directory, and answers *DONE* with a pidfd of its runner, or *FAILED* with the reason.
Only if that answer gets through does it pass the claim on. A client waits two seconds for each, and then starts a plain clone.

The exchange is between programs of one release, and may change.

# DESCRIPTORS

*serve* and *pods* print their process id on standard output. The three standard streams of *claim* become the clone's. Messages go to standard error.

# ENVIRONMENT

*FCVM_BASE_DIR* and *FCVM_LOG*, as in *fcvm-config*(5). With the second at *info*, the commands say why a claim gets a plain clone. The members have the rest of the environment of their pool.

# EXIT STATUS

That of the server, or of the clone, or 125.

# EXAMPLE

```
fcvm run -d --name idle fcvm:busybox sleep 1d
fcvm snapshot create idle --tag idle
fcvm-pool serve --snapshot idle --pool 1 | {
    read -r server
    fcvm-pool claim fcvm-net --network default --server "$server" -- \\
        fcvm-run --server "$server" --exec hostname
    kill "$server"
}
```

# SEE ALSO

*fcvm*(1), *fcvm-oci*(1), *fcvm-run*(1), *fcvm-snapshot-run*(1), *fcvm-snapshot-serve*(1), *fcvm-uffd*(1)
