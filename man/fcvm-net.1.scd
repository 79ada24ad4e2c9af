fcvm-net(1)

# NAME

fcvm-net - give a microVM a network

# SYNOPSIS

*fcvm-net* [_option_...] [*--*] _program_ [_argument_...]

# DESCRIPTION

*fcvm-net* makes a network namespace with a TAP device, names the device in *FCVM_TAP*,
and becomes _program_ there. Without the privilege for that, it makes a user namespace
too, in which the user keeps their own ids.

Unless the network is *none*, a child stays as its keeper. That runs *slirp4netns*(1),
relays the published ports, and holds the VM's address, routes and rules. The kernel
reclaims all of these, however the keeper ends.

The keeper of a member of a named network also holds that network's hub open. That of a VM with *--allow-egress* or *--secret* runs *fcvm-egress*(1). Either has a child that answers the guest's DNS
queries about members and listed names. _program_ does not inherit the variables of secrets.

A device cannot be added to a snapshot, so even with *none* a VM gets a network card, which
leads nowhere. Where _/dev/net/tun_ or user namespaces are closed to the user, _program_
then runs without *FCVM_TAP*, and its VM has no card.

# OPTIONS

*--network* *none*|*rootless*|*bridged*|*default*|_NETWORK_
	Without this option it is *none*. *default* is the snapshot's mode or network, or else that of
	*FCVM_NETWORK*, or else *rootless*. If a mode that nobody named cannot be had, and no port,
	destination, secret or *--host-access* is given, *fcvm-net* says why and goes on with *none*.

*--publish* _LIST_, *--publish-all*, *--expose* _LIST_, *--host-port* _LIST_, *--host-access*, *--no-host-access*, *--allow-egress* _LIST_, *--secret* _NAME_@_HOSTS_, *--secret-file* _NAME_=_FILE_
	As in *fcvm-run*(1).

*--image* _IMAGE_
	The image whose exposed ports *--publish-all* publishes.

*--ready-fd* _FD_
	Write "failed 125" there if _PROGRAM_ is not run, as *fcvm-run*(1) does for its own failures. It must
	come before any option that may be refused.

*--snapshot* _TAG_, *--server* _PID_, *--point-fd* _FD_
	Take the default mode, and the limits that are not given, from this snapshot, from the
	one that this *fcvm-uffd*(1) serves, or from the fork point with this directory.
	With *--snapshot*, _program_ gets the snapshot's directory as *FCVM_SNAPSHOT_FD*, so that it
	restores the one whose limits these are, even if the tag passes to another.

*--vm-fd* _FD_
	Take the mode, the limits and the ports from the record of the stopped VM with this directory. It gets the address and the picked ports that it
	had, if those are free.

*--no-ports*
	Check and record the ports to publish, and bind none. A named network, listed names and secrets are only recorded too. This is for *fcvm-run --create*.

*--default-host-access*
	Undo *--host-access* or *--no-host-access*, be it given before or the snapshot's. This is the verbs'
	*--no-host-access=false*.

*--require-tap*
	Fail where no TAP device can be made.

@include help-options

# THE KEEPER'S SOCKET

*FCVM_NET_FD* is the number of a stream socket on which each message is a line. The
keeper's first is a JSON object with *format* 1 and the members *network_mode*,
*port_mappings* and *network* of *fcvm-store*(5), and *has_gateway* if *fcvm-egress*(1) runs. _program_ then sends:

*allow* _ADDRESS_:_PORT_/tcp|/udp
	Before *up*, for a server that the user has named. The port is opened if it is closed by default,
	and the limits still apply. There is no answer.

*member* _ADDRESS_
	Before *up*, in a named network: connect the VM to the others under this address, which _program_ has claimed in the store. There is no answer.

*files*
	Before *up*, with a gateway. The next byte carries two descriptors: the network's log, and a listening socket. There *fcvm update* sends a list as one line, and is answered *ok*.

*update*
	Apply the list that was last sent there. The answer is the list that now holds, as JSON. _program_ cannot choose it.

*cut*, *mend*
	After *member*: drop what the guest sends to the others, or stop that. The answer is *ok*.

*up*
	Once its VMM has opened the TAP device. The answer is *ok*, when packets flow.

*open*
	Once the guest is ready for the clients of published ports, who wait until then.

*rest*, *wake*
	Stop *slirp4netns* while the guest rests in a pool, and let it go on. There is no answer.

*ports* _JSON_
	Once, for a VM that has none: publish these ports of the guest. The next byte carries a bound socket for each.

*clients*
	At any time. The answer is *some* if a client of a published port has been let through, or if
	the kernel carries a port's clients, which the keeper does not see. Otherwise it is *none*.

*linger*
	Before the end, if what the guest has sent is still to be delivered.

When _program_ shuts the socket down or closes it, the keeper frees the ports, shuts its own
side down, and then clears up the rest. If it fails, its last line is "error" and the cause.

# DEADLINES

Each side waits 120 seconds for the other to take a line, and *fcvm-net* and *fcvm-run* wait as long for an
answer. The keeper waits 10 seconds for the rest of a line, and 100 for *slirp4netns* to start. Past any of these the
network ends, and with it the VM. A newcomer waits 60 seconds for a member to hand it the hub. A real name server gets 10 seconds, and 256 queries can wait for one at once.

At the end, *fcvm-run* waits 5 seconds for the ports to be freed. The keeper then gives their clients 10 seconds to
take what the guest sent, and *slirp4netns* 5. A keeper that is not wanted, as after a failure, is killed if it
has not ended in 5 seconds.

# DESCRIPTORS

_program_ inherits the caller's descriptors, and those of *FCVM_NET_FD* and *FCVM_SNAPSHOT_FD*. Messages
go to standard error.

# ENVIRONMENT

*FCVM_NETWORK*, *FCVM_BRIDGE_SUBNET*, *FCVM_BASE_DIR* and *FCVM_LOG*, as in *fcvm-config*(5).

# EXIT STATUS

That of _program_, or 125.

# EXAMPLE

```
fcvm-net --network rootless --publish 8080:80 \\
    fcvm-run --image fcvm:busybox ip address
```

# SEE ALSO

*fcvm*(1), *fcvm-egress*(1), *fcvm-run*(1), *slirp4netns*(1)
