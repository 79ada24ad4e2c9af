fcvm-volume-ls(1)

# NAME

fcvm-volume-ls - list named volumes

# SYNOPSIS

*fcvm volume ls* [_OPTION_...]

# DESCRIPTION

Lists named volumes as a table. The size is the most that a disk can hold.

# OPTIONS

*-q*, *--quiet*
	Print only their names.

*--json*
	Print an array of objects with *name*, *created_at*, *in_use*, *driver*, *labels*, *size_bytes* and *mountpoint*, the directory on
	the host. A local volume's size is null, and so is a disk's mountpoint.

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *name* (a regular expression), *label*, *driver*, or *dangling* (*true* if no VM has it, even a stopped one). A volume must match every label, and one value of
	each other key.

*--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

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
