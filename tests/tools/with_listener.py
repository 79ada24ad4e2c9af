"""Usage: with_listener.py COMMAND... Runs it under a seccomp listener, as LXD does."""

import ctypes
import subprocess
import sys

ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
call = seccomp.seccomp_syscall_resolve_name(b"acct")
if seccomp.seccomp_rule_add(context, NOTIFY, call, 0) or seccomp.seccomp_load(context):
    sys.exit("the filter could not be loaded")
sys.exit(subprocess.call(sys.argv[1:]))
