fcvm-suspend(1)

# NAME

fcvm-suspend - save VMs to the disk, and free their memory

# SYNOPSIS

*fcvm suspend* _VM_...

# DESCRIPTION

Saves each VM's memory and devices into its own directory, and ends all of its processes on the host. Its ports are freed. When the
command returns, the state has reached the host's disk and outlasts a reboot. *fcvm-start*(1) resumes the VM.

If the save fails, as on a full disk or because the VM has been asked to end, the VM runs on. Commands of *exec* lose their callers, as in a clone, and a foreground
*fcvm run* exits with 125.

*stop* leaves a suspended VM as it is. *cp*, *commit* and *export* refuse one, since its memory and its disk belong together.

A VM is refused if it is removed when it ends, if it is a bare machine, or if anything rules out a snapshot of it, as *--disk* and
*--nfs* do.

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
fcvm suspend web
fcvm start web
```

# SEE ALSO

*fcvm*(1), *fcvm-start*(1), *fcvm-pause*(1), *fcvm-snapshot-create*(1)
