fcvm-snapshot-serve(1)

# NAME

fcvm-snapshot-serve - serve a snapshot's memory to clones

# SYNOPSIS

*fcvm snapshot serve* _TAG_ [*--memory* *shared*|*uffd*] [*--pool* _COUNT_]

# DESCRIPTION

Serves a snapshot's memory until it is stopped, and prints its process id when it is ready. Clones
end if their server does, so it stops only after them, unless it is signalled twice. See
*fcvm-uffd*(1).

# OPTIONS

*--memory* *shared*|*uffd*
	With *shared*, the default, clones share their pages. *uffd* is for Firecracker, and gives each its
	own.

*--pool* _COUNT_
	Also keep this many clones restored, from 1 to 1,024, and print the id only once they are. *fcvm snapshot run --pid* claims one, and the pool replaces it. A member is used once, and its workload
	does not run until then. Members show in *fcvm ls -a* as *pooled*, have no events, and end with the server.

	They have the snapshot's settings, and this command's environment and limits. A snapshot is refused if it has a secret or a mount that its clones would share, is of a member of a named network, or is from *fcvm boot* or fcvm 0.2.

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
fcvm snapshot serve warm --pool 2 | {
    read -r server
    fcvm snapshot run --pid "$server" --exec 'hostname'
    kill "$server"
}
```

# SEE ALSO

*fcvm*(1), *fcvm-pool*(1), *fcvm-snapshot-run*(1), *fcvm-uffd*(1)
