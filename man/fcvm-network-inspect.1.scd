fcvm-network-inspect(1)

# NAME

fcvm-network-inspect - print the records of named networks

# SYNOPSIS

*fcvm network inspect* [*-f* _TEMPLATE_] _NAME_...

# DESCRIPTION

Prints the array of *--json* in *fcvm-network-ls*(1) for these networks.

# OPTIONS

*-f*, *--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm network create shop
fcvm network inspect -f '{{.subnet}}' shop
```

# SEE ALSO

*fcvm*(1), *fcvm-network-ls*(1)
