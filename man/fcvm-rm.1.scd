fcvm-rm(1)

# NAME

fcvm-rm - remove VMs

# SYNOPSIS

*fcvm rm* [*-f*] [*-v*] _VM_...

# DESCRIPTION

Removes VMs that do not run, with their disks, anonymous volumes, logs, saved memory and own copies of named volumes.

# OPTIONS

*-f*, *--force*
	Kill a running one first, and accept a missing one. The guest writes out its mounts before it
	ends. If it does not in the time that *fcvm*(7) gives, a warning says so.

*-v*, *--volumes*
	Anonymous volumes always go, and named ones never, so this changes nothing.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm rm -f web
```

# SEE ALSO

*fcvm*(1), *fcvm-ls*(1), *fcvm-stop*(1)
