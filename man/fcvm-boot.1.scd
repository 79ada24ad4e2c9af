fcvm-boot(1)

# NAME

fcvm-boot - start a kernel with no agent, on its serial console

# SYNOPSIS

*fcvm boot* *--kernel* _FILE_ [_OPTION_...]

# DESCRIPTION

Starts a VM that has no container and nothing of fcvm's inside. Its first serial port is the
standard output and, with *-i*, the standard input. It has entropy, its disks and a network card, all
as virtio over MMIO.

The file decides how the kernel is entered, which the record has as *config.boot_protocol*:

*pvh*
	An ELF file with a PVH note, such as Linux with *CONFIG_PVH* or FreeBSD's *FIRECRACKER* kernel.

*linux*
	Linux as an ELF file without that note, which only Firecracker takes; or an arm64 _Image_.

*bzimage*
	A bzImage, on QEMU. For Firecracker the ELF file is taken out of it.

The file may be compressed. Linux is given its console, a reboot that the VMM notices, *panic=-1*
and *ip=*. Any other kernel gets only *--append* and what the VMM adds for its devices.

There is no DHCP. The guest is 10.0.2.100/24, its gateway 10.0.2.2 and its name server 10.0.2.3.

The VM ends when the guest reboots. Powering off ends it too, but not on Firecracker for x86-64. SIGTERM,
and so *fcvm stop*, presses the power button, or on Firecracker Ctrl-Alt-Del. SIGINT, SIGHUP and
SIGQUIT end it at once. If the console is silent for the first ten seconds, a warning says so.

It can be listed, started again, snapshotted, cloned and forked. *exec*, *cp*, *pause*, *suspend*, *commit* and *export* are refused. Each copy has
its own copy of the disks. With no agent, nothing sets a clone's clock or ends the connections
that it inherits, and only a guest that watches the VM generation id reseeds.

# OPTIONS

*--kernel* _FILE_, *--initrd* _FILE_
	The kernel, and its initial RAM disk.

*--append* _ARGUMENTS_
	Add these to the kernel's command line, last. The whole may have 1,500 characters of ASCII.

*--disk* _FILE_[:ro]
	Give it a raw disk image or a block device, which it writes to directly. There may be 8, and the
	first is _/dev/vda_ in Linux and _/dev/vtbd0_ in FreeBSD. A block device rules out a snapshot.

*-i*, *--interactive*
	Pass standard input on to the console.

*-t*, *--tty*
	With *-i*, make the terminal raw. Ctrl-P Ctrl-Q detaches.

@include machine-options

@include start-options

@include profile-option

@include help-options

## The network

@include reach-options

# DESCRIPTORS

The console goes to standard output, or with *-d* to *fcvm-logs*(1). Messages go to standard error.

# ENVIRONMENT

@include environment-vm

# EXIT STATUS

0 after a reboot or a power-off, and 128 plus the number of a signal that ended it. 125, with the
cause, if it cannot start, if Linux panics, after a triple fault, or if the kernel ends having
written nothing. QEMU with KVM cannot tell a triple fault from a reboot.

# EXAMPLE

The guests' own kernel and drivers, with a command in place of the agent:

```
guest=$(fcvm-ctl config store)/guest
fcvm boot --kernel "$guest/vmlinux" --initrd "$guest/initramfs" \\
    --append 'quiet rdinit=/bin/sh -- -c "uname -r; reboot -f"'
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-snapshot-create*(1), *fcvm-stop*(1)
