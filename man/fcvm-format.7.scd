fcvm-format(7)

# NAME

fcvm-format - the templates of --format

# DESCRIPTION

*--format* takes one of these:

*json*
	Each record as JSON, on one line.

_TEMPLATE_
	A line for each record, from a template in the language of Go's text/template.

*table* _TEMPLATE_
	The same under a line of headings, in columns that tabs part. *table* alone is the verb's usual output.

# TEMPLATES

Text is copied, with \\t as a tab and \\n as a newline. An action stands between {{ and }}. With a dash and a space inside a brace, the white space outside it is dropped.

A value is the record (a dot), a field (.State.Pid), a variable ($name, or $ for the whole record), a number, true, false, nil, a string in double quotes or backquotes, or a pipeline in
parentheses. A pipeline is values and calls with "|" between, where each result becomes the last argument of the next call. "$name :=" before it declares a variable, and "$name =" sets one.

*if* _PIPELINE_, *else if* _PIPELINE_, *else*, *end*
	False, 0, null and what is empty count as false.

*with* _PIPELINE_, *else with* _PIPELINE_, *else*, *end*
	The same, and the value becomes the dot.

*range* [[$key,] $value :=] _PIPELINE_, *break*, *continue*, *else*, *end*
	Goes through a list, or through a map in the order of its keys.

Comments are as in Go. There are no *define*, *template* and *block*.

# FUNCTIONS

*and*, *or*, *not*, *eq*, *ne*, *lt*, *le*, *gt*, *ge*, *len*, *index*, *slice*, *print*, *println*
	As in Go.

*printf* _FORMAT_ _VALUE_...
	With %s, %v, %t, %q, %d, %x and %f, a width, a precision, and the flags "-" and "0".

*json* _VALUE_, *join* _LIST_ _SEPARATOR_, *split* _TEXT_ _SEPARATOR_, *pad* _TEXT_ _BEFORE_ _AFTER_, *truncate* _TEXT_ _LENGTH_
	As in Docker.

*lower*, *upper*, *title*
	These change only the letters of ASCII.

*.Label* _KEY_
	The value of one label.

# FIELDS

Each member of a record's JSON is a field, such as .config.vcpu. Docker's fields start with a capital, and one that is misspelt is an error. Null, and a key that a map lacks, print as
nothing. Docker's lists of strings print as in Go, and other lists and maps as JSON. Control characters in a field print as "?".

## VMs

The top level
	The fields are .Id, .ID, .Name, .Names, .Image, .Command, .Path, .Args, .Labels, .Created, .CreatedAt, .RunningFor, .Status, .Ports, .Networks, .Platform and .RestartCount.
	In *fcvm ls*, .ID is short. A name has no slash before it, and .Image is the name that the VM was started by. The field .Status reads as in the listing, such as "running" or "exited (137)", and the health is in .State.Health.Status.

*.State*
	It prints as the status, and has .Status, .Running, .Paused, .Restarting, .OOMKilled, .Dead, .Pid, .ExitCode, .Error, .StartedAt, .FinishedAt and .Health.Status. The process is the runner.

*.Config*
	The fields are .Image, .Hostname, .User, .WorkingDir, .Entrypoint, .Cmd, .Env, .Labels, .ExposedPorts, .Volumes, .Tty, .OpenStdin, .StopSignal, .StopTimeout, and .Healthcheck, which is the image's with the changes of the VM's options. The signal is a
	number. Variables may hold secrets, so .Env is filled in only by *fcvm inspect*, for a template that names .Config. Otherwise .Cmd is the whole command, and .Entrypoint, .Volumes
	and .Healthcheck are empty.

*.HostConfig*
	The fields are .AutoRemove, .Privileged, .Init, .ReadonlyRootfs, .Memory, .NanoCpus, .ShmSize, .PidsLimit, .CapAdd, .CapDrop, .GroupAdd, .NetworkMode, .PortBindings, .Dns, .DnsSearch, .DnsOptions, .ExtraHosts, and .RestartPolicy
	with .Name and .MaximumRetryCount.

*.Mounts*
	It prints as the names and sources. Each has .Type, .Name, .Source, .Destination, .Driver, .Mode and .RW.

*.NetworkSettings*
	Its .Ports maps "80/tcp" to a list of .HostIp and .HostPort, or to null for a port that is only exposed. .IPAddress and .IPPrefixLen are the VM's in its named network, which only members
	reach. For any other VM the address is its own on the host, where its published ports are. All are empty unless the VM runs. .Networks maps the name of the network or the mode
	to .IPAddress, .IPPrefixLen, .NetworkID and .Aliases.

## Other objects

*fcvm images*
	The fields are .ID, .Repository, .Tag, .Digest, .CreatedAt, .CreatedSince and .Size.

*fcvm volume ls*, *fcvm volume inspect*
	The fields are .Name, .Driver, .Mountpoint, .CreatedAt, .Scope and .Labels.

*fcvm network ls*, *fcvm network inspect*
	The fields are .Name, .Id, the short .ID, .Created, .CreatedAt, .Driver, .Scope, .Internal, .IPv6, .EnableIPv6 and .Labels; .IPAM.Config, a list with one .Subnet; and .Containers, which maps
	the ids of running members to .Name and .IPv4Address.

*fcvm-image-inspect*(1), *fcvm-events*(1) and *fcvm-info*(1) list their own.

# LIMITS

A template can have 16 KiB, 32 levels of nesting, 64 variables at once and 64 arguments in a call. For each record it can take a million steps, and make 64 MiB of output and values. A
width is at most 4,096, and *split* makes at most 65,536 pieces.

# EXAMPLE

```
fcvm ps --format 'table {{.Names}}\\t{{.Status}}\\t{{.Ports}}'
fcvm inspect -f '{{(index .NetworkSettings.Ports "80/tcp" 0).HostPort}}' web
fcvm inspect -f '{{range .Mounts}}{{println .Source .Destination}}{{end}}' web
```

# SEE ALSO

*fcvm*(1), *fcvm-ls*(1), *fcvm-inspect*(1), *fcvm-store*(5)
