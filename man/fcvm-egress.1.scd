fcvm-egress(1)

# NAME

fcvm-egress - carry a guest's connections to the names that it may reach

# SYNOPSIS

*fcvm-egress* *--keeper-fd* _FD_ [*--questions-fd* _FD_] [*--secrets-fd* _FD_]

# DESCRIPTION

*fcvm-net*(1) starts this for a VM that has *--allow-egress* or *--secret*. It stays in the host's network, and is handed sockets of the VM's.

It gives each listed name an address that stands in for it. When the guest connects there, it checks the name that the client asks for, resolves it, checks the addresses, and connects,
through the host's proxy if there is one. For a secret's host it ends the guest's TLS, puts the value into the requests' headers, and hides it in the replies. It also writes the VM's network log.

It is the only process that holds a secret's value, and it leaves no core dump. If it ends, so does the VM.

# OPTIONS

*--keeper-fd* _FD_
	A stream socket with its orders. It ends when that closes.

*--questions-fd* _FD_
	A socket on which the VM's name server asks what to answer.

*--secrets-fd* _FD_
	A file whose first line is the seed of the VM's authority. Each secret then has two lines: the value of *--secret*, and its own value.

@include help-options

# ORDERS

Each is a line. They are between two programs of one release, and may change.

*policy* _JSON_
	The VM's list, which replaces the last. Connections that it forbids are reset.

*sync*, *certificate*
	The answer is *ok*, or the authority's certificate as a JSON string.

*listener*, *packets*, *log*
	Each is followed by a byte that carries a descriptor: for the guest's connections, for the firewall's reports, or of the log.

*linger*
	At the end, wait up to 5 seconds for the connections to finish.

# DESCRIPTORS

A failure's message goes to standard error. Standard input and output are not used.

# ENVIRONMENT

*http_proxy*, *https_proxy*, *all_proxy*, *no_proxy*, in either case
	The host's proxy: for port 80, for other ports, for both, and the names that go without.

*SSL_CERT_FILE*, *SSL_CERT_DIR*
	The authorities that a secret's server is checked against, in place of the system's.

# EXIT STATUS

0, or 125.

# EXAMPLE

```
fcvm run --allow-egress example.com:443 fcvm:busybox nslookup example.com
```

# SEE ALSO

*fcvm*(1), *fcvm-net*(1), *fcvm-run*(1), *fcvm-update*(1)
