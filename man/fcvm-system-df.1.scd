fcvm-system-df(1)

# NAME

fcvm-system-df - show what takes the store's room

# SYNOPSIS

*fcvm system df* [*-v*] [*--json*]

# DESCRIPTION

Prints a row for each of *images*, *containers*, *snapshots*, *cache*, *volumes* and *other*, and their *total*, which is
what *du*(1) gives for the store. The others are its remaining directories, such as _guests_ and _tmp_, and "." for
its own records.

*ACTIVE*
	Images and volumes that a VM or a snapshot needs, VMs that are neither *exited* nor *created*, snapshots that have
	a clone, and cached snapshots that a VM is using.

*SIZE*
	The blocks that are allocated. Objects share files by hard links, and such a file counts in one row: an image's
	disk under *images*, for example, and a snapshot's memory under *snapshots*, however many VMs have them.

*OWN*, *SHARED*
	What would come back if one object alone went, summed over the row; and the rest of the size. A file that has a
	link outside the store is shared.

*RECLAIMABLE*
	What *fcvm volume prune -a* and then *fcvm system prune -a --volumes* would free.

Symbolic links are not followed. A directory that cannot be read is left out, with a warning. Blocks that btrfs or XFS
shares by reflink count for each file that has them, so less may come back there.

# OPTIONS

*-v*, *--verbose*
	List each object too. Its size has all of its files, so these sizes do not add up to the total.

*--json*
	Print an object. Its *summary* is an array of the rows, with *type*, *count*, *active*, *size_bytes*,
	*shared_bytes*, *own_bytes* and *reclaimable_bytes*, and *missed_directories* counts those that were left out. With *-v*,
	each of its *objects* has a *type*, the *name* of its directory, the *title* that the table shows, whether it is
	*active*, and the first three sizes.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm system df -v
fcvm system df --json | jq '.summary[] | select(.type == "total").size_bytes'
```

# SEE ALSO

*fcvm*(1), *fcvm-system-prune*(1), *fcvm-volume-prune*(1), *fcvm-store*(5)
