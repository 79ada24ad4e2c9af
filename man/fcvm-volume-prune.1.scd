fcvm-volume-prune(1)

# NAME

fcvm-volume-prune - remove volumes that nothing needs

# SYNOPSIS

*fcvm volume prune* [*-a*] [*-f*] [*--filter* _KEY_=_VALUE_]...

# DESCRIPTION

With *-a*, removes the named volumes that no VM has, running or not, and that no snapshot needs.

As in Docker, it spares named volumes without *-a*. It then only lists them, since an anonymous volume lies inside its
VM and goes with that.

@include prune-question

# OPTIONS

*-a*, *--all*
	Remove named volumes.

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
fcvm volume create --label job=test scratch
fcvm volume prune -af --filter label=job=test
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-rm*(1), *fcvm-container-prune*(1), *fcvm-system-df*(1)
