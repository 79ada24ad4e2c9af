fcvm-unpause(1)

# NAME

fcvm-unpause - let paused containers go on

# SYNOPSIS

*fcvm unpause* _VM_...

# DESCRIPTION

Undoes *fcvm-pause*(1). A VM that is not paused is refused.

# OPTIONS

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
fcvm pause web
fcvm unpause web
```

# SEE ALSO

*fcvm*(1), *fcvm-pause*(1)
