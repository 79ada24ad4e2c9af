fcvm-ls(1)

# NAME

fcvm-ls - list VMs

# SYNOPSIS

*fcvm ls* [_OPTION_...]

# DESCRIPTION

Lists the VMs that are starting, running, paused or restarting, newest first, with their published ports. *fcvm ps* is the same. The members of a pool show only with *-a*.

# OPTIONS

*-a*, *--all*
	Include those that are created, suspended or exited.

*-q*, *--quiet*
	Print only their ids.

*--pid* _PID_
	Only the VM with this runner.

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *id* (a prefix), *name* (a regular expression), *label*
	(_KEY_ or _KEY_=_VALUE_), *status*, *health*, *exited* (a status), *ancestor* (an
	image), *before* and *since* (a VM), *network* (a name, an id or a mode), *volume* (a name, or a path on either side), *publish* (ports of the host) and *expose* (of the guest),
	each as _PORT_[-_PORT_][/udp], *restart-policy*, or *should-start-on-boot* (*true* or *false*; see *fcvm-start*(1)). A VM must match every label, and one value of each other key.

	A *name* may be matched with a slash before it, as in *^/web$*. A *status* is *created*, *starting*, *pooled*, *running*, *paused*, *restarting*, *suspended* or *exited*.
	The *health* is *starting*, *healthy*, *unhealthy*, *stopped*, or *unknown*, for which *none* also stands.

	An *ancestor* is an image's id, a prefix of that, or a name. A name matches the VMs of the image that
	has it now, and those that were started by that name. A name with no tag matches the second kind
	under every tag.

*-n*, *--last* _COUNT_; *-l*, *--latest*
	Only the newest _COUNT_, or one, ended or not.

*--tree*
	Put each fork under its parent, if that is listed. Records gain *branch*, the lines before
	the name.

*--no-trunc*
	Print whole ids.

*--json*
	Print an array of their records, which *fcvm-store*(5) describes.

*--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm ls -a --filter name=web --format '{{.Names}} {{.Status}}'
```

# SEE ALSO

*fcvm*(1), *fcvm-inspect*(1), *fcvm-stats*(1), *fcvm-store*(5), *fcvm-format*(7)
