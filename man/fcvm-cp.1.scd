fcvm-cp(1)

# NAME

fcvm-cp - copy files into or out of a running container

# SYNOPSIS

*fcvm-cp* [*--archive*] [*--follow-link*] _VM_:_path_ (_path_ | *-*)++
*fcvm-cp* [*--archive*] [*--follow-link*] (_path_ | *-*) _VM_:_path_

# DESCRIPTION

*fcvm-cp* copies a file or a tree with its modes, times and links. The guest's own
busybox does the work there, so the image needs no tools. A container's relative paths
start at its root. Write a local path that has a colon as _./a:b_.

If the target is a directory, the source is copied into it; a source that ends in "/."
stands for its contents. Otherwise the copy takes the target's name, in a directory that
must exist. A directory never replaces a file.

*-* is a tar stream: written to standard output, or read from standard input and unpacked
in the target directory.

The guest is not trusted. Whatever it sends, nothing outside the target is written, and
no device, set-uid or set-gid file is made on the host.

# OPTIONS

*--archive*
	Keep the files' owners. Otherwise they belong to root in the container, and to the
	caller on the host.

*--follow-link*
	If the source is a symbolic link, copy what it leads to.

*--help*, *--version*
	Print that, and exit.

# EXIT STATUS

0, or 125 with one line on standard error. Files copied before a failure stay.

# EXAMPLE

```
fcvm-cp site/. web:/var/www
```

# SEE ALSO

*fcvm*(1)
