fcvm-network-create(1)

# NAME

fcvm-network-create - make a network between VMs

# SYNOPSIS

*fcvm network create* [_OPTION_...] _NAME_

# DESCRIPTION

Makes a named network, and prints its name. A VM joins it with *fcvm run --network* _NAME_, and is in one network for all its life.
Members reach each other on any port, by address and by name, and no other VM reaches them. A network has only IPv4.

_NAME_ cannot be a mode of *--network*, such as *none* or *bridge*.

# OPTIONS

*--internal*
	Let its members reach only each other.

*--subnet* _NETWORK_
	Its addresses, from a /16 to a /29. The default is 10.213.0.0/22. Networks are apart from each other, so several can have the same subnet.

*--label* _KEY_[=_VALUE_]
	Add a label to its record.

*--ignore*
	Accept a network that exists, if it has the same subnet and agrees on *--internal*.

*-d*, *--driver* *bridge*
	The only driver.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm network create back
fcvm run -d --name web --network back fcvm:busybox httpd -f -h /etc
```

# SEE ALSO

*fcvm*(1), *fcvm-network-ls*(1), *fcvm-network-rm*(1), *fcvm-run*(1)
