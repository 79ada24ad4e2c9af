fcvm-wait(1)

# NAME

fcvm-wait - wait for VMs to end

# SYNOPSIS

*fcvm wait* _VM_...

# DESCRIPTION

Waits for VMs to end, and prints their exit statuses. A VM that is created or suspended has none, and that is a failure.

# OPTIONS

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
