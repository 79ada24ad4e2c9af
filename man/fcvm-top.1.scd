fcvm-top(1)

# NAME

fcvm-top - list a container's processes

# SYNOPSIS

*fcvm top* [*-o* _LIST_] _VM_

# DESCRIPTION

Lists the processes of a running container, with their users, ids, parents' ids, states, sizes in memory, terminals and commands. The ids and the users' names are the
container's own. The list comes from the guest's BusyBox, so the image needs no *ps*.

# OPTIONS

*-o*, *--columns* _LIST_
	Show these columns, with commas between: *user*, *group*, *ruser*, *rgroup*, *pid*, *ppid*, *pgid*, *sid*, *stat*, *nice*, *tty*, *vsz*, *rss*, *comm* and *args*.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name web fcvm:busybox httpd -f -h /etc
fcvm top web
fcvm top web -o pid,rss,args
```

# SEE ALSO

*fcvm*(1), *fcvm-stats*(1), *fcvm-exec*(1)
