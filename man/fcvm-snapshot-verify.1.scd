fcvm-snapshot-verify(1)

# NAME

fcvm-snapshot-verify - check snapshots for damage

# SYNOPSIS

*fcvm snapshot verify* _TAG_...

# DESCRIPTION

Reads snapshots through, and prints the tags of those that are whole. A damaged snapshot is never
run once this has found it. Without this, only files that were touched are read through.

A whole snapshot that needs another VMM, release of it or CPU gets a warning with the reason. That does
not change the exit status, since it may be kept for another machine.

# OPTIONS

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot verify warm
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshots*(1), *fcvm-store*(5)
