@include reach-options

*--secret* _NAME_@_HOST_[:_PORT_][,...]
	Give the guest a placeholder as its variable _NAME_, and put the value of the caller's _NAME_ in its place in the headers of HTTPS requests to these hosts, Basic
	authentication included. Replies that repeat the value have asterisks. _HOST_ may be \*._DOMAIN_, and _PORT_ is 443 by default. The guest trusts an authority of the VM's own for those hosts.
	A VM with *--allow-egress* needs them on that list too. There may be 32 secrets, each with 32 hosts and 8 to 8,192 bytes.

	The value is kept nowhere. Each later start, clone and fork takes it anew from its caller, and is refused without one. A snapshot that was imported or pulled needs each *--secret* again.

*--dns* _ADDRESS_, *--dns-search* _DOMAIN_, *--dns-option*, *--dns-opt* _OPTION_
	Replace that part of the guest's _/etc/resolv.conf_, which otherwise follows the host's.
	The domain "." stands for none. A server at 10.0.2.2 or a link-local address has its port 53 opened.

*--add-host* _NAME_:_ADDRESS_
	Add a line to _/etc/hosts_. The address *host-gateway* is 10.0.2.2.

*--http-proxy*[=*true*|*false*]
	By default the guest gets *http_proxy*, *https_proxy*, *ftp_proxy*, *all_proxy* and *no_proxy*, in
	lower or upper case. They override the image's, and *-e* overrides them. One that holds a user name
	or a password is withheld, with a line on standard error, unless this option is *true* or *-e* names
	the variable. *false* passes none on.

	A proxy on the host's 127.0.0.1 or ::1 gets the guest's address for that, and its TCP port is
	opened. With *--no-host-access* it is left out, unless *--host-port* names the port.
