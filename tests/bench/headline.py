"""The figures that people ask for first, in a few minutes: each way to start, and a command."""

import pool
from floors import COMMAND
from measure import fcvm, interleave, report, time_command


def first_output(*arguments):
    return lambda: time_command(["fcvm", *arguments], b"hello\n")[:1]


def other_starts():
    run = ["fcvm:busybox", *COMMAND.split()]
    fcvm("snapshot", "run", "--snapshot", "busybox", "-d", "--name", "parent")
    ways = {
        "cold run": first_output("run", "--no-snapshot", *run),
        "cached run": first_output("run", *run),
        "fork": first_output("fork", "parent", "--exec", COMMAND),
        "exec": first_output("exec", "parent", *COMMAND.split()),
    }
    for way, [took] in zip(ways, interleave(7, *ways.values())):
        report(f"{way}, to first output", took, "ms")


pool.measure_all(is_short=True)
other_starts()
