fcvm-volume-rm(1)

# NAME

fcvm-volume-rm - remove named volumes

# SYNOPSIS

*fcvm volume rm* [*-f*] _NAME_...

# DESCRIPTION

Removes volumes with all that they hold, unless a VM has them, running or not, or a snapshot that has no copy.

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
fcvm volume create data
fcvm volume rm data
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-ls*(1), *fcvm-volume-prune*(1)
