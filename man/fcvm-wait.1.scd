fcvm-wait(1)

# NAME

fcvm-wait - wait for VMs to end

# SYNOPSIS

*fcvm wait* [*--condition* _LIST_] _VM_...

# DESCRIPTION

Waits for VMs to end, and prints their exit statuses. A VM that is created or suspended has none, and that is a failure.

# OPTIONS

*--condition* _LIST_
	Wait until any of these holds: *created*, *running*, *healthy*, *unhealthy*, *paused*, *suspended*, *exited* or *removed*. They have commas between, or the option is repeated. Podman's
	*configured* and *initialized* stand for the first, and its *stopped* and *removing* for the last two.

	It prints the exit status for *exited*, and otherwise -1, as Podman does. It waits for a VM that has yet to be started. It fails if the VM is removed, and if only a health is wanted and the VM
	has exited. A VM with no health check is healthy once it has started. A pause or a health that lasts only a moment can be missed; *fcvm-events*(1) has each.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

The VMs' own statuses do not affect it.

# EXAMPLE

```
fcvm run -d --name job fcvm:busybox sh -c 'exit 3'
fcvm wait job
```

# SEE ALSO

*fcvm*(1), *fcvm-logs*(1), *fcvm-stop*(1), *fcvm-rm*(1)
