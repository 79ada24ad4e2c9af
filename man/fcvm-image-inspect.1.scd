fcvm-image-inspect(1)

# NAME

fcvm-image-inspect - describe images

# SYNOPSIS

*fcvm image inspect* [*-f* _TEMPLATE_] _IMAGE_...

# DESCRIPTION

Prints a JSON array with an object for each image. Its members are Docker's: *Id*, *RepoTags*, *RepoDigests*, *Created*, *Author*, *Architecture*, *Variant*, *Os*, *Size*,
*RootFS*, and *Config* with *Entrypoint*, *Cmd*, *Env*, *User*, *WorkingDir*, *StopSignal*, *Labels*, *ExposedPorts*, *Volumes* and *Healthcheck*. The size is that of the image's disk.

# OPTIONS

*-f*, *--format* _TEMPLATE_
	Print *json*, or fill in a template for each; see *fcvm-format*(7).

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status-each

# EXAMPLE

```
fcvm image inspect -f '{{.Id}} {{json .Config.Cmd}}' fcvm:busybox
```

# SEE ALSO

*fcvm*(1), *fcvm-images*(1), *fcvm-inspect*(1)
