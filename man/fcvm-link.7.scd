fcvm-link(7)

# NAME

fcvm-link - the protocol between fcvm-run and a guest's agent

# DESCRIPTION

This is version 7. An agent of version 6 takes no authority, and one of version 5 also cannot have its workload adopted. One of version 4 also has no time-outs, cannot pause, ignores the flags of FREEZE, and no process of its own dies whole. It runs over any byte stream: on Firecracker the agent connects to
vsock port 1023, and on QEMU it opens the first virtio serial port. A snapshot holds
the agent that took it, so a host speaks every earlier version. The host trusts nothing
that it receives. Numbers are little-endian.

# CONNECTIONS

Each direction is one sequence of bytes, which outlives connections. A connection opens
with a greeting from the host and then one from the agent:

[[ Offset
:[ Size
:< Contents
|  0
:  8
:  "fcvmlink"
|  8
:  4
:  The sender's version
|  16
:  8
:  The session, which the host chooses at random
|  24
:  8
:  How many bytes of the sequence the sender has received

Anything in the guest may be able to call the vsock port. So while the link is up, the host closes
other connections unanswered, and it closes those that are waiting when FROZEN arrives. The agent
connects before the container has started, and again after a save, while the container is frozen.

Each end then resends from where the other stands. It keeps what it sent until a
greeting or an ACK covers it, and sends an ACK for every 128 KiB received. An agent that
hears a new session has been booted or cloned, and both sequences start from zero.

# FRAMES

A frame has a type (1 byte), a stream (1), two zero bytes, a channel (4), the payload's
length (4, at most 4 MiB) and the payload. Frames of unknown types are ignored.

Unless said otherwise, a payload is fields: a tag (2 bytes), a length (4) and the value.
A number has 8 bytes, and text has no terminator. Unknown fields are ignored. Below,
numbers in parentheses are types and tags.

## The VM, on channel 0

*ACK* (1)
	_offset_ (1): the bytes received so far.

*IDENTITY* (32), from the host
	_time_ in nanoseconds (14), _seed_ (15) and _hostname_ (16). The first frame of a
	session. The agent applies them, waits for a clone's volumes to resume, thaws the container, and answers *READY* (33).

	With _peers_ (42), an IPv4 network's address and mask, connections to that network are kept where the others are cut.

	A VM that is booted for the cache gets one that says nothing of its run, and FREEZE before
	any START. It also has the card's _MTU_ (25), or 0 for no network; the text of the
	_resolver_'s file (26); and more lines for _hosts_ (27). The guest's addresses are fixed:
	10.0.2.100/24 through 10.0.2.2, and fd00:1::2/64 through fd00:1::1, both of which must be
	at 02:fc:00:00:00:01. Last comes the volumes' _trace rate_ (33).

*SETTLE* (41), from the host
	Comes before FREEZE in a VM with volumes. The agent freezes the container, has the kernel write
	out and forget what it can, and waits until the servers have dealt with every request. It
	answers *SETTLED* (42), and relays no more until THAW or a new session.

*FREEZE* (34), from the host
	The host sends nothing more. The agent freezes the container, answers *FROZEN* (35),
	and waits for a greeting. The link is now empty, and the VM can be saved, unless FROZEN says
	that the guest _runs VMs_ (35). If the _flags_ (7) are 1, the agent first writes the disk out, so that it is of use without the memory.

*PAUSE* (45), *UNPAUSE* (47), from the host
	The agent freezes the container, and answers *PAUSED* (46); or thaws it. A new session thaws it too.

*RECALL* (43), from the host
	The agent answers *TIMELINE* (44), with a _span_ (36) for each step of this start. Each holds
	fields of its own: its _kind_ (30), which is 0 for the kernel, 1 for an initcall, 2 for the agent
	and 3 for a module; its name as a _message_ (12); and in microseconds its _age_ (37) and _duration_ (38).

*THAW* (36), from the host
	_time_ (14). Sent after the greetings that follow a save.

*CHECK_HEALTH* (37), from the host
	A TCP _port_ (18) on the guest's loopback and the HTTP _request_ (19) to send there, or each
	_argument_ (3) of a command. In milliseconds, the _interval_ (39), _timeout_ (17) and _start period_ (40);
	the _retries_ (41); and a _start interval_ (52), or 0. The agent sends *HEALTH* (38) with _healthy_ (20) and a command's last _status_ (11) at each change, and in each
	new session unless it is still starting.

*MEASURE* (39), from the host
	The agent answers *USAGE* (40): the container's _CPU time_ in microseconds (21),
	_memory_ (22), _memory limit_ (23) and _tasks_ (24). The host also asks to learn whether the guest lives.

## Processes

Channel 1 is the workload, and the host numbers further processes upwards. In a new
session, channel 1 carries on with fresh windows, and the other processes lose their
channels.

*START* (16), from the host
	Each _argument_ (3) and _variable_ (4); _user_ (5), _directory_ (6), _flags_ (7),
	_rows_ (8), _columns_ (9), perhaps a _timeout_ in milliseconds (17), and perhaps an _authority_ (67), which is a certificate for it to trust. The flags are 1 for input, 2 for a terminal, 4 for
	beside the container, 8 for detached, 16 for privileged (an exec gets all capabilities), 32 for under an init, 64 for
	an applet of the guest's busybox, run among the container's files, 128 to hold back
	its EXIT while closed connections are sending their data, and until the mounts and the disk
	are flushed, 256 for SIGKILL and the time-out to end all that it has started, 512 for a workload that runs nothing and only keeps the container open, and 1024 to fail
	unless all writes have reached the VM's disk.

	The workload's also says how its container differs from the usual one. The _container flags_ (43) are 1 for a read-only root, 2 for no new privileges, 4 for not having the usual filter,
	8 for a writable cgroup, 16 for no _/dev/shm_, 32 for _/dev/fuse_ and 64 for _/dev/net/tun_. The bits of _capabilities_ (44) are those in which it differs. There may be a _size of /dev/shm_ (45), an
	_OOM score_ (46) in two's complement, and a seccomp _filter_ (51) as BPF. Each _ulimit_ (47) is a resource's number in 1 byte and its two limits in 8 each. Each further _group_ (48) is a name or number, and each
	_sysctl_ (49) and _cgroup setting_ (50) is _FILE_=_VALUE_.

*STARTED* (17), from the agent
	The command is running. A detached one is not heard of again.

*SIGNAL* (18), *RESIZE* (19), from the host
	_signal_ (10); _rows_ (8) and _columns_ (9).

*EXIT* (20), from the agent
	_status_ (11), _out of memory_ (13), and a _message_ (12) if the command never ran, or the agent killed it.
	It follows all of the process's output, and ends the channel.

## Mounts

Mount _N_ has channel 2147483648 + _N_. On a volume's, stream 0 is from its server, and stream 1
to it. A request may overdraw the credit.

*MOUNT* (48), from the host
	Each comes before the workload's START. The _kind_ (30) is 0 for a volume, 1 for an anonymous
	one, 2 for a disk, 3 for a disk with an overlay, 4 for NFS, 5 for a disk volume, and 6 for a tmpfs. The _flags_ (7) are 1 for
	read-only, 2 for a file, 8 for a volume that has never had files, and 16 for one that is to take none of the image's. It also has a _source_ (31), a
	_target_ (6) and the _options_ (32) of NFS or a tmpfs.

## Pods

A runner with *--pod* passes these on for *fcvm-oci*(1). _src/libfcvm/core/pod.h_ has the layout of _credentials_, _address_ and _route_.

*MOUNT* (48), *UNMOUNT* (49), from the host
	On channel 3221225472 + _N_, they add and drop a share: a volume or a tmpfs that containers can mount. After UNMOUNT, the agent ends its streams once no container has it.

*START* (16), with the flag 2048
	Runs a process in the _container_ (53), with these _credentials_ (54) and its own ulimits, groups, OOM score and flags. With the flag 4096 too, it makes that container, and
	STARTED means that the process waits to be released. The flag 16 then allows all devices.

	Such a one has a _hostname_ (16); the containers whose _PID_ (58), _IPC_ (59) and _UTS_ (60) namespaces it joins; each _masked_ (61) and _read-only_ (62) path; and
	each _mount_ (55), of which the first is the root. A mount holds fields of its own: a _target_ (6), the _flags_ (7) and _propagation_ (57) of *mount*(2), and a _kind_ (30). That is 0 for a new
	file system with a _type_ (65), _source_ (31) and _options_ (32), 1 for a tmpfs that takes the files that it hides, 2 for a _share_ (56), 3 for the guest's device at _source_, 4 for the container's terminals, and 5 for one that an adopted workload keeps, with any new _options_.

	A pod that is a clone gets PAUSE before IDENTITY, and never UNPAUSE. A START that has the flag 8192 too makes its container of the frozen workload, which moves to that channel with fresh windows.
	Until that is released, the name */workload* stands for it among the namespaces.

*ASK* (21), from the host
	On a new channel. EXIT is the answer, with an errno for a status. The _request_ (19) is 1 to give the card an _MTU_ (25) and each _address_ (63) and _route_ (64). 10 gets the fields of a frozen workload's START, with its user and groups as numbers,
	its _home_ (66), and a _port_ (18) on which it listens at 10.0.2.100 alone, or 0. The others are about a
	_container_ (53): 2 releases its process, 3 and 4 send a _signal_ (10) to that and to all, 5 and 6 pause and unpause it, 7 gets the fields of USAGE, 8 writes each _cgroup setting_ (50), and 9 gets
	an _argument_ (3) for each process.

## Streams

Streams 0, 1 and 2 are a process's standard streams. A sender starts with 256 KiB of
credit for each. What a process leaves behind at its end may overdraw that by 1 MiB.
Sending more fails the link.

*DATA* (2), *EOF* (3)
	The payload of DATA is the bytes themselves.

*CREDIT* (4)
	The payload is 4 bytes: how many more may be sent.

*UNWANTED* (5)
	The reader has gone, and the sender closes what it was reading.

# A VOLUME'S STREAM

It is the messages of the kernel's FUSE protocol, 7.31 or later, end to end, each of up to 520 KiB. The
user and group in the header of INIT are whom the server's own files are to be shown as belonging to.
Its node is the sum of 1 if the client heeds EXPIRED and PRUNE, and 2 if it heeds REPLAY. Only a client with the first, whose
kernel speaks 7.38 or later, is given time-outs of over a second. Its OPENDIR gets ENOSYS, and
the positions in its listings are hashes of names.

The last byte but one of a request's header is 1 if it is traced. The last is 1 if it comes from the process that heeds REPLAY, and the
server then changes nothing for it. There are three more requests:

*BARRIER* (65536)
	It is answered once all earlier FORGETs have been heeded.

*TRACE* (65537)
	It has the number of a traced request, and that one's total time in nanoseconds. It has no answer.

*REPLAYED* (65538)
	The client is done with the last REPLAY. It has no answer.

And seven more notifications. A client ignores those that it does not know.

*REFRESH* (65536)
	A node, and a request's number or 0. The client drops all that it has cached of the node, and then
	tells that request that it succeeded. This is how a lock is granted on a file that has changed, after a RESIZED. With the node 0, nothing is dropped.

*PRUNE* (65537)
	The client is to forget the nodes that are not in use.

*RESUMED* (65538)
	A restored server has sent a REFRESH for each node.

*RESIZED* (65539)
	An open file's node and generation. The client asks for its attributes, until its kernel has kept the size. If the number of an OPEN follows, it does so when that is answered, and before the kernel hears the answer.

*EXPIRED* (65540)
	Up to 9 KiB of the kernel's own INVAL_INODE and INVAL_ENTRY, end to end, for the client to pass on.

*REPLAY* (65541)
	Four bytes of inotify's event bits, a path from the root, and for a move another; each path ends in a NUL. The client makes
	that change, so that its kernel raises the event. The server answers as if the change were still to be made. One is sent at a time.

*LIST* (65542)
	The path of a directory, with a NUL, for a client that heeds REPLAY. It may list that, to have its files cached before they are asked for.

GETXATTR of *trusted.fcvm.mount-point* says that something is about to be mounted on the node. From then on
it and the nodes above it stand for whatever has their names.

On a server's *--control-fd*, SNAPSHOT comes with the descriptor of a file for its state, and perhaps another for
a copy of its files. Its _flags_ (7) are 1 for a state with stamps, and 2 if clones will have a copy. It is answered as
below, with an errno as the _status_ (11). A server that has a *--state-fd* first answers for that in the same way.

# THE CONTROL SOCKET

_control.sock_ in a VM's directory takes the same frames with no greeting, from the
runner's user or root. The stream byte holds this protocol's version, 1. A connection
carries one request. _files.sock_ takes its place while a stopped VM's files are being worked on. The answer is *DONE* (69) or *FAILED* (70), with the fields of EXIT.

*START* (16)
	With three descriptors, which the runner reads and writes. SIGNAL and RESIZE may
	follow. The answer comes when all output is written. Closing the connection hangs
	up on the process, or kills one that dies whole. *DETACH* (71) leaves it running unheard, and is answered at once.

	For a process in a pod, STARTED comes before the answer, and closing the connection kills it.

*ASK* (21), *MOUNT* (48)
	For a pod. The answer to the first has the fields of the agent's. The second asks for the share whose key is its _source_ (31), and comes with a socket for a volume's stream. The answer has
	the _share_ (56), and _takes requests_ (34) if the client is to start the server. The client holds the share until it closes the connection.

*ATTACH* (74)
	The same for the workload, with _flags_ (7). Closing the connection only detaches.

*MEASURE* (39), *CONSOLE* (75)
	The answer has the fields of USAGE, or the console's last lines.

*PAUSE* (45), *UNPAUSE* (47), *SUSPEND* (73)
	The last is answered when the VM's state is on the disk, and its runner is ending.

*SNAPSHOT* (64)
	With the descriptor of an empty directory in the store, which the runner fills.

*FORK* (72)
	The same for a fork point, with a second descriptor: a pipe, whose closing ends the point. Each
	_target_ (6) is a mount that the forks will replace. With bit 0 of _flags_ (7), the VM is cut off from its network's other members, and it stays so and frozen after
	the answer, until the client sends *THAW* or hangs up. *THAW* fails if the runner has had to let it go on sooner.

*RENAME* (76)
	The runner takes the name that its directory now has, and saves its record.

*UPDATE* (77)
	The runner has its network apply the list that was last sent to _network.sock_, and saves that in its record.

*KILL* (66)
	_signal_ (10), for the workload.

*STOP* (65), *DESTROY* (67), *WAIT* (68)
	Each is answered when the VM ends. STOP has a _signal_ (10) and a _timeout_ in
	milliseconds (17), both optional. DESTROY kills the VMM, once the mounts are written out.

# A MEMORY SERVER'S SOCKET

A runner connects to _server.sock_ and sends nothing; it is a user until it closes the
connection. The server sends DONE with its _delivery_ (28; 0 for shared, 1 for uffd), its
_process id_ (29), and a path descriptor: of the file to map, or of the directory that has
_uffd.sock_. If it cannot go on, it sends FAILED with a _message_ (12).

The server of a family of forks has _server.sock_ in each fork point's directory. In place of a
delivery it sends _takes requests_ (34), and the descriptor is a socket for those. Each is answered
with DONE or FAILED.

*SHARE* (80)
	The answer has a path descriptor of the file to map.

*USE_UFFD* (81)
	With a listening socket, on which the VMM will do Firecracker's handshake. The next four are
	for such a VM.

*BEGIN_POINT* (82), *CANCEL_POINT* (83)
	The first, with the VMM's _/proc/PID/mem_, protects its memory while it runs.

*FIX_POINT* (84)
	While it is paused, with the point's listening socket and the pipe of FORK.

*SAVE_SHARED* (85)
	Answered when no fork needs the VMM's memory any more.

*WRITE_LAYER* (86)
	With an empty file, for a pack of the pages that the VM started with and that are in none of
	the point's layers.

# A DISK SERVER'S SOCKET

It carries one frame in each packet. *fcvm-disk*(1) first sends DONE with a path descriptor of its file. A failure, then or later, is FAILED with a _message_ (12) and
an errno as its _status_ (11). A first status of *ENOTSUP* means that the disk cannot be served here.

*PREPARE_SEAL* (96)
	Answered when the disk has been flushed, and has room for another layer.

*SEAL* (97)
	While the VM is paused, with a snapshot's directory and the disk's name there as the _source_ (31).

*TRIM* (98)
	With a stream socket that leads to the guest's *fcvm-agent --list-free*. It has no answer. The server writes up to 1,024 ranges, ends its side, and
	discards the ranges that come back, but for what has been written since the request. They must rise, and be whole pages.

*FLUSH* (99)
	Answered when all writes are on the host's disk.

# SEE ALSO

*fcvm-run*(1), *fcvm-disk*(1), *fcvm-agent*(1), *fcvm-store*(5)
