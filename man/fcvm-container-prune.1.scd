fcvm-container-prune(1)

# NAME

fcvm-container-prune - remove stopped VMs

# SYNOPSIS

*fcvm container prune* [*-f*] [*--volumes*] [*--filter* _KEY_=_VALUE_]...

# DESCRIPTION

Removes the VMs that are *exited* or *created*, with their disks and logs. A VM that is running, paused, suspended or
restarting stays. So does one whose record cannot be read, and one whose restart policy is to start it at boot.
*fcvm-rm*(1) removes those.

@include prune-question

# OPTIONS

*--volumes*
	Also remove the VMs that have an anonymous volume, or their own copy of a named one. Those volumes cannot outlive
	their VM, so it is otherwise kept, with a line that says so.

@include prune-options

@include help-options

# DESCRIPTORS

@include prune-descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include prune-status

# EXAMPLE

```
fcvm run --name done --label job=test fcvm:busybox true
fcvm container prune -f --filter label=job=test
```

# SEE ALSO

*fcvm*(1), *fcvm-rm*(1), *fcvm-system-prune*(1), *fcvm-system-df*(1)
