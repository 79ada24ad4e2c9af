fcvm-inspect(1)

# NAME

fcvm-inspect - print VMs' records

# SYNOPSIS

*fcvm inspect* [_OPTION_...] _VM_...

# DESCRIPTION

Prints those VMs' records as a JSON array. *fcvm-store*(5) describes them. If the first operand is an image and no VM, this is *fcvm-image-inspect*(1).

# OPTIONS

*-f*, *--format* _TEMPLATE_
	Print *json*, or fill in a template for each. *fcvm-format*(7) has Docker's fields, such as .State.Running.

*--type* *container*|*image*|*volume*|*network*
	Inspect objects of this kind.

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
