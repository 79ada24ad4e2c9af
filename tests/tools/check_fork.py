"""Forks a VM on QEMU, and compares every byte of the fork point with the parent's memory.

    check_fork.py VM VMM-PID

QEMU is held once it has begun to write its state, since its guest is paused by then. This prints
the number of the point's layers, and the KiB of the highest.
"""

import ctypes
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = 4096
WINDOW_PAGES = 32
PTRACE_DETACH, PTRACE_SYSCALL, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 24, 0x4206, 0x4207
PTRACE_O_TRACESYSGOOD = 1
SYSCALL_STOP = 0x85
COPY_POINT = (
    'cd /proc/self/fd/3 && cp $(ls | grep -E "^(memory|pages|snapshot)") "$0" && echo ready 0 >&4'
)

libc = ctypes.CDLL(None, use_errno=True)


def ptrace(request, pid, data=0):
    if libc.ptrace(request, pid, None, ctypes.c_long(data)) < 0:
        raise OSError(ctypes.get_errno(), "ptrace")


def memory_file(pid, name):
    links = Path(f"/proc/{pid}/fd").iterdir()
    return next((link for link in links if os.readlink(link).startswith(f"/memfd:{name} ")), None)


def hold_in_save(pid, state, fork):
    was_empty = False
    while fork.poll() is None:
        status = os.waitpid(pid, 0)[1]
        if not os.WIFSTOPPED(status):
            sys.exit("QEMU has ended")
        is_empty = state.stat().st_size == 0
        if was_empty and not is_empty:
            return
        was_empty |= is_empty
        signal = os.WSTOPSIG(status)
        ptrace(PTRACE_SYSCALL, pid, 0 if status >> 16 or signal == SYSCALL_STOP else signal)
    sys.exit("the fork ended with no save")


def read_guest(pid, size):
    """Memory of its own is read as a file, which leaves a balloon's holes as they are."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    for start, end in re.findall(r"^(\w+)-(\w+) rw-p 0+ .* /", maps, re.MULTILINE):
        if int(end, 16) - int(start, 16) == size:
            with open(f"/proc/{pid}/mem", "rb") as memory:
                memory.seek(int(start, 16))
                return memory.read(size)
    return memory_file(pid, "guest").read_bytes()


def lay_pack(pack, memory):
    compressed, _, count = struct.unpack_from("<IQQ", pack, 12)
    assert not compressed
    offset = PAGE
    for window, covered, stored, _ in struct.iter_unpack("<4I", pack[len(pack) - 16 * count :]):
        for i in range(WINDOW_PAGES):
            at = (window * WINDOW_PAGES + i) * PAGE
            if stored >> i & 1:
                memory[at : at + PAGE] = pack[offset : offset + PAGE]
                offset += PAGE
            elif covered >> i & 1:
                memory[at : at + PAGE] = bytes(PAGE)


def main(vm, pid, point):
    [record] = json.loads(subprocess.check_output(["fcvm", "inspect", vm]))
    size = record["config"]["memory_mib"] << 20
    state = memory_file(pid, "state")
    ptrace(PTRACE_SEIZE, pid, PTRACE_O_TRACESYSGOOD)
    ptrace(PTRACE_INTERRUPT, pid)
    command = ["fcvm-ctl", "fork", "--name", vm, "sh", "-c", COPY_POINT, point]
    store = os.stat(os.environ["FCVM_BASE_DIR"])
    os.chown(point, store.st_uid, store.st_gid)
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, user=store.st_uid, group=store.st_gid
    ) as fork:
        hold_in_save(pid, state, fork)
        expected = read_guest(pid, size)
        ptrace(PTRACE_DETACH, pid)
    if fork.returncode != 0:
        sys.exit("the fork failed")

    layers = [point / name for name in json.loads((point / "snapshot.json").read_text())["layers"]]
    actual = bytearray(size)
    for layer in layers:
        if layer.name == "memory":
            actual[:] = layer.read_bytes()
        else:
            lay_pack(layer.read_bytes(), actual)
    if actual != expected:
        pages = range(0, size, PAGE)
        wrong = [hex(at) for at in pages if actual[at : at + PAGE] != expected[at : at + PAGE]]
        sys.exit(f"{len(wrong)} pages are wrong: {wrong[:10]}")
    print(len(layers), layers[-1].stat().st_size >> 10)


with tempfile.TemporaryDirectory(dir=".") as directory:
    main(sys.argv[1], int(sys.argv[2]), Path(directory).resolve())
