*--authfile* _FILE_
	Take registry logins from this file alone.

*--cert-dir* _DIR_
	Trust the certificates in this directory.

*--tls-verify=false*
	Accept any certificate, and plain HTTP.

*-q*, *--quiet*
	Show no progress. It is shown only on a terminal.
