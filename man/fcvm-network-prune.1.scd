fcvm-network-prune(1)

# NAME

fcvm-network-prune - remove the networks that no VM is in

# SYNOPSIS

*fcvm network prune* [*-f*] [*--filter* _KEY_=_VALUE_]...

# DESCRIPTION

Removes the named networks that no VM is in, and prints them. A stopped VM keeps its network. A network holds no data, so this never asks.

# OPTIONS

@include prune-options

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm network create unused
fcvm network prune
```

# SEE ALSO

*fcvm*(1), *fcvm-network-rm*(1), *fcvm-system-prune*(1)
