fcvm-export(1)

# NAME

fcvm-export - write a container's files as a tar

# SYNOPSIS

*fcvm export* [*-o* _FILE_] _VM_

# DESCRIPTION

Writes the files that *fcvm-commit*(1) would put into an image, and takes the same VMs. *fcvm-import*(1) makes an image of the result.

Holes in files are written out as zeros. So a container is refused if its files' lengths come to 256 GiB more than its *--rootfs-size*.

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
fcvm run --name build fcvm:busybox touch /made
fcvm export build | tar -t made
```

# SEE ALSO

*fcvm*(1), *fcvm-commit*(1), *fcvm-import*(1), *fcvm-cp*(1)
