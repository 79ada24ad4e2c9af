fcvm-volume-create(1)

# NAME

fcvm-volume-create - make named volumes

# SYNOPSIS

*fcvm volume create* [*--driver* *local*|*disk*] [*--size* _SIZE_] [*--label* _KEY_[=_VALUE_]]... _NAME_...

# DESCRIPTION

Makes volumes, unless they exist. *fcvm-run*(1) does so too, with the driver *local*.

A volume that exists keeps its labels and all that it holds. If it has another driver or size than
one that is given, the command fails.

# OPTIONS

*-d*, *--driver* *local*|*disk*
	A *local* volume, the default, is a directory of the host. A *disk* is a file system of its own,
	which is formatted when a VM first uses it. One VM uses it at a time, and that VM's snapshots and forks copy none of it.

*--size* _SIZE_
	The size of a disk, from 16m to 8t, rounded up to a MiB. The default is 16g. Only what is written takes
	space. It needs *--driver disk*.

*-o*, *--opt* *size=*_SIZE_
	The same, as Docker spells it. There is no other such option.

*--label* _KEY_[=_VALUE_]
	Add a label to the volume's record. It may be repeated.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm volume create data
fcvm run -v data:/data fcvm:busybox touch /data/kept
fcvm volume create --driver disk --size 2g --label app=shop database
```

# SEE ALSO

*fcvm*(1), *fcvm-volume-ls*(1), *fcvm-volume-rm*(1), *fcvm-run*(1)
