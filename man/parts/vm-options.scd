*--name* _NAME_
	The VM's name. The default is "vm-" and its short id.

*-d*, *--detach*
	Print the VM's id and return, once it takes *exec*. Its status and log stay
	until *fcvm rm*.

*--rm*
	With *-d*, keep no status or log.

*-h*, *--hostname* _NAME_
	The host name. The default is the short id.

*-l*, *--label* _KEY_[=_VALUE_]
	Add a label to those of the image, in the VM's record.

*--timeout* _DURATION_
	Kill the workload after this long: seconds, or for example 500ms or 1h30m. The
	status is then 137, and the record's *exit_reason* is *timeout*.

*--sig-proxy=false*
	Let a signal end the VM, and pass none on.

*--vmm* *firecracker*|*qemu*
	Use this VMM or fail.

*--forkable*
	Have *fcvm fork* protect this VM's memory from writing, and not copy it. That takes Firecracker,
	access to _/dev/userfaultfd_, and neither *--balloon* nor *--hugepages*; otherwise a warning says
	why its forks will copy. Such a VM shares no memory with its siblings.

*--on-restore* _STRING_
	Run this command in the container whenever its workload has been resumed in a new VM,
	before that takes *exec*. If it fails, the VM ends. Clones keep it. It is read as
	that of *--cmd* in *fcvm-run*(1).
