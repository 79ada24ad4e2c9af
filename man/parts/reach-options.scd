*--network*, *--net* *rootless*|*bridged*|*none*|_NETWORK_
	*rootless*, the default, leads out through *slirp4netns*(1). *bridged* (or *bridge*) needs
	root, and sends IPv4 through a veth pair and the kernel's NAT. In both, the guest is
	10.0.2.100 and fd00:1::2, and is refused by the host's loopback and by link-local addresses.
	Where the default cannot be had, a line on standard error says why, and the VM has *none*.

	Any other word is a network of *fcvm-network-create*(1). The VM is then rootless, and it and the other
	members reach each other by name. A VM joins one network.

*--network-alias*, *--net-alias* _NAME_
	Answer to this name too in that network. Several members may share one. Clones do not take it.

*--ip* _ADDRESS_
	Have this address in that network, in place of the lowest that is free.

*-p*, *--publish* [[_ADDRESS_:]_HOST_:]_GUEST_[/tcp|/udp][,...]
	Pass a port of the host on to one of the guest. Each may be a range, such as 8000-8009.
	With no _HOST_, or a range for one _GUEST_, a free port is picked. It listens on 127.0.0.1,
	::1 and the VM's own address; with the _ADDRESS_ *vm* on the last alone, so that many VMs can
	use one number; and with any other _ADDRESS_, such as 0.0.0.0 or [::], on just that. A VM can
	publish 16,384 ports.

*-P*, *--publish-all*
	Publish each port that the image, the VM's source or *--expose* exposes, and each that the source publishes, on a free port of the host. Those of *-p* are left as they are.

*--expose* _PORTS_[/tcp|/udp][,...]
	Expose a port, or a range such as 8000-8009, for *-P*. It opens nothing by itself.

*--host-port* _PORT_[,...]
	Let the guest reach these ports of the host's 127.0.0.1 and ::1, over TCP and UDP, at 10.0.2.2,
	fd00::2 and host.docker.internal. They are open whatever *--no-host-access* and *--allow-egress*
	say. There may be 256, from 1 to 65534. *none* opens none, for a clone whose source had some.

*--host-access*
	Open all of those ports. Link-local addresses stay closed.

*--no-host-access*
	Refuse connections to the host's other addresses too, and open no port for a proxy or an NFS
	server. DNS still works. Of this option and *--host-access*, the last one counts.

*--allow-egress* _NAME_|_NETWORK_[:_PORT_][,...]
	Refuse connections to anything else, DNS at 10.0.2.3:53 included. _PORT_ may be a range. *none* allows nothing, and *all* is 0.0.0.0/0,::/0. There may be 4,096 items.
	*fcvm-update*(1) changes the list, and *fcvm logs --network* shows what it has allowed and refused.

	_NAME_ is a host, \*._DOMAIN_ or \*, and is for TCP. Only such names resolve. On TLS and HTTP the client must ask for that name. One that leads to the host, or to a
	private or link-local address, is refused unless the list has that address too. The caller's proxy is used from outside, and the guest gets no proxy variable.

	_NETWORK_ is an address or a CIDR prefix; a lone IPv6 address needs brackets before a port, which covers TCP and UDP. One that lies
	wholly within what is closed by default, such as 169.254.77.1:80, opens it; a wider one, such as
	0.0.0.0/0, does not.
