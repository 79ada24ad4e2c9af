fcvm-disk(1)

# NAME

fcvm-disk - serve a disk that is a stack of layers, or write it out as one file

# SYNOPSIS

*fcvm-disk serve* [_OPTION_...] _DIRECTORY_ _NAME_++
*fcvm-disk flatten* _DIRECTORY_ _NAME_ > _FILE_++
*fcvm-disk check*

# DESCRIPTION

A disk that a VM writes to is a stack of sealed layers under one that takes the writes, as
*fcvm-store*(5) describes. *fcvm-run*(1) starts one *fcvm-disk serve* for each. The disk is _NAME_ in _DIRECTORY_: _scratch.ext4_ or
_disk.N_ in a snapshot or in a VM's _layers/_, and _volume.ext4_ in a volume's _layers/_. Both commands refuse the directory of a VM that is running, or of its volume.
A volume's files are in the directory _data_ of its file system.

*serve*
	Offers the disk as a file on a FUSE mount that is in no directory. That needs _/dev/fuse_ and, without root, a user namespace.
	Without *--control-fd* it prints a path to the file, and flushes and ends when its input does. It refuses a snapshot, which must not change.

*flatten*
	Writes a plain, sparse image of the disk to standard output, which must be an empty file.

*check*
	Fails, and says why, if no disk can be served here.

A table says which layer has each page of 4 KiB, so a read goes straight to one file. The table is filled 128 MiB of the disk at a time,
when that part is first used, and takes 8 bytes a page. A disk is whole pages, up to 8 TiB, and has at most 32 layers.

After a flush, all earlier writes are on the host's disk. If a write or a flush fails there, as when that disk is full, the
server says why and ends.

From 16 layers on, each seal starts a merge in the background. It takes the highest layers, down to one that is larger than all above it. At 32 layers the next
seal waits for a merge, which is refused unless the host's disk has twice the room that it takes.

# SERVE

*--read-only*
	Take no writes. The disk may then be a snapshot's.

*--temporary*
	Ignore flushes, for a disk that need not outlive the host.

*--unordered*
	Keep the files up to date after each write, for a guest that never flushes. After a power cut, a page that was written since the last flush may
	be zeros.

*--read-ahead*
	Give the file a page cache, which the kernel reads ahead into. That is for Firecracker, whose requests are small. Otherwise only the layers are cached.

*--control-fd* _FD_
	Take a runner's requests on this socket, as in *fcvm-link*(7), and end when it closes. The runner holds the directory's lock.

*--wish-fd* _FD_
	Send a byte of 0 on this socket 10 seconds after a write, if the disk's own layers take 32 MiB or more. The runner then has the guest say what is free.
	With *--read-ahead*, send a 1 after each 32 MiB, at which the runner drops the file's cache.

*--fetcher-fd* _FD_
	Ask on this socket for the parts of a layer that have not arrived, as in *fcvm-store*(5). Without it, such a layer is refused.

*--trace-fd* _FD_
	Append the same requests to this file, for each read of a layer that the disk had at the start.

*--store-fd* _FD_
	The store into whose stages it may link layers.

# OPTIONS

@include help-options

# DESCRIPTORS

The path or the image goes to standard output, and messages to standard error.

# ENVIRONMENT

*FCVM_LOG* and *FCVM_UNCONFINED*, as in *fcvm-config*(5).

# EXIT STATUS

0 on success, and otherwise 125.

# EXAMPLE

```
fcvm-disk flatten /var/lib/fcvm/volumes/pgdata/layers volume.ext4 >pgdata.img
debugfs -R 'ls /data' pgdata.img
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-store*(5), *fcvm-link*(7)
