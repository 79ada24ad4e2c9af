*--cpus*, *--cpu* _COUNT_
	Virtual CPUs, from 1 (the default) to 32. A fraction, from 0.01, is rounded up, and a container is then held to it by its cgroup. Emulated
	ones share one thread of the host.

*--mem* _MIB_, *-m*, *--memory* _SIZE_
	The VM's memory, for *--mem* in MiB and for the others with a unit, such as 2g: at least 128 MiB, and by default 512.
	The guest's kernel and agent take part of it. With Debian's kernel the workload gets
	about 53 MiB of 128, 424 of 512 and 926 of 1024, and 8 more on Firecracker.

*--hugepages*
	Make the VM's memory of the host's 2 MiB pages, which *vm.nr_hugepages* provides.

*--balloon*
	Return the memory that the guest frees to the host.
