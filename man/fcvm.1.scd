fcvm(1)

# NAME

fcvm - run OCI images in microVMs, snapshot them, and clone or fork them

# SYNOPSIS

*fcvm* _VERB_ [*--help* | *--version* | _ARGUMENT_...]++
*fcvm* *help* [_VERB_]++
*fcvm* *--version*

# DESCRIPTION

*fcvm* runs each container in a VM of its own, without root and without a
daemon. It uses Firecracker where KVM works, and otherwise QEMU. Without KVM,
QEMU emulates the CPU, which is slow and is not a security boundary. *fcvm*(7) introduces
the concepts.

Options are spelled as in Docker, and a verb may follow *container* or *image* as it
does there. An unknown option is refused, and so is an unknown verb, with the nearest known
one if any is near. If Docker has it, the message says why fcvm does not, and what to use instead.

A _VM_ is a name, or at least four digits of an id, and so is an _IMAGE_ in the store.
Names of VMs, snapshots, volumes and networks have up to 128 letters, digits, "\_",
"." and "-", and start with a letter or digit.

# VERBS

Each has a page. That of *fcvm snapshot create* is *fcvm-snapshot-create*(1).

*fcvm-setup*(1), *fcvm-doctor*(1), *fcvm-apparmor*(1)
	Prepare this machine, and check it.

*fcvm-pull*(1), *fcvm-load*(1), *fcvm-import*(1)
	Add images.

*fcvm-login*(1), *fcvm-logout*(1)
	Store or forget the password for a registry.

*fcvm-images*(1), *fcvm-image-inspect*(1), *fcvm-tag*(1), *fcvm-push*(1), *fcvm-save*(1), *fcvm-rmi*(1), *fcvm-prune*(1)
	List, describe, name, send, write out and remove images.

*fcvm-run*(1), *fcvm-exec*(1), *fcvm-cp*(1), *fcvm-attach*(1)
	Start a VM, and work in it.

*fcvm-create*(1), *fcvm-start*(1), *fcvm-restart*(1)
	Make a VM, and start it, now or again.

*fcvm-boot*(1)
	Start a kernel of your own, with no container.

*fcvm-ls*(1), *fcvm-inspect*(1), *fcvm-logs*(1), *fcvm-stats*(1), *fcvm-port*(1), *fcvm-top*(1), *fcvm-events*(1)
	Look at VMs. *ps* is the same as *ls*. *fcvm-format*(7) has the templates of *--format*.

*fcvm-rename*(1)
	Give one another name.

*fcvm-update*(1)
	Change where they may connect.

*fcvm-pause*(1), *fcvm-unpause*(1), *fcvm-suspend*(1)
	Freeze them, or save them to the disk until their next start.

*fcvm-stop*(1), *fcvm-kill*(1), *fcvm-wait*(1), *fcvm-rm*(1)
	End and remove them.

*fcvm-commit*(1), *fcvm-export*(1)
	Make an image or an archive from a container.

*fcvm-fork*(1)
	Start copies of a running VM.

*fcvm-snapshot-create*(1), *fcvm-snapshot-run*(1), *fcvm-snapshot-serve*(1)
	Snapshot a VM, start clones, and serve a snapshot's memory to them.

*fcvm-snapshots*(1), *fcvm-snapshot-verify*(1), *fcvm-snapshot-rm*(1)
	List, check and remove snapshots.

*fcvm-snapshot-export*(1), *fcvm-snapshot-import*(1)
	Move a snapshot to another machine.

*fcvm-snapshot-push*(1), *fcvm-snapshot-pull*(1)
	Do the same through a registry.

*fcvm-volume-create*(1), *fcvm-volume-ls*(1),
*fcvm-volume-inspect*(1), *fcvm-volume-rm*(1)
	Manage named volumes.

*fcvm-network-create*(1), *fcvm-network-ls*(1),
*fcvm-network-inspect*(1), *fcvm-network-rm*(1)
	Manage networks between VMs.

*fcvm-info*(1), *fcvm-system-df*(1)
	Describe the host, and show what takes the store's room.

*fcvm-system-prune*(1), *fcvm-container-prune*(1), *fcvm-volume-prune*(1), *fcvm-network-prune*(1)
	Remove what is stopped or unused.

# OPTIONS

*-h*, *--help*, *help*
	List the verbs. *fcvm help* _VERB_ and *fcvm* _VERB_ *--help* list a verb's options.

*-v*, *--version*, *version*
	Print the release. Every verb takes *--version* too.

# COMPLETION

Completions for bash, zsh and fish are installed with fcvm. They know verbs, options and their
values, and the names of VMs, images, snapshots, volumes and networks.

All three call *fcvm \_\_complete* with the words after "fcvm", of which the last is the one being
typed and may be empty. Its first line is "words", or else "files" or "directories" if the shell
should add those, with a space and any _--option=_ that comes before the path. Each further line is
a candidate for the whole word, perhaps with a tab and its meaning.

# DESCRIPTORS

Results go to standard output, and messages to standard error. A verb's page says whether it reads
standard input.

# ENVIRONMENT

See *fcvm-config*(5).

# EXIT STATUS

@include status-command

A verb that runs no command exits with 0 or 125, but for *fcvm-doctor*(1).

# EXAMPLE

```
fcvm setup
fcvm run -d --name web fcvm:busybox sleep 1d
fcvm exec web httpd -h /etc
fcvm snapshot create web --tag warm
fcvm snapshot run --snapshot warm \\
    --exec 'wget -qO- 127.0.0.1/hostname'
fcvm fork web -n 3 -p 80 --json
```

# SEE ALSO

*fcvm-ctl*(1), *fcvm-disk*(1), *fcvm-egress*(1), *fcvm-fusepipe*(1), *fcvm-image*(1), *fcvm-net*(1), *fcvm-oci*(1), *fcvm-pool*(1), *fcvm-uffd*(1), *fcvm-agent*(1),
*containerd-shim-fcvm-v2*(1), *libfcvm*(3), *fcvm-config*(5), *fcvm-registries*(5), *fcvm-store*(5), *fcvm*(7), *fcvm-link*(7)
