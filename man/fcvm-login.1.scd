fcvm-login(1)

# NAME

fcvm-login - store the password for a registry

# SYNOPSIS

*fcvm login* [_OPTION_...] [_REGISTRY_]

# DESCRIPTION

Checks a user name and a password or access token with a registry, by default Docker Hub, and stores them for *fcvm-pull*(1) and *fcvm-push*(1). It asks on the terminal for what is not given. A scheme
and a path in _REGISTRY_ are ignored.

Docker, Podman and fcvm share their logins; *fcvm-image*(1) lists the files. The login goes into the first of them that has an entry or a credential helper for the registry, and
otherwise into Docker's _config.json_. If that file names a helper, the helper keeps the password. If not, the file has it unencrypted, and a warning says so. The file is replaced in
one step, is readable only by its owner, and keeps all that it had besides. One that is not JSON is left alone.

# OPTIONS

*-u*, *--username* _NAME_
	Log in as this user.

*--password-stdin*
	Read the password from standard input, up to 64 KiB.

*-p*, *--password* _PASSWORD_
	Or give it here, where other users of the host can see it.

*--authfile* _FILE_
	Store it in this file.

*--cert-dir* _DIR_
	Trust the certificates in this directory.

*--tls-verify=false*
	Accept any certificate, and plain HTTP. A registry on loopback may use plain HTTP without this.

@include help-options

# DESCRIPTORS

Standard input has the password, or the answers. Results go to standard output, and messages to standard error.

# ENVIRONMENT

@include environment

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm login -u alice --password-stdin ghcr.io <token
```

# SEE ALSO

*fcvm*(1), *fcvm-logout*(1), *fcvm-pull*(1), *fcvm-registries*(5)
