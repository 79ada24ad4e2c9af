fcvm-events(1)

# NAME

fcvm-events - print what happens to VMs

# SYNOPSIS

*fcvm events* [_OPTION_...]

# DESCRIPTION

Prints a line for each event, until it is ended. *fcvm system events* is the same. Only VMs have events:

*create*, *start*, *pause*, *unpause*, *suspend*, *restart*, *destroy*
	The VM was made, started or resumed, and so on.

*kill*, *oom*, *die*, *stop*
	A command sent it a *signal*; it ran out of memory; its run ended with an *exitCode*; and that was asked for by *fcvm stop* or *fcvm restart*.

*health_status: healthy*, *health_status: unhealthy*
	Its health changed. A VM with no health check is healthy once it has started.

*update*
	Its list of destinations was replaced.

*rename*
	It had the *oldName*.

Each event has the VM's id, and as attributes its *name*, its *image* and its labels.

There is no daemon. Whoever causes an event adds it to a journal in the store, which keeps the last 1 to 2 MiB, or some thousands of events. A reader that falls further behind than that fails.
The end of a VM whose runner was killed is added by the next command that clears up after it, such as *fcvm ls*. Events are lost while the store's disk is full.

# OPTIONS

*-f*, *--filter* _KEY_=_VALUE_
	Only those that match: *container* (a name or an id), *event*, *image*, *label*, or *type*, which can only be *container*. An event must match every label, and one value of each other key.

*--since* _TIME_
	Start with the past events from then on. A time is a date, an RFC 3339 time, seconds since the epoch, or a duration ago such as 10m.

*--until* _TIME_
	End then. Without *--since*, it starts with all past events.

*--format* _TEMPLATE_
	Print *json*, or fill in a template of *fcvm-format*(7). The JSON has *Type*, *Action*, *Actor* with *ID* and *Attributes*, *scope*, *time* and *timeNano* as in Docker, and the time as text in *at*.
	A template has .Status, .ID, .From, .Scope, .Time and .TimeNano too.

@include help-options

# DESCRIPTORS

@include descriptors

# ENVIRONMENT

@include environment

# EXIT STATUS

@include status

# EXAMPLE

```
fcvm run fcvm:busybox true
fcvm events --since 1m --until 0s --filter event=die
```

# SEE ALSO

*fcvm*(1), *fcvm-wait*(1), *fcvm-store*(5)
