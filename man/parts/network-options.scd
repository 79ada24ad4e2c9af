@include reach-options

*--dns* _ADDRESS_, *--dns-search* _DOMAIN_, *--dns-option*, *--dns-opt* _OPTION_
	Replace that part of the guest's _/etc/resolv.conf_, which otherwise follows the host's.
	The domain "." stands for none.

*--add-host* _NAME_:_ADDRESS_
	Add a line to _/etc/hosts_. The address *host-gateway* is 10.0.2.2.

*--http-proxy=false*
	Do not pass on *http_proxy*, *https_proxy*, *ftp_proxy*, *all_proxy* and *no_proxy*, in lower
	or upper case. They override the image's, and *-e* overrides them. A proxy on the host's
	loopback gets the guest's address for that, or with *--no-host-access* is left out.
