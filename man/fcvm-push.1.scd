fcvm-push(1)

# NAME

fcvm-push - send an image to a registry

# SYNOPSIS

*fcvm push* [_OPTION_...] _IMAGE_ [_DESTINATION_]

# DESCRIPTION

Sends an image of the store to _DESTINATION_, or else to its own name, and prints the digest of its manifest.
_DESTINATION_ is _NAME_[:_TAG_], and "docker://" may come first. Logins, certificates and proxies are those of a pull,
which *fcvm-image*(1) covers. A push goes to no mirror and to no blocked registry.

The store keeps an image as one disk, without its layers. It notes the manifest of each pull and push, and a push
takes the first of these ways that is open:

. The registry has the layers of a pull or push of this image. They are mounted from their repository if that is another,
  and only the configuration and the manifest are sent. The manifest has the same digest as then.
. The registry has the layers of an image that this one was committed on or built on, and that image is still in the store.
  One more layer is sent, with the files that differ.
. All files are sent as one layer.

A new layer is compressed with gzip, and the store needs room for it during the push. Its times are in whole seconds,
and the same files always give the same layer. An image that goes with a new layer can have another id when it is pulled.
No layer is put on top of 120 or more.

A layer that a pull skipped may not be what its manifest claims. Unless an earlier pull has read that very blob, the
first push downloads and checks it.

@include push-resuming

# OPTIONS

*--authfile* _FILE_
	Take registry logins from this file alone.

*--cert-dir* _DIR_
	Trust the certificates in this directory.

*--digestfile* _FILE_
	Write the digest to this file too.

*--tls-verify=false*
	Accept any certificate, and plain HTTP. A registry on loopback may use plain HTTP without this.

*-q*, *--quiet*
	Show no progress. It is shown only on a terminal.

@include help-options

# DESCRIPTORS

The digest goes to standard output, and progress and messages to standard error.

# ENVIRONMENT

@include environment

@include environment-registry

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run --name build registry.example.com/base sh -c 'echo hello >/greeting'
fcvm commit build registry.example.com/greeter:1
fcvm push registry.example.com/greeter:1
```

# SEE ALSO

*fcvm*(1), *fcvm-pull*(1), *fcvm-login*(1), *fcvm-commit*(1), *fcvm-save*(1), *fcvm-image*(1)
