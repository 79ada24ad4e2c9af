fcvm-network-ls(1)

# NAME

fcvm-network-ls - list named networks

# SYNOPSIS

*fcvm network ls* [_OPTION_...]

# DESCRIPTION

Lists named networks as a table, with the number of VMs in each.

# OPTIONS

*-q*, *--quiet*
	Print only their names.

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *name* (a regular expression), *id* (a prefix), *label*, or *dangling* (*true* if no VM is in it). Every network has the *driver* bridge, the
	*scope* local and the *type* custom. A network must match every label, and one value of each other key.

*--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

*--json*
	Print an array of objects with *name*, *id*, *created_at*, *subnet*, *internal*, *labels* and *members*. Each member has *vm_id*, *name*, *status*, *address* and *aliases*.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm network create front
fcvm network ls --format '{{.Name}} {{.Internal}}'
```

# SEE ALSO

*fcvm*(1), *fcvm-network-create*(1), *fcvm-network-inspect*(1)
