fcvm-apparmor(1)

# NAME

fcvm-apparmor - let fcvm make user namespaces where AppArmor restricts them

# SYNOPSIS

*fcvm apparmor* [*--print* | *--remove*]

# DESCRIPTION

Ubuntu 24.04 and later let a program use a user namespace only if an AppArmor profile says so. Without
one, an ordinary user's VMs still start, under seccomp and Landlock. But they have no network, and their
VMMs have no root of their own.

This command, run by root, writes such a profile for this installation of fcvm and loads it. It needs
AppArmor 4. The file is _/etc/apparmor.d/fcvm_ for programs in _/usr/bin_, and otherwise has a number
after that name. The Debian package runs the command itself.

The profile restricts nothing. *fcvm-net*(1) runs any command in its namespace, so every user who may
execute it can then have user namespaces, as with Ubuntu's own profiles for container engines. The same
goes for whoever can replace the programs.

# OPTIONS

*--print*
	Only print the profile. This needs no root.

*--remove*
	Unload the profile, and remove its file.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

*PATH*
	Where *apparmor_parser*(8) is looked for, before _/usr/sbin_ and _/sbin_.

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm apparmor --print
```

# SEE ALSO

*fcvm*(1), *fcvm-doctor*(1), *apparmor*(7)
