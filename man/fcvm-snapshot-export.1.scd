fcvm-snapshot-export(1)

# NAME

fcvm-snapshot-export - write a snapshot as one stream

# SYNOPSIS

*fcvm snapshot export* [*-o* _FILE_] _TAG_

# DESCRIPTION

Writes a snapshot with its parents' layers, its image and its copies of named volumes as one stream, which
*fcvm-snapshot-import*(1) reads.

# OPTIONS

*-o*, *--output* _FILE_
	Write this, and not standard output.

@include help-options

# DESCRIPTORS

The stream goes to standard output, unless there is a *-o*. Messages go to standard error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot export warm | zstd >warm.zst
```

# SEE ALSO

*fcvm*(1), *fcvm-snapshot-import*(1), *fcvm-store*(5)
