fcvm-system-prune(1)

# NAME

fcvm-system-prune - remove stopped VMs, and unused images and cached snapshots

# SYNOPSIS

*fcvm system prune* [*-a*] [*-f*] [*--volumes*] [*--filter* _KEY_=_VALUE_]...

# DESCRIPTION

Removes stopped VMs as *fcvm-container-prune*(1) does, then the cached snapshots that no VM uses, and then the images
that have no tag and that no remaining VM or snapshot uses, and the networks that no remaining VM is in. It never removes a user's snapshot or a named volume.

For *--filter*, an image's age is that which *fcvm-images*(1) shows. A cached snapshot has no labels, and its age is that
of its last use. It goes with its image whatever the filter.

@include prune-question

# OPTIONS

*-a*, *--all*
	Remove unused images with tags too, but for *fcvm:busybox*.

*--volumes*
	Also remove the VMs that have an anonymous volume, or their own copy of a named one. As in Docker, named volumes
	stay even with *-a*. The unused ones are listed, and *fcvm volume prune -a* removes them.

@include prune-options

@include help-options

# DESCRIPTORS

@include prune-descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include prune-status

# EXAMPLE

```
fcvm system prune -f --filter until=24h --filter "label!=keep"
```

# SEE ALSO

*fcvm*(1), *fcvm-container-prune*(1), *fcvm-volume-prune*(1), *fcvm-prune*(1), *fcvm-system-df*(1)
