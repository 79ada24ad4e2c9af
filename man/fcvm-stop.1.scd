fcvm-stop(1)

# NAME

fcvm-stop - ask workloads to end, and wait until they have

# SYNOPSIS

*fcvm stop* [*-s* _SIGNAL_] [*-t* _SECONDS_] _VM_...

# DESCRIPTION

Sends the image's stop signal, and waits for the VM to end. Kills it after 10 seconds.

# OPTIONS

*-s*, *--signal* _SIGNAL_
	Send this signal.

*-t*, *--timeout*, *--time* _SECONDS_
	Kill it after this long. -1 waits for ever.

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

*fcvm*(1), *fcvm-kill*(1), *fcvm-wait*(1), *fcvm-rm*(1)
