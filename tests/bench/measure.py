"""What the benchmarks share: running fcvm, timing commands, and printing results."""

import contextlib
import json
import math
import os
import socket
import statistics
import subprocess
import time
from pathlib import Path

FIXTURES = Path(os.environ["TEST_FIXTURES"])
STORE = Path(os.environ["FCVM_BASE_DIR"])


class Median(float):
    """It remembers its samples, for the report."""

    def __new__(cls, samples):
        median = super().__new__(cls, statistics.median(samples))
        median.samples = sorted(samples)
        return median


def fcvm(*arguments):
    return subprocess.run(
        ["fcvm", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def record_of(name):
    return json.loads(fcvm("inspect", name))[0]


def vmm_program():
    return subprocess.check_output(
        ["fcvm-ctl", "config", os.environ["FCVM_VMM"]], text=True
    ).strip()


def vmm_of(name):
    runner = str(record_of(name)["pid"])
    return int(subprocess.check_output(["pgrep", "-P", runner, "qemu|firecracker"]))


@contextlib.contextmanager
def background(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def get(address, port):
    with socket.create_connection((address, port), timeout=600) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        if not connection.recv(4096).startswith(b"HTTP/1.1 200"):
            raise SystemExit(f"{address} did not answer")


def mappings(pid):
    """Each mapping's line, with its counters in KiB."""
    found = []
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        key, *rest = line.split()
        if not key.endswith(":"):
            found.append((line, {}))
        elif rest[-1:] == ["kB"]:
            found[-1][1][key[:-1]] = int(rest[0])
    return found


def time_command(command, expected, **options):
    """Milliseconds to the command's first output, and to its end."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        output = process.stdout.read1()
        first = time.perf_counter()
        output += process.stdout.read()
    end = time.perf_counter()
    if process.returncode != 0 or output != expected:
        raise SystemExit(f"{command} gave {output!r} and status {process.returncode}")
    return (first - start) * 1000, (end - start) * 1000


def interleave(rounds, *measurements):
    """Runs each in turn, so that a change in the machine's load falls on all alike."""
    for measure in measurements:
        measure()
    results = [[measure() for measure in measurements] for _ in range(rounds)]
    return [[Median(column) for column in zip(*samples)] for samples in zip(*results)]


def report(what, value, unit, at_most=None, at_least=None):
    """A line for tabulate.py, which may be outside the VM that this runs in."""
    figure = {"what": what, "value": value, "unit": unit}
    if isinstance(value, Median):
        count = len(value.samples)
        figure |= {"rounds": count, "p99": value.samples[math.ceil(0.99 * count) - 1]}
    if at_most is not None:
        figure |= {"at_most": at_most, "met": value <= at_most}
    if at_least is not None:
        figure |= {"at_least": at_least, "met": value >= at_least}
    print(json.dumps(figure), flush=True)
