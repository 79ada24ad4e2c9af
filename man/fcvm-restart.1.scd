fcvm-restart(1)

# NAME

fcvm-restart - stop VMs, and start them again

# SYNOPSIS

*fcvm restart* [*-s* _SIGNAL_] [*-t* _SECONDS_] _VM_...

# DESCRIPTION

Does *fcvm-stop*(1) and then *fcvm-start*(1). A suspended VM is resumed first, so that its workload can end in good order. A VM
that is removed when it ends is refused.

# OPTIONS

*-s*, *--signal* _SIGNAL_
	Send this signal, and not the image's.

*-t*, *--timeout*, *--time* _SECONDS_
	Kill the workload after this long. The default is the VM's *--stop-timeout*, or else 10, and -1 waits for ever.

@include secret-file-option

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment-vm

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm run -d --name web --init fcvm:busybox httpd -f -h /etc
fcvm restart web
```

# SEE ALSO

*fcvm*(1), *fcvm-stop*(1), *fcvm-start*(1)
