fcvm-attach(1)

# NAME

fcvm-attach - connect to a running workload's streams

# SYNOPSIS

*fcvm attach* [_OPTION_...] _VM_

# DESCRIPTION

Shows the workload's output from now on, passes signals on to it, and exits with its status. Standard input is passed on if the VM
was made with *-i*, but its end is not, so that another command can attach later. If the workload has a terminal, the caller's is in raw mode meanwhile.

The workload runs on if this command is killed, or its reader leaves. One command can be attached at a time, and a foreground
*fcvm run* counts as one. *fcvm logs -f* shows the output to any number.

# OPTIONS

*--no-stdin*
	Do not pass standard input on.

*--sig-proxy=false*
	Let a signal end this command, and pass none on.

@include detach-keys-option

@include help-options

# DESCRIPTORS

The standard streams are the workload's. Standard error also has fcvm's messages.

# ENVIRONMENT

@include environment

# EXIT STATUS

0 after the keys that detach. Otherwise:

@include status-command

# EXAMPLE

```
fcvm run -d -i --name reader fcvm:busybox head -n 1
echo hello | fcvm attach reader
```

# SEE ALSO

*fcvm*(1), *fcvm-logs*(1), *fcvm-exec*(1), *fcvm-start*(1)
