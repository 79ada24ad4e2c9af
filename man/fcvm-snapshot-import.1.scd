fcvm-snapshot-import(1)

# NAME

fcvm-snapshot-import - add a snapshot from a stream

# SYNOPSIS

*fcvm snapshot import* [*-i* _FILE_] [*--tag* _TAG_]

# DESCRIPTION

Adds and verifies a snapshot from a stream of *fcvm-snapshot-export*(1), and prints its tag. A VMM
trusts what it restores, so import only from those that you trust.

# OPTIONS

*-i*, *--input* _FILE_
	Read this, and not standard input.

*--tag* _TAG_
	Give it this name, and not the one that it had.

@include help-options

# DESCRIPTORS

The stream comes on standard input, unless there is a *-i*. The tag goes to standard output, and
messages to standard error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot export warm | fcvm snapshot import --tag copy
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-export*(1), *fcvm-snapshot-run*(1)
