"""Usage: monitor.py NAME COMMAND...

Does what an engine's monitor does. It runs COMMAND, which writes a process id to NAME.pid, and
exits with its status. In the background it waits for that process, and writes NAME.status.
"""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36

name, *command = sys.argv[1:]
heard, told = os.pipe()
if os.fork():
    os.close(told)
    sys.exit(os.read(heard, 1)[0])

ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
status = subprocess.call(command)
os.closerange(0, 3)
os.write(told, bytes([status % 256]))
awaited = int(Path(f"{name}.pid").read_text()) if status == 0 else 0
while True:
    try:
        pid, status = os.wait()
    except ChildProcessError:
        break
    if pid == awaited:
        code = os.waitstatus_to_exitcode(status)
        Path(f"{name}.status").write_text(f"{code if code >= 0 else 128 - code}\n")
