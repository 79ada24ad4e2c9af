fcvm-agent(1)

# NAME

fcvm-agent - the first process of an fcvm guest

# SYNOPSIS

*fcvm-agent* [*--help* | *--version*]

# DESCRIPTION

*fcvm-run*(1) adds this static program to each guest's initramfs as _/init_. It refuses
to run anywhere else.

It loads the modules in _/modules_, mounts the image (_/dev/vda_) with the scratch disk
(_/dev/vdb_) overlaid, and opens the link that *fcvm-link*(7) describes. It then starts
the container and further commands, freezes the container for a snapshot, and gives a
clone its clock, entropy and host name before thawing it. It never wakes up by itself.

The container has its own mount, PID, IPC and cgroup namespaces, and shares the guest's
network and host name. Its cgroup keeps 6 MiB of the guest's memory free for the agent.

If the agent cannot go on, it says why on the console and reboots, which ends the VM.

# ENVIRONMENT

*fcvm_link*
	*vsock* or *serial*, from the kernel's command line: what carries the link.

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-link*(7)
