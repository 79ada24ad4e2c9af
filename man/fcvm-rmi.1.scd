fcvm-rmi(1)

# NAME

fcvm-rmi - remove images

# SYNOPSIS

*fcvm rmi* [*-f*] _IMAGE_...

# DESCRIPTION

Removes a name, and with its last tag the image and its cached snapshots. VMs and snapshots keep the
disk that they use. *fcvm image rm* is the same.

# OPTIONS

*-f*, *--force*
	Nothing needs forcing, so this changes nothing.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm tag fcvm:busybox spare
fcvm rmi spare
```

# SEE ALSO

*fcvm*(1), *fcvm-images*(1), *fcvm-prune*(1)
