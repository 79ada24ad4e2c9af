fcvm-pause(1)

# NAME

fcvm-pause - freeze all processes of containers

# SYNOPSIS

*fcvm pause* _VM_...

# DESCRIPTION

Freezes each container's processes until *fcvm-unpause*(1). They get no signal and no CPU time, and the VM keeps its memory and its
connections. Its health check rests. *fcvm-suspend*(1) frees the memory too.

Meanwhile *exec* is refused, and *cp*, *commit* and *exec --vm* work. *stop* unpauses the VM so that it can end. Its clones and forks
run, and so does the VM itself after a suspension.

A VM that is paused already is refused. So are a bare machine and a clone of a snapshot of fcvm 0.2.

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

*fcvm*(1), *fcvm-unpause*(1), *fcvm-suspend*(1)
