fcvm-snapshot-serve(1)

# NAME

fcvm-snapshot-serve - serve a snapshot's memory to clones

# SYNOPSIS

*fcvm snapshot serve* _TAG_ [*--memory* *shared*|*uffd*]

# DESCRIPTION

Serves a snapshot's memory until it is stopped, and prints its process id when it is ready. Clones
end if their server does, so it stops only after them, unless it is signalled twice. See
*fcvm-uffd*(1).

# OPTIONS

*--memory* *shared*|*uffd*
	With *shared*, the default, clones share their pages. *uffd* is for Firecracker, and gives each its
	own.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

*FCVM_BASE_DIR*, *FCVM_LOG* and *FCVM_NO_IO_URING*; see *fcvm-config*(5).

# EXIT STATUS

0 if no VM needed it when it ended, and otherwise 125.

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot serve warm | {
    read -r server
    fcvm snapshot run --pid "$server" --exec 'hostname'
    kill "$server"
}
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-run*(1), *fcvm-uffd*(1)
