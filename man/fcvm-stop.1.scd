fcvm-stop(1)

# NAME

fcvm-stop - ask workloads to end, and wait until they have

# SYNOPSIS

*fcvm stop* [*-s* _SIGNAL_] [*-t* _SECONDS_] [*--for-shutdown*] _VM_...

# DESCRIPTION

Sends the image's stop signal, and waits for the VM to end. Kills the workload after the *--stop-timeout* that it was made with, by default 10 seconds. Either way, the guest writes out its
disk and its mounts, and when the command returns they have reached the host's disk. The VM stays for *fcvm-start*(1), unless it is
one that leaves nothing; see *fcvm*(7).

A VM that does not run is left as it is, and its restart policy starts it no more.

# OPTIONS

*-s*, *--signal* _SIGNAL_
	Send this signal.

*-t*, *--timeout*, *--time* _SECONDS_
	Kill it after this long. -1 waits for ever.

*--for-shutdown*
	The host is going down, so a VM with *--restart unless-stopped* is still to start at the next boot.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm run -d --name nap --init fcvm:busybox sleep 1d
fcvm stop -t 30 nap
```

# SEE ALSO

*fcvm*(1), *fcvm-start*(1), *fcvm-kill*(1), *fcvm-wait*(1), *fcvm-rm*(1)
