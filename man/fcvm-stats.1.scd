fcvm-stats(1)

# NAME

fcvm-stats - show containers' use of CPU and memory

# SYNOPSIS

*fcvm stats* [*--no-stream*] [*--json*] [_VM_...]

# DESCRIPTION

Shows each container's CPU, memory and processes as its guest counts them, every second. With no
_VM_ it shows all that are running. A guest has 10 seconds to answer. One that does not is named on
standard error, and *--no-stream* then exits with 125.

# OPTIONS

*--no-stream*
	Print once.

*--json*
	Print arrays of objects with *vm_id*, *name*, *cpu_percent*, *cpu_time_us*, *memory_bytes*,
	*memory_limit_bytes*, *pids* and *sampled_ms*.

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
fcvm stats --no-stream web
```

# SEE ALSO

*fcvm*(1), *fcvm-ls*(1)
