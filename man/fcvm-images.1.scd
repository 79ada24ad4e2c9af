fcvm-images(1)

# NAME

fcvm-images - list images

# SYNOPSIS

*fcvm images* [*-q*] [*--json*]

# DESCRIPTION

Lists the store's images as a table. *fcvm image ls* is the same.

# OPTIONS

*-q*, *--quiet*
	Print only their ids.

*--json*
	Print an array of objects with *id*, *names*, *created_at* and *size_bytes*.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm images --json | jq -r '.[].names[]'
```

# SEE ALSO

*fcvm*(1), *fcvm-pull*(1), *fcvm-tag*(1), *fcvm-rmi*(1), *fcvm-prune*(1)
