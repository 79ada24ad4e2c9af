fcvm-inspect(1)

# NAME

fcvm-inspect - print VMs' records

# SYNOPSIS

*fcvm inspect* [*-f* _TEMPLATE_] _VM_...

# DESCRIPTION

Prints those VMs' records as a JSON array. *fcvm-store*(5) describes them.

# OPTIONS

*-f*, *--format* _TEMPLATE_
	Print a line for each, as *fcvm-ls*(1) does.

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
fcvm inspect -f '{{.config.memory_mib}}' web
```

# SEE ALSO

*fcvm*(1), *fcvm-ls*(1), *fcvm-store*(5)
