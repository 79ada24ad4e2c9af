fcvm-port(1)

# NAME

fcvm-port - show where a VM's ports are published

# SYNOPSIS

*fcvm port* _VM_ [_PORT_[/_PROTOCOL_]]

# DESCRIPTION

Prints a line such as "80/tcp -> 127.0.0.1:8080" for each published port, or the host's
address and port for the guest's _PORT_.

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
fcvm run -d --name web -p 80 fcvm:busybox httpd -f -h /etc
fcvm port web 80
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-inspect*(1)
