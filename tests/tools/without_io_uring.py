"""Usage: without_io_uring.py COMMAND... Runs it with io_uring refused, as containers have it."""

import ctypes
import errno
import os
import sys

ALLOW, REFUSE, IO_URING_SETUP = 0x7FFF0000, 0x00050000 | errno.EPERM, 425

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
if seccomp.seccomp_rule_add(context, REFUSE, IO_URING_SETUP, 0) or seccomp.seccomp_load(context):
    sys.exit("the filter could not be loaded")
os.execvp(sys.argv[1], sys.argv[1:])
