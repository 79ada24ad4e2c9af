fcvm-volume-create(1)

# NAME

fcvm-volume-create - make named volumes

# SYNOPSIS

*fcvm volume create* _NAME_...

# DESCRIPTION

Makes volumes, unless they exist. *fcvm-run*(1) does so too.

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
fcvm volume create data
fcvm run -v data:/data fcvm:busybox touch /data/kept
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-ls*(1), *fcvm-volume-rm*(1), *fcvm-run*(1)
