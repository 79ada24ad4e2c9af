fcvm-commit(1)

# NAME

fcvm-commit - make an image from a container's files and settings

# SYNOPSIS

*fcvm commit* [_OPTION_...] _VM_ [_IMAGE_]

# DESCRIPTION

Adds an image to the store, names it _IMAGE_, and prints its id. It has the container's files, with their deletions, owners, modes, links
and extended attributes. Times are in whole seconds. Volumes, other mounts and sockets are left out. *fcvm-save*(1) takes it to Podman or Docker, and *fcvm-push*(1) to a registry.

Its settings are those of the VM's image, with the VM's entrypoint, command, variables, user, working directory, labels, stop signal and *--health-cmd*. So a
secret that was given with *-e* is in the image. Proxy variables that fcvm passed on are not.

The VM may be created, running, paused or stopped. A running one is frozen while its disk is copied, so the image is of one instant. A
suspended one is refused, and so is a file whose name starts with ".wh.", which no layer can hold. The limits of *fcvm-image*(1) apply.

The guest's disk is read by a confined program, and the host's kernel never mounts it.

# OPTIONS

*-a*, *--author* _NAME_
	The image's author.

*-c*, *--change* _INSTRUCTION_
	Apply a line of a Dockerfile to its settings: *CMD*, *ENTRYPOINT*, *ENV*, *EXPOSE*, *LABEL*, *STOPSIGNAL*, *USER*, *VOLUME* or
	*WORKDIR*. It may be repeated.

*-m*, *--message* _TEXT_
	A comment for its history.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run --name build fcvm:busybox sh -c 'echo hello >/greeting'
fcvm commit -c 'CMD ["cat", "/greeting"]' build greeter
fcvm run greeter
```

# SEE ALSO

*fcvm*(1), *fcvm-export*(1), *fcvm-save*(1), *fcvm-images*(1)
