fcvm-volume-ls(1)

# NAME

fcvm-volume-ls - list named volumes

# SYNOPSIS

*fcvm volume ls* [*-q*] [*--json*]

# DESCRIPTION

Lists named volumes as a table.

# OPTIONS

*-q*, *--quiet*
	Print only their names.

*--json*
	Print an array of objects with *name*, *created_at*, *in_use* and *mountpoint*, the directory on
	the host.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm volume create data
fcvm volume ls
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-create*(1), *fcvm-volume-inspect*(1), *fcvm-volume-rm*(1)
