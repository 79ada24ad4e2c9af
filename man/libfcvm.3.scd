libfcvm(3)

# NAME

libfcvm - run, snapshot, clone and fork microVMs from a C or C++ program

# SYNOPSIS

```
#include <fcvm.h>

cc program.c $(pkg-config --cflags --libs fcvm)
```

# DESCRIPTION

The library does what the verbs of *fcvm*(1) do, through the same programs and without a shell. It
needs those programs installed, and a store that *fcvm-setup*(1) has prepared. It never prints or
exits, sets no signal handler, starts no thread, and has no global state.

*fcvm_host_new*(3)
	Open a store.

*fcvm_host_list*(3)
	List VMs, images, snapshots, volumes or networks, and the room that they take.

*fcvm_op_wait*(3)
	Wait for an operation, poll it or cancel it, and learn its cause of failure and its warnings.

*fcvm_image_load*(3)
	Add an image from an archive or a registry, push one, or write images out.

*fcvm_volume_create*(3)
	Make or remove a named volume.

*fcvm_network_create*(3)
	Make, fork or remove a network between VMs.

*fcvm_vm_run*(3)
	Start a VM from an image or a snapshot, which may be in a registry, or from a running VM.

*fcvm_vm_start*(3)
	Make a VM that stays, and start, restart, pause or suspend one.

*fcvm_vm_open*(3)
	Find a VM, read its record, and let go of it.

*fcvm_vm_exec*(3)
	Run a command in a VM, with or without a terminal, or attach to its workload or read its log.

*fcvm_vm_copy_in*(3)
	Copy files into a container, and out of it.

*fcvm_vm_wait*(3)
	Wait for a VM, signal it, stop it, or remove it.

*fcvm_vm_commit*(3)
	Make an image or an archive from a container.

*fcvm_vm_snapshot*(3)
	Take, remove, push and pull snapshots.

## Operations

Whatever can take a while is an operation. Its function returns a *struct fcvm_op* at once, and needs
no check: a failure, even that of allocating the operation, is what waiting for it returns.

The functions take _options_ as an array of strings that ends with NULL, or as NULL. Each is a
long option of the matching verb without its dashes: "_name_=_value_", or for a switch "_name_", "_name_=true" or "_name_=false".

## Errors

A function that fails returns a negative errno, and puts one line for the user in the _message_ of its
*struct fcvm_error*, which must not be NULL. Messages may change between releases.

*-ETIMEDOUT*
	The wait is over, and the operation is not.

*-EIO*
	One of the programs or the guest failed, or a program refused an option's value or a name. The command would
	have exited with 125. *fcvm_op_cause*(3) tells these apart.

*-EINVAL*
	The library refused an argument, such as an option that it does not know.

*-ESRCH*, *-ENOENT*
	The VM is not running; or it, or what was asked of it, does not exist.

Any other is that of a system call.

## Ownership

Strings, arrays and descriptors are copied before a function returns, and stay the caller's. The
exceptions are the _ret\__ arguments of an operation. It writes them as it succeeds and not otherwise,
so they must last until it is done or freed.

Free operations before their VM, and VMs before their host. The functions that free take NULL.

## Threads and processes

Threads may share a host and a VM, and use them at once, until one frees them. An operation is for one
thread at a time. No VM depends on the thread that started it.

The programs are children of the caller, each in a session of its own, with the default signal
actions and only the descriptors that it is given. Their ends raise SIGCHLD. The library reaps them
itself, and also works in a process that ignores SIGCHLD or reaps every child.

A child of *fork*(2) must not use or free the handles. Until it executes or exits, it keeps VMs from
ending with their process.

# DESCRIPTORS

All that the library opens are close-on-exec. A host holds one, a VM up to five, and an operation up to eight
and those of the VMs that it is starting.

# ENVIRONMENT

That of *fcvm-config*(5), as it was when the host was made.

# EXAMPLE

This runs a command in a clone, and gives it ten seconds. _sandbox.c_, _keyed_sandbox.c_ and _fork_per_test.c_ in fcvm's
examples are whole programs.

```
const char *const command[] = { "hostname", NULL };
const int streams[] = { -1, STDOUT_FILENO, STDERR_FILENO };
struct fcvm_vm *vm = NULL;
struct fcvm_error err;

int r = fcvm_op_finish(fcvm_vm_clone(host, "warm", NULL, NULL, &vm), 10000, &err);
if (r == 0)
    r = fcvm_op_finish(fcvm_vm_exec(vm, command, NULL, streams), 10000, &err);
if (r < 0)
    fprintf(stderr, "%s\\n", err.message);
fcvm_vm_free(vm);
```

# SEE ALSO

*fcvm*(1), *fcvm-run*(1), *fcvm-config*(5), *fcvm*(7)
