*--name* _NAME_
	The VM's name. The default is "vm-" and its short id.

*--rm*
	Remove the VM with its disk and log when it ends. *fcvm*(7) says which VMs are kept otherwise.

*-l*, *--label* _KEY_[=_VALUE_]
	Add a label to those of the image, in the VM's record.

*--timeout* _DURATION_
	Kill the workload this long after each start: seconds, or for example 500ms or 1h30m. The
	status is then 137, and the record's *exit_reason* is *timeout*. Clones and forks have the same
	limit from their own start, unless they are given another. 0 is none.

*--cidfile* _FILE_
	Write the VM's id to this file, with no newline, before the workload starts. The file must not exist. A start that fails and leaves no VM removes it again.

*--vmm* *firecracker*|*qemu*
	Use this VMM or fail.
