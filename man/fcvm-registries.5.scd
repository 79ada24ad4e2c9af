fcvm-registries(5)

# NAME

fcvm-registries - mirrors and blocks, from Podman's and Docker's files

# DESCRIPTION

Each pull reads Podman's _registries.conf_ and Docker's _daemon.json_, and tries these sources in order:

. The mirrors that _registries.conf_ has for the name.
. For an image of Docker Hub, the mirrors in _daemon.json_.
. The registry itself, or the *location* that replaces it.

The first source that delivers the whole image is used, and the image is stored under the name that was
asked for. Any failure but the host's own, such as a full disk, leads to the next source. A mirror
that is busy at the first request is not asked again. If all fail, the message has the cause of each,
the last one first. *FCVM_LOG=info* shows every request.

Each source gets the login and the certificates that are stored for its own host, as *fcvm-image*(1)
describes. *--authfile*, *--cert-dir* and *--tls-verify=false* apply to all sources.

A push goes to the registry that its destination names. It obeys what these files say of blocked and insecure registries,
and ignores mirrors and *location*.

A name without a registry always means Docker Hub. Podman's *aliases*, *unqualified-search-registries*
and *short-name-mode* are ignored, as are *credential-helpers* and every other key that this page lacks.

# REGISTRIES.CONF

## Files

The main file is the one that *CONTAINERS_REGISTRIES_CONF* names, which must exist, or else
_~/.config/containers/registries.conf_, or else _/etc/containers/registries.conf_. After it come the files
_\*.conf_ of _/etc/containers/registries.conf.d_ and then of _~/.config/containers/registries.conf.d_, by
name. If the main file is the one in _~/.config_, nothing in _/etc_ is read.

A table replaces an earlier file's table for the same prefix. Within one file, the first counts.

The files are TOML, and *python3* 3.11 or later parses them. A file in which no key below occurs, such as one with only aliases and a
search list, is not parsed and needs no Python.

## [[registry]]

One table applies to an image: the one with the longest *prefix* that fits its full name, such as
_docker.io/library/nginx:latest_ for _nginx_.

*prefix*
	A host, optionally with a port, a namespace, a repository, and a tag or digest. It fits
	only whole parts of a name. A host alone fits all of its ports, and _\*.example.com_ fits all subdomains. The
	default is *location*.

*location*
	What replaces the prefix in the name. Its host needs a dot or a port. By default the name stays as it is.

*insecure*
	If true, any certificate is accepted from the location, and so is plain HTTP. It does not apply to the mirrors.

*blocked*
	If true, the location is never asked, and neither is another table's mirror or location that this prefix
	fits. The table's own mirrors are still used.

*mirror-by-digest-only*
	If true, the table's mirrors are used only for a name with a digest.

## [[registry.mirror]]

Each belongs to the table before it, and they are tried in their order.

*location*, *insecure*
	These are as above, and *location* is required.

*pull-from-mirror*
	It is *all*, which is the default, *digest-only* or *tag-only*. It cannot go with *mirror-by-digest-only*.

## The old format

The arrays *registries* of the tables *[registries.insecure]* and *[registries.block]* list prefixes that are insecure
or blocked.

# DAEMON.JSON

The file is rootless Docker's _$XDG_CONFIG_HOME/docker/daemon.json_, by default in _~/.config_, or else
_/etc/docker/daemon.json_. A file that the user may not read is passed over.

*registry-mirrors*
	The URLs of mirrors of Docker Hub. Each starts with _https://_ or _http://_, and may have a path.
	They are not used for a name that _registries.conf_ blocks or gives another location.

*insecure-registries*
	The registries from which any certificate and plain HTTP are accepted. Each is _HOST_[:_PORT_] as
	the image's name has it, or a network such as _10.0.0.0/8_ that holds all of the host's addresses.

# LIMITS

A file may have 1 MiB of UTF-8, with or without a byte order mark and with any line ends. An image may have 16 mirrors. A
malformed file fails the pull, with a message that names the file and the cause. An image that is
in the store runs whatever the files say.

# EXAMPLE

This _registries.conf_ takes Docker Hub's images from a cache if it has them, and forbids one domain:

```
[[registry]]
location = "docker.io"

[[registry.mirror]]
location = "cache.example.com:5000/hub"

[[registry]]
prefix = "*.example.org"
blocked = true
```

This _daemon.json_ names a cache too:

```
{ "registry-mirrors": ["https://cache.example.com"] }
```

# SEE ALSO

*fcvm-pull*(1), *fcvm-push*(1), *fcvm-image*(1), *containers-registries.conf*(5), *dockerd*(8)
