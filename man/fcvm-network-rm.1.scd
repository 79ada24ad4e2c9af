fcvm-network-rm(1)

# NAME

fcvm-network-rm - remove named networks

# SYNOPSIS

*fcvm network rm* [*-f*] _NAME_...

# DESCRIPTION

Removes networks, and prints their names. A network is refused while any VM is in it, even a stopped one.

# OPTIONS

*-f*, *--force*
	Accept a missing one.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm network create old
fcvm network rm old
```

# SEE ALSO

*fcvm*(1), *fcvm-network-create*(1), *fcvm-network-prune*(1)
