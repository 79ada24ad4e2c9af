fcvm-create(1)

# NAME

fcvm-create - make a VM, and leave it to be started

# SYNOPSIS

*fcvm create* [_OPTION_...] _IMAGE_ [*--*] [_COMMAND_...]

# DESCRIPTION

Makes a VM as *fcvm-run*(1) would, prints its id, and does not start it. Its variables and proxies are taken now, and its
ports are bound at each start. *fcvm-cp*(1) can put files into it before *fcvm-start*(1).

# OPTIONS

@include record-options

@include container-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment-vm

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm create --name greeter fcvm:busybox cat /greeting
echo hello >greeting && fcvm cp greeting greeter:/
fcvm start -a greeter
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-start*(1), *fcvm-rm*(1), *fcvm*(7)
