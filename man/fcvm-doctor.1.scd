fcvm-doctor(1)

# NAME

fcvm-doctor - check what fcvm needs of this machine

# SYNOPSIS

*fcvm doctor* [*--json*]

# DESCRIPTION

Shows each requirement, its state (*ok*, *warning* or *error*) and the command that mends it.
*seccomp*, *landlock*, *namespace*, *user*, *sandbox* and *cgroup* are the layers of confinement. *oci* says whether *fcvm-oci*(1) can start containers, and *containerd*, *docker* and *podman* appear for each engine whose settings name it.
*snapshots* names those that this host and its VMM cannot run.

# OPTIONS

*--json*
	Print an array of objects with *name*, *state*, *detail* and *fix*.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

It checks the store, VMM and confinement that the variables of *fcvm-config*(5) choose.

# EXIT STATUS

0 if VMs can run, 1 if they cannot, and 125 for a bad command line.

# EXAMPLE

```
fcvm doctor --json | jq -r '.[].fix // empty'
```

# SEE ALSO

*fcvm*(1), *fcvm-setup*(1), *fcvm-config*(5)
