"""What the benchmarks of volumes share: the work, and fresh files for each round of it."""

import itertools
import os
import re
import shlex
import shutil
import socket
import statistics
import subprocess
from pathlib import Path

from measure import background

WORK = Path(os.environ["TEST_WORKSPACE"])
LOAD = Path(os.environ["TEST_FIXTURES"], "volume-load")
SHARED = WORK / "shared"

# Each has a title, a unit, and the work that makes its files.
WORKS = {
    "write-files": ("256 workers write 1,024 files of 4 KiB", "ms", None),
    "read-files": ("256 workers read them", "ms", "write-files"),
    "write-stream": ("Write 100 MB", "ms", None),
    "read-stream": ("Read 100 MB", "ms", "write-stream"),
    "write-appends": ("3,000 writes of 100 bytes", "ms", None),
    "create": ("One create and close", "us", None),
    "stat": ("One stat", "us", "create"),
    "unlink": ("One unlink", "us", "create"),
}

serial = itertools.count()


def add_virtiofs(stack):
    """A booted guest's memory is shared, as the daemon needs it."""
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(WORK / "virtiofs.sock"))
    listener.listen()
    daemon = [
        "/usr/lib/qemu/virtiofsd",
        f"--fd={listener.fileno()}",
        "-o",
        f"source={SHARED},xattr",
    ]
    stack.enter_context(
        background(*daemon, pass_fds=[listener.fileno()], stderr=subprocess.DEVNULL)
    )
    wrapper = WORK / "qemu"
    wrapper.write_text(
        f'#!/bin/sh\nexec {shlex.quote(shutil.which("qemu-system-x86_64"))} "$@" '
        f"-chardev socket,id=fs,path={WORK}/virtiofs.sock "
        "-device vhost-user-fs-device,chardev=fs,tag=peer\n"
    )
    wrapper.chmod(0o755)
    os.environ["FCVM_QEMU_BIN"] = str(wrapper)


def perform(work, prefix, place):
    """The files are made in the plain directory, so no client has any of them cached."""
    name = str(next(serial))
    (SHARED / name).mkdir(parents=True)
    _, unit, preparation = WORKS.get(work, (None, "us", None))
    if preparation:
        subprocess.run([LOAD, preparation, SHARED / name], check=True, stdout=subprocess.DEVNULL)
    microseconds = float(subprocess.check_output([*prefix, work, f"{place}/{name}"]))
    shutil.rmtree(SHARED / name)
    return [microseconds / (1000 if unit == "ms" else 1)]


def cost_per_frame(trace):
    """Half of what a request and its answer spend outside the server."""
    times = re.findall(r"statfs total=([\d.]+)us server=([\d.]+)us", trace)
    return statistics.median(float(total) - float(server) for total, server in times) / 2
