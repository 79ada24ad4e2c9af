fcvm-kill(1)

# NAME

fcvm-kill - send a signal to workloads

# SYNOPSIS

*fcvm kill* [*-s* _SIGNAL_] _VM_...

# DESCRIPTION

Sends SIGKILL to workloads, after which no restart policy starts them again. Any other signal for a VM that is starting waits for its workload.

# OPTIONS

*-s*, *--signal* _SIGNAL_
	Send this signal.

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
fcvm kill -s HUP nap
```

# SEE ALSO

*fcvm*(1), *fcvm-stop*(1), *fcvm-wait*(1), *fcvm-rm*(1)
