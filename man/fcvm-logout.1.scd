fcvm-logout(1)

# NAME

fcvm-logout - forget the password for a registry

# SYNOPSIS

*fcvm logout* [*--authfile* _FILE_] [_REGISTRY_]

# DESCRIPTION

Removes the login for a registry, by default Docker Hub, from every file and credential helper in which a pull would find it. That logs Docker and Podman out too. Logins for a path within
the registry stay. It is no failure if there was none.

# OPTIONS

*--authfile* _FILE_
	Remove it from this file alone.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm logout --authfile auth.json ghcr.io
```

# SEE ALSO

*fcvm*(1), *fcvm-login*(1)
