fcvm-info(1)

# NAME

fcvm-info - describe the host and the store

# SYNOPSIS

*fcvm info* [*-f* _TEMPLATE_]

# DESCRIPTION

Prints the release, the numbers of VMs and images, the VMM that a new VM would get, the host's size, and the store's place. *fcvm system info* is the same. To find out why something does
not work, use *fcvm-doctor*(1).

# OPTIONS

*-f*, *--format* _TEMPLATE_
	Print *json*, or fill in a template of *fcvm-format*(7). The fields
	are .ServerVersion, .Containers, .ContainersRunning, .ContainersPaused, .ContainersStopped, .Images, .KernelVersion, .OSType, .Architecture, .NCPU, .MemTotal, .Name and .DockerRootDir, as in Docker; and .VMM and .Accelerator, which are empty if .VMMError is not.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm info -f '{{.VMM}} {{.Accelerator}}'
```

# SEE ALSO

*fcvm*(1), *fcvm-doctor*(1), *fcvm-system-df*(1)
