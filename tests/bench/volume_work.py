"""What the benchmarks of volumes share: the work, and fresh files for each round of it."""

import itertools
import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path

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
