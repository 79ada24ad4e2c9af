fcvm_op_wait(3)

# NAME

fcvm_op_wait, fcvm_op_fd, fcvm_op_free, fcvm_op_finish, fcvm_op_cause, fcvm_op_warning - wait for, poll and cancel operations

# SYNOPSIS

```
#include <fcvm.h>

int fcvm_op_wait(struct fcvm_op *op, int timeout_ms,
        struct fcvm_error *err);
int fcvm_op_fd(struct fcvm_op *op);
void fcvm_op_free(struct fcvm_op *op);
int fcvm_op_finish(struct fcvm_op *op, int timeout_ms,
        struct fcvm_error *err);
int fcvm_op_cause(const struct fcvm_op *op);
const char *fcvm_op_warning(const struct fcvm_op *op, size_t index);
```

# DESCRIPTION

*fcvm_op_wait* waits for _op_ for up to _timeout_ms_, which may be 0 or *FCVM_FOREVER*. Signals do not end the
wait. An operation that is done gives the same result whenever it is asked. One that has several steps,
as a fork does, takes them within this call.

*fcvm_op_fd* gives a descriptor for *poll*(2) or *epoll*(7), the same one each time. When it is readable, call
*fcvm_op_wait* with a time-out of 0, which may say that there is more to do. It stays readable once the
operation is done. It is the operation's: do not read or close it.

*fcvm_op_free* frees _op_, and cancels it if it is under way. An image or a snapshot is then whole or
absent. VMs that were starting are ended, which takes up to a second for each. A command is killed with all that it
has started; in a clone of a snapshot of fcvm 0.2, its process group only gets SIGHUP, and the command SIGKILL. A signal or a stop that was sent takes its course.

*fcvm_op_finish* waits and then frees, so its time-out cancels.

*fcvm_op_warning* gives each thing that the operation's programs have had to say besides a failure, from _index_ 0 on, and then NULL. The text lasts until the
operation is waited for again or freed. What a VM warns of after its start is the *warning* of its record.

*fcvm_op_cause* gives 0 for an operation that has not failed, and otherwise a negative errno. That is its result or, in place of *-EIO*, one of these where it applies:

*-ENOENT*
	An image, a snapshot, a volume, a network or a file does not exist.

*-EEXIST*
	A name or a tag is taken.

*-EADDRINUSE*
	A port or an address is taken.

*-EBUSY*
	What was to be removed or started is in use.

*-EINVAL*, *-ENOTSUP*
	An option's value was refused, or asks for what cannot be had.

Any other is that of a system call, such as *-ENOSPC*.

# RETURN VALUE

*fcvm_op_wait* and *fcvm_op_finish* return the operation's result, which is 0, an exit status or a negative
errno; or *-ETIMEDOUT*, which is no operation's result. With a result that is not negative, the message is
empty, or a warning, or why a command could not be run.

*fcvm_op_fd* returns the descriptor or a negative errno. All of them take NULL for an operation that
failed with *-ENOMEM*.

# SEE ALSO

*libfcvm*(3), which has the rules for errors, ownership and threads.
