fcvm-setup(1)

# NAME

fcvm-setup - prepare the guest kernel, the built-in image and the VMM

# SYNOPSIS

*fcvm setup* [_OPTION_...]

# DESCRIPTION

Makes the built-in image *fcvm:busybox*, the guest kernel and its initramfs, and
boots a guest to learn whether KVM works. If it does and there is no Firecracker,
downloads release v1.16.1 and checks its digest; should that fail, VMs run on
QEMU. Results are cached by content and appear atomically, so set-up is safe to
interrupt and to repeat. Repeat it to take up a newer kernel.

The kernel is Debian's newest cloud kernel, downloaded with APT and unpacked but
not installed. Without APT it is the newest readable kernel in _/boot_. One
chosen with the options below stays until another is chosen.

# OPTIONS

*--kernel-package* _DEB_, *--kernel-sha256* _DIGEST_
	Take the kernel from a Debian package, a file or a URL. A URL needs the digest.

*--kernel* _FILE_, *--modules* _DIR_
	Take a bzImage or ELF kernel, 5.14 or later with PVH support, and its
	_/lib/modules/VERSION_ unless the drivers are built in.

*--module* _NAME_
	Load this module in every guest too. May be repeated.

*--firecracker*
	Download Firecracker even where KVM does not work.

*--if-needed*
	Do nothing if set-up has been completed before.

*-q*, *--quiet*
	Print only warnings and errors.

@include help-options

# DESCRIPTORS

Progress, warnings and errors go to standard error.

# ENVIRONMENT

*FCVM_BASE_DIR*, *FCVM_BUSYBOX*, *FCVM_BOOT_TIMEOUT*, *FCVM_FIRECRACKER_URL*,
*FCVM_FIRECRACKER_SHA256*, *FCVM_FIRECRACKER_BIN* and *FCVM_QEMU_BIN*; see *fcvm-config*(5).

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
