fcvm-load(1)

# NAME

fcvm-load - add the images in an archive

# SYNOPSIS

*fcvm load* [*-i* _FILE_]

# DESCRIPTION

Adds the images in an OCI or Docker archive, compressed or not. *fcvm-image*(1) has the details and
limits.

# OPTIONS

*-i*, *--input* _FILE_
	Read this, and not standard input.

*-q*, *--quiet*
	It shows no progress, so this changes nothing.

@include help-options

# DESCRIPTORS

The archive comes on standard input, unless there is a *-i*. What was added is listed on standard
output, and messages go to standard error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
podman save localhost/web | fcvm load
```

# SEE ALSO

*fcvm*(1), *fcvm-pull*(1), *fcvm-import*(1), *fcvm-image*(1)
