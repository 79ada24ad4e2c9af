fcvm-setup(1)

# NAME

fcvm-setup - prepare guest kernels, the full base, the built-in image and the VMM

# SYNOPSIS

*fcvm setup* [_OPTION_...]

# DESCRIPTION

Makes the built-in image *fcvm:busybox*, the guest kernel and its initramfs. Results are cached by
content and appear atomically, so set-up is safe to interrupt and to repeat. Repeat it to take up a newer kernel.

Before it says "Ready", it boots that guest, saves it and restores it, on the VMM that runs will use. If
that fails, so does set-up, and the earlier guest stays in use. KVM is recorded as not working only if
this user cannot use it, or if a guest that QEMU can emulate does not come up on it.

If KVM works and there is no Firecracker, set-up downloads release v1.16.1, checks its digest, and keeps it
if it passes the same trial. Otherwise, or if the user's own Firecracker fails the trial, VMs run on
QEMU with KVM. A Firecracker that an earlier set-up downloaded stays for as long as a snapshot or a
running VM is of its release.

The kernel is Debian's newest cloud kernel or Ubuntu's *linux-image-virtual*. Its
packages are downloaded with APT and unpacked but not installed, which needs no
root. Where APT has neither, as on Fedora and Arch, it is the newest installed
kernel that the user can read, in _/boot_ or beside its modules. One chosen with
the options below stays until another is chosen.

If something is missing, set-up prints the command that installs it on Debian,
Ubuntu, Fedora, Arch and their derivatives.

Kernel profiles and the full base are described by _rootfs-config.toml_; see *fcvm-config*(5).

# OPTIONS

*--kernel-package* _DEB_, *--kernel-sha256* _DIGEST_
	Take the kernel from a Debian package, a file or a URL. A URL needs the digest.
	Repeat the option for a kernel that is split: Ubuntu's needs *linux-image* and *linux-modules*,
	and after Debian 13, Debian's needs *linux-base*, *linux-binary* and *linux-modules*. Give
	either no digest or one for each package, in the same order. Packages compressed with zstd, as
	Ubuntu's are, need *dpkg-deb*(1).

*--kernel* _FILE_, *--modules* _DIR_
	Take a bzImage or ELF kernel, 5.14 or later with PVH support, and its
	_/lib/modules/VERSION_ unless the drivers are built in.

*--module* _NAME_
	Load this module in every guest too. May be repeated.

*--kernel-profile* _NAME_
	Make the guest of this profile, and leave the default one as it is. A kernel that is built from
	source comes from the store, or else from its repository's release. If the profile names no
	kernel, the options above apply to it.

*--build-kernels*
	If neither has it, build it. That needs what Debian calls build-essential, bc, bison, flex and
	libelf-dev, and about 2 GB in the store meanwhile.

*--install-host-kernel*; *-y*, *--yes*
	Build the profile's *host_kernel* with the running kernel's settings, install it as a Debian
	package, add its arguments to _/etc/default/grub.d/fcvm.cfg_, and run *update-grub*(8). It lists
	these changes and asks first, unless *--yes* is given. It needs root and Debian or Ubuntu,
	and does nothing else.

*--base* *full*
	Build the full base too, with *mmdebstrap*(1), unless one with these settings is there. Remove
	_bases_ from the store to take up newer packages.

*--config* _FILE_
	Read this _rootfs-config.toml_.

*--generate-config*, *--force*
	Write one with comments, to *--config* or the user's usual place, and do nothing else. Only with
	*--force* does it replace a file.

*--firecracker*
	Download Firecracker even where KVM does not work.

*--if-needed*
	Do nothing if set-up has been completed before, for this profile and base.

*-q*, *--quiet*
	Print only warnings and errors.

@include help-options

# DESCRIPTORS

Progress, warnings and errors go to standard error.

# ENVIRONMENT

*FCVM_BASE_DIR*, *FCVM_BUSYBOX*, *FCVM_BOOT_TIMEOUT*, *FCVM_FIRECRACKER_URL*,
*FCVM_FIRECRACKER_SHA256*, *FCVM_RELEASE_URL*, *FCVM_KERNEL_MIRROR*, *FCVM_FIRECRACKER_BIN* and *FCVM_QEMU_BIN*; see *fcvm-config*(5).

# EXIT STATUS

0, or 125 with the cause on standard error. After SIGHUP, SIGINT or SIGTERM it is 128 plus the
signal's number.

# EXAMPLE

```
fcvm setup --if-needed
fcvm run fcvm:busybox uname -r
```

# SEE ALSO

*fcvm*(1), *fcvm-doctor*(1), *fcvm-run*(1), *fcvm-config*(5)
