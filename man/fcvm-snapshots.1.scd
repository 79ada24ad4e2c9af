fcvm-snapshots(1)

# NAME

fcvm-snapshots - list snapshots

# SYNOPSIS

*fcvm snapshots* [*-q*] [*--json*] [*--cache*] [*--cannot-run*]

# DESCRIPTION

Lists snapshots as a table, with their parents, the space that each added, and its space with its
parents'. A parent that is not in the store is marked as removed, or as elsewhere if the snapshot was imported or pulled. *fcvm snapshot ls* is the same.

One that needs another VMM, release of it or CPU is marked "(cannot run)". Its record then has the
reason in *cannot_run*, which *fcvm-snapshot-verify*(1) prints too.

# OPTIONS

*-q*, *--quiet*
	Print only their tags.

*--json*
	Print an array of their records, which *fcvm-store*(5) describes.

*--cache*
	List those that *fcvm-run*(1) took by itself.

*--cannot-run*
	List only those that this host and its VMM cannot run.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run fcvm:busybox true
fcvm snapshots --cache
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-create*(1), *fcvm-snapshot-rm*(1), *fcvm-prune*(1)
