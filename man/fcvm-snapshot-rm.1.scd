fcvm-snapshot-rm(1)

# NAME

fcvm-snapshot-rm - remove snapshots

# SYNOPSIS

*fcvm snapshot rm* _TAG_...

# DESCRIPTION

Removes snapshots. Their clones carry on, and so do snapshots of those.

One that is still partial is refused while it has clones, running or stopped, since their disks could never be completed. Otherwise removing it
ends its download.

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
fcvm snapshot rm warm
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshots*(1), *fcvm-prune*(1)
