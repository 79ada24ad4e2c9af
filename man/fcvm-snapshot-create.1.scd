fcvm-snapshot-create(1)

# NAME

fcvm-snapshot-create - snapshot a running VM

# SYNOPSIS

*fcvm snapshot create* (_VM_ | *--name* _VM_ | *--pid* _PID_) *--tag* _TAG_ [*--compress*]

# DESCRIPTION

Saves a running VM's memory, devices and disk as of one instant. The VM is paused
meanwhile and then carries on; its streams lose and repeat nothing. The snapshot
holds whatever secrets the VM's memory did. It appears whole and on disk, or not at all.

It holds a copy of each writable named volume too. That is refused if another VM or the host writes to
the volume meanwhile, or if it has more than 500 levels of directories.

A clone's snapshot is a diff on the snapshot that it came from, and does not need that to
stay.

# OPTIONS

*--tag* _TAG_
	The snapshot's name.

*--compress*
	Store the memory in zstd chunks, which are expanded as clones need them.

@include vm-choice

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-run*(1), *fcvm-snapshots*(1), *fcvm-snapshot-rm*(1), *fcvm-fork*(1)
