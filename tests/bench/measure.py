"""What the benchmarks share: running fcvm, timing commands, and printing results."""

import contextlib
import json
import statistics
import subprocess
import time


def fcvm(*arguments):
    return subprocess.run(
        ["fcvm", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def record_of(name):
    return json.loads(fcvm("inspect", name))[0]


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
    return [[statistics.median(column) for column in zip(*samples)] for samples in zip(*results)]


def report(what, value, unit, at_most=None, at_least=None):
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target >= {at_least}: {'met' if value >= at_least else 'MISSED'}"
    print(f"  {what:<52}{value:9.2f} {unit:<4} {verdict}".rstrip(), flush=True)
