fcvm-import(1)

# NAME

fcvm-import - make an image from a tar of a root file system

# SYNOPSIS

*fcvm import* [_OPTION_...] (_FILE_ | *-*) [_IMAGE_]

# DESCRIPTION

Makes an image from a tar of a root file system, and prints its id. _IMAGE_ names it.
A tar without the blocks of zeros that mark its end
is refused as truncated.

# OPTIONS

*-c*, *--change* _INSTRUCTION_
	Apply a line of a Dockerfile, as *fcvm-commit*(1) does. It may be repeated.

*-m*, *--message* _TEXT_
	A comment for the image's history.

@include help-options

# DESCRIPTORS

For *-*, the tar comes on standard input. The id goes to standard output, and messages to standard
error.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
mkdir -p root/bin && cp /bin/busybox root/bin
tar -c -C root . | fcvm import - tools
fcvm run tools /bin/busybox echo hello
```

# SEE ALSO

*fcvm*(1), *fcvm-load*(1), *fcvm-images*(1), *fcvm-image*(1)
