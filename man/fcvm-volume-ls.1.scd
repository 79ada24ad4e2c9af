fcvm-volume-ls(1)

# NAME

fcvm-volume-ls - list named volumes

# SYNOPSIS

*fcvm volume ls* [*-q*] [*--json*]

# DESCRIPTION

Lists named volumes as a table. The size is the most that a disk can hold.

# OPTIONS

*-q*, *--quiet*
	Print only their names.

*--json*
	Print an array of objects with *name*, *created_at*, *in_use*, *driver*, *labels*, *size_bytes* and *mountpoint*, the directory on
	the host. A local volume's size is null, and so is a disk's mountpoint.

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
