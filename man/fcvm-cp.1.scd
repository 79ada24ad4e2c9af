fcvm-cp(1)

# NAME

fcvm-cp - copy files into or out of a container

# SYNOPSIS

*fcvm cp* [*-a*] [*-L*] _VM_:_PATH_ (_PATH_ | *-*)++
*fcvm cp* [*-a*] [*-L*] (_PATH_ | *-*) _VM_:_PATH_

*fcvm-cp* [*--archive*] [*--follow-link*] _SOURCE_ _TARGET_

# DESCRIPTION

*fcvm cp* copies a file or a tree with its modes, times and links. The guest's own
busybox does the work there, so the image needs no tools. A container's relative paths
start at its root. Write a local path that has a colon as _./a:b_.

For a VM that is created or stopped, a guest is started that has its disk and mounts and runs no workload. A start of the VM waits until
the copy is done. A suspended VM is refused, and so is one whose mount has lost its source; *fcvm-export*(1) needs no mounts.

If the target is a directory, the source is copied into it; a source that ends in "/."
stands for its contents. Otherwise the copy takes the target's name, in a directory that
must exist. A directory never replaces a file.

*-* is a tar stream: written to standard output, or read from standard input and unpacked
in the target directory. That one may be compressed with gzip, bzip2, xz or zstd, and no path in it may lead above the target.

The guest is not trusted. Whatever it sends, nothing outside the target is written, and
no device, set-uid or set-gid file is made on the host. It has a minute to say what a path is.

# OPTIONS

*-a*, *--archive*
	Keep the files' owners. Otherwise they belong to root in the container, and to the
	caller on the host.

*-L*, *--follow-link*
	If the source is a symbolic link, copy what it leads to.

*-q*, *--quiet*
	It shows no progress, so this changes nothing.

@include help-options

# THE PROGRAM

*fcvm-cp* does the work of the verb, and takes the same operands.

# OPTIONS OF THE PROGRAM

*--archive*, *--follow-link*
	As for the verb. They come before the operands.

@include help-options

# DESCRIPTORS

Standard input or output carries the tar stream of *-*. Messages go to standard error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status
A file replaces another only once it is whole, so there must be room for both. On the host, the files that were copied before
a failure stay. In a container, no file takes its place until all have arrived, unless they go into a directory that the copy makes;
that is left as far as it came. A copy that is killed can leave its unfinished files under names that start with _.fcvm-cp-_.

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
mkdir site && echo hello >site/index.html
fcvm cp site/. web:/etc
fcvm-cp web:/etc/index.html - | tar -t
```

# SEE ALSO

*fcvm*(1), *fcvm-exec*(1)
