fcvm-tag(1)

# NAME

fcvm-tag - give an image another name

# SYNOPSIS

*fcvm tag* _IMAGE_ _NAME_

# DESCRIPTION

Gives an image another name, which may have a tag but no digest. It prints nothing.

# OPTIONS

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm tag fcvm:busybox tools:1
```

# SEE ALSO

*fcvm*(1), *fcvm-images*(1), *fcvm-rmi*(1)
