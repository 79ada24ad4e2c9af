fcvm-prune(1)

# NAME

fcvm-prune - remove unused images and cached snapshots

# SYNOPSIS

*fcvm prune* [*-a*] [*--cache*] [*--filter* _KEY_=_VALUE_]...

# DESCRIPTION

Removes the images that have no tag and that no VM or snapshot uses, with their cached snapshots. It prints what it has
removed, and the room that this has freed. What interrupted pulls and pushes had kept goes too, whatever the filters.

# OPTIONS

*-a*, *--all*
	Remove unused ones with tags too, but for *fcvm:busybox*.

*--cache*
	Also remove the cached snapshots that no VM uses.

*-f*, *--force*
	It never asks, so this changes nothing.

*--filter* _KEY_=_VALUE_
	Remove only what passes, as in *fcvm-system-prune*(1). *dangling=false* is the same as *-a*.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm prune --cache
```

# SEE ALSO

*fcvm*(1), *fcvm-images*(1), *fcvm-rmi*(1), *fcvm-snapshots*(1), *fcvm-system-prune*(1)
