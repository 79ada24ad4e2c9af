fcvm-save(1)

# NAME

fcvm-save - write images as an archive

# SYNOPSIS

*fcvm save* [*-o* _FILE_] _IMAGE_...

# DESCRIPTION

Writes up to 256 images as one archive, which is both an OCI layout and what *docker save* writes. *fcvm-load*(1), Podman and Docker read it. An
image keeps the name that it was asked for by, and has none if that was its id.

The store keeps no layers, so each image has one, with all of its files. An image that had other layers therefore gets another id.

# OPTIONS

*-o*, *--output* _FILE_
	Write this file, which appears only once it is whole.

@include help-options

# DESCRIPTORS

The archive goes to standard output, unless that is a terminal. Messages go to standard error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm save -o busybox.tar fcvm:busybox
tar -t -f busybox.tar
```

# SEE ALSO

*fcvm*(1), *fcvm-load*(1), *fcvm-commit*(1)
