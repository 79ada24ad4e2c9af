fcvm-rename(1)

# NAME

fcvm-rename - give a VM another name

# SYNOPSIS

*fcvm rename* _VM_ _NAME_

# DESCRIPTION

Renames a VM, whether it runs or not. Its id and its host name stay, and so do its restart policy and the commands that wait for it. In a named network it answers to the new
name, and no longer to the old one.

A VM that is still starting is refused, and so is a running one that fcvm 0.2 started.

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
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm rename web site
```

# SEE ALSO

*fcvm*(1), *fcvm-ls*(1), *fcvm-run*(1)
