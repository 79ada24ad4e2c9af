*--authfile* _FILE_
	Take registry logins from this file alone.

*--cert-dir* _DIR_
	Trust the certificates in this directory.

*--tls-verify=false*
	Accept any certificate, and plain HTTP. A registry on loopback may use plain HTTP without this.

*-q*, *--quiet*
	Show no progress. It is shown only on a terminal.
