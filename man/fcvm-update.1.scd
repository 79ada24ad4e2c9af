fcvm-update(1)

# NAME

fcvm-update - change where VMs may connect

# SYNOPSIS

*fcvm update* *--allow-egress* _LIST_ _VM_...

# DESCRIPTION

Replaces each VM's list of destinations, whether it runs or not, and prints its name. Its later starts, clones and forks have the new list.

When the command returns, nothing more reaches what the new list forbids. Connections by name have been reset, and one by address is reset at its next packet.

A running VM must have been started with *--allow-egress* or *--secret*. *--allow-egress all* starts one that is open until it is updated. A VM's size and other settings cannot be changed.

# OPTIONS

*--allow-egress* _LIST_
	As in *fcvm-run*(1). If it is given several times, the lists are joined.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name box --allow-egress all fcvm:busybox sleep 1d
fcvm update --allow-egress none box
```

# SEE ALSO

*fcvm*(1), *fcvm-logs*(1), *fcvm-run*(1)
