*-h*, *--hostname* _NAME_
	The host name. The default is the short id.

*--stop-timeout* _SECONDS_
	How long *fcvm-stop*(1) and *fcvm-restart*(1) wait before they kill, unless they are told. The default is 10, and -1 is for ever. Clones keep it.

*--forkable*
	Have *fcvm fork* protect this VM's memory from writing, and not copy it. That takes Firecracker,
	access to _/dev/userfaultfd_, and neither *--balloon* nor *--hugepages*; otherwise a warning says
	why its forks will copy. Such a VM shares no memory with its siblings.

*--on-restore* _STRING_
	Run this command in the container whenever its workload has been resumed in a new VM,
	before that takes *exec*. If it fails, the VM ends. Clones keep it. It is read as
	that of *--cmd* in *fcvm-run*(1).
