fcvm-fusepipe(1)

# NAME

fcvm-fusepipe - serve a directory as FUSE over any stream, and mount it

# SYNOPSIS

*fcvm-fusepipe* *serve* [_option_...] _PATH_++
*fcvm-fusepipe* *mount* [_option_...] _PLACE_ [_command_...]++
*fcvm-fusepipe* *unpack* [*--owners* _DIR_] _PATH_ _WORKPLACE_++
*fcvm-fusepipe* *seed* [_option_...] _PLACE_ _PATH_ _WORKPLACE_++
*fcvm-fusepipe* *--help* | *--version*

# DESCRIPTION

*fcvm-run*(1) starts one server for each volume, whose client is the guest's agent. The
first two commands also work by themselves, over a socket, a pair of pipes or *ssh*(1). Neither
encrypts or authenticates.

# SERVE

Serves the directory or regular file _PATH_ on standard input and output until the
client goes. It does not trust the client: no request reaches outside _PATH_, and
one that no kernel would send ends the server.

*--fd* _FD_
	Use this descriptor for both directions.

*--read-only*
	Refuse every change.

*--delegated*
	Let the client's kernel cache writes. It then ignores others' changes to the files
	that it knows, so it must be the only writer.

*--suid*
	Give files the set-uid and set-gid bits that the client sets and, as root, its
	capabilities. Otherwise only clients see those.

*--dev*
	As root, make real device nodes, and let the client change the owner and mode of
	those that are there. Otherwise an empty file stands in for each.

*--acl*
	Have the client's kernel enforce POSIX access control lists of up to 511 entries, and give new files their
	directory's default one. They are kept in attributes of the server's own, and grant nothing on the host.

*--owners* _DIR_
	Keep here the records of files that take no extended attributes. The default is
	_owners_ in fcvm's store.

*--control-fd* _FD_
	At each SNAPSHOT on this socket, write the state to the file that comes with it, as
	in *fcvm-link*(7). End when it closes.

*--state-fd* _FD_
	Go on from such a state, for a clone of the client. _PATH_ may be another than it was. It fails
	unless it can give the client its open files and locks again.

*--keep-fd* _FD_
	Keep this descriptor open. A tree from *open_tree*(2) has its mounts only for so long.

*--numbers-fd* _FD_
	_PATH_ was made by *unpack*, which wrote this. Show the inode numbers that its files first had, and
	keep owners in records even as root.

*--stamps*
	Note each file that the client comes upon, for a state that holds only while those are unchanged.

*--trace-fd* _FD_
	Print traces here, and not on standard error.

As root, files have the owners that the client gives them. Otherwise all belong to the
user, who can read, write and delete them; the user's own are shown as belonging to whoever
mounted, and others' to 65534. What the host's file cannot have is in a record; see
*fcvm-store*(5).

The server watches with *inotify*(7) what the client has cached, and tells it of each change. Where it has no watch, or the file system
is not a local one, the client asks again after 0.8 s. All of a user's servers together take at most half of that user's
instances and watches. They count those by locks on the limits' files in _/proc/sys/fs/inotify_.

# MOUNT

Mounts what a server offers on _PLACE_, and stays until that is unmounted or it gets SIGHUP,
SIGINT or SIGTERM. The server is on the standard input and output of _command_, or else on
its own. Without root it needs *fusermount3*(1). The kernel must be 5.2 or later. Names and attributes are cached until
they change only as root and from 6.2 on. Unlike a guest's mount, this one raises no inotify events for the server's side.

*--fd* _FD_
	Use this descriptor for both directions.

*--allow-other*
	Let other users in.

*--ready-fd* _FD_
	Write a newline here once the server has answered, and close it.

# UNPACK

Fills the empty directory _PATH_ from the copy of *fcvm-store*(5) on standard input, which must be a file and
is not trusted. It writes the inode numbers to standard output. *fcvm-run*(1) uses this and the next before
a VM starts. Both work in the directory _WORKPLACE_, on the same file system.

*--owners* _DIR_
	As for *serve*.

# SEED

Reads an image's ext4 on standard input. It copies the directory at _PLACE_ to _WORKPLACE/seed_, for
the caller to move into _PATH_, and gives _PATH_ that directory's owner and mode.

*--no-files*
	Copy nothing.

*--suid*, *--dev*, *--owners* _DIR_
	As for *serve*.

# OPTIONS

These stand alone, or after a command.

@include help-options

# DESCRIPTORS

Standard input and output carry the stream, unless *--fd* or a _command_ does. Messages go to
standard error. *serve* closes any other descriptor that no option names.

# ENVIRONMENT

*FCVM_FUSE_READERS*
	How many requests the server works on at once, from 1 to 256. The default is 16. Threads
	start as they are needed, and waits for locks do not count.

*FCVM_NO_WRITEBACK_CACHE*
	If set, and not to 0, *--delegated* has no effect.

*FCVM_NO_XATTR_FASTPATH*
	If set, and not to 0, the client's kernel asks for *security.capability* before each write,
	and not only before the first.

*FCVM_NO_IO_URING*
	If set, and not to 0, file I/O is plain calls, as it is where io_uring is disabled.
	Writes of up to 16 KiB always are.

*FCVM_FUSE_TRACE_RATE*
	For the client: have the server print a line for one request in _N_. *total* is from the
	client's kernel and back; *server*, from its arrival to its answer; and *fs*, the part of
	that on the host's files. Requests that have no answer, and some for locks, are left out.

# LIMITS

[[ One read or write; larger ones are split
:> 512 KiB
|  Open files and directories, and the descriptors' hard limit
:  65,536
|  Files that the client has in use or cached
:  4,194,304
|  A path from the root
:  64 KiB
|  Pairs of a process and a file with locks of *fcntl*(2)
:  16,384
|  Requests that wait for a lock
:  4,096
|  Mount points, with the directories above them
:  4,096
|  Changes that wait to raise their events in a guest
:  16,384
|  Levels of directories in a copy or a seed
:  500

Whenever it has learnt of 100,000 more files, a client that is root forgets those not in use.

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm-fusepipe mount ~/remote ssh other fcvm-fusepipe serve projects &
```

# SEE ALSO

*fcvm*(1), *fcvm-store*(5), *fcvm-link*(7)
