fcvm-volume-inspect(1)

# NAME

fcvm-volume-inspect - print named volumes' records

# SYNOPSIS

*fcvm volume inspect* [*-f* _TEMPLATE_] _NAME_...

# DESCRIPTION

Prints the array of *--json* in *fcvm-volume-ls*(1) for these volumes.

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
fcvm volume create data
fcvm volume inspect data | jq -r '.[].mountpoint'
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-ls*(1)
