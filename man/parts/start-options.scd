*--name* _NAME_
	The VM's name. The default is "vm-" and its short id.

*-d*, *--detach*
	Print the VM's id and return, once it is up and takes *exec*. Its status and log stay
	until *fcvm rm*.

*--rm*
	With *-d*, keep no status or log.

*-l*, *--label* _KEY_[=_VALUE_]
	Add a label to those of the image, in the VM's record.

*--timeout* _DURATION_
	Kill the workload after this long: seconds, or for example 500ms or 1h30m. The
	status is then 137, and the record's *exit_reason* is *timeout*. Clones and forks have the same
	limit from their own start, unless they are given another. 0 is none.

*--sig-proxy=false*
	Let a signal end the VM, and pass none on.

*--vmm* *firecracker*|*qemu*
	Use this VMM or fail.
