fcvm-logs(1)

# NAME

fcvm-logs - print a workload's output

# SYNOPSIS

*fcvm logs* [_OPTION_...] _VM_

# DESCRIPTION

Prints a workload's output, each stream on its own, from all of the VM's runs. The last 16 to 32 MiB are kept.

If some of the output that was asked for is missing, it says so at that place, prints the rest, and
exits with 125. That happens when the workload has written more than is kept, when the reader of *-f*
falls that far behind, when the store's disk was full, and when the VM is removed before its log has been
read. *--tail* and *--since* succeed if all that they select is there. A foreground *fcvm run* loses
nothing, since its workload waits for the reader.

# OPTIONS

*-f*, *--follow*
	Go on printing until the VM ends.

*-n*, *--tail* _COUNT_
	Start with the last _COUNT_ lines.

*-t*, *--timestamps*
	Put the time before each line.

*--since* _TIME_, *--until* _TIME_
	Leave out what is older, or newer, than an RFC 3339 time, seconds since the
	epoch, or a duration ago.

*--console*
	Print the last 16 KiB of the guest's console instead: of this run, or of the last one. It shows why a guest did not start or crashed.

*--network*
	Print the last 4,096 events of its network instead, if it has run with *--allow-egress* or *--secret*. Each line says *allowed*, *refused*, *failed* or *ended*; then *dns*, *tls*,
	*http*, *tcp*, *udp*, *icmp*, *ip* or *secret*; then the target, and perhaps a reason. The options above it in this list apply, but for *--console*.

@include help-options

# DESCRIPTORS

The workload's standard output and standard error go to those of this command. Its own messages go
to standard error too. Standard input is not read.

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run -d --name count fcvm:busybox seq 100
fcvm wait count
fcvm logs --tail 3 --timestamps count
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-wait*(1)
