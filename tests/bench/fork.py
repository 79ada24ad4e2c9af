"""A fork's pause, its child's first output, and what it costs the parent afterwards."""

import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import FIXTURES, Median, fcvm, interleave, record_of, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
FORKS = 50
WORKSPACE = Path(os.environ["TEST_WORKSPACE"])
PROTECTS = os.environ["FCVM_VMM"] == "firecracker"
FORKABLE = ["--forkable"] if PROTECTS else []


class Churn:
    """A VM with tests/tools/churn.c, which has written to so many MiB."""

    def __init__(self, name, touched_mib, *options):
        self.name = name
        tool = WORKSPACE / "tool"
        tool.mkdir(exist_ok=True)
        shutil.copy(FIXTURES / "churn", tool)
        fcvm(
            *("run", "-d", "--name", name, "--mem", touched_mib + 256, *options),
            *("--disk-dir", f"{tool}:/tool:ro", "fcvm:busybox", "/tool/churn", touched_mib),
        )
        self.log = subprocess.Popen(["fcvm", "logs", "-f", name], stdout=subprocess.PIPE, text=True)
        if self.log.stdout.readline() != "ready\n":
            raise SystemExit(f"{name} did not start")

    def ask(self, signal):
        """Milliseconds."""
        fcvm("kill", "-s", signal, self.name)
        return int(self.log.stdout.readline().split()[2]) / 1000

    def fork(self):
        """Leaves the child running, and returns the pause in milliseconds."""
        outcome = json.loads(fcvm("fork", self.name, "--name", "child", "--json"))
        if outcome["method"] != ("write-protect" if PROTECTS else "copy"):
            raise SystemExit(f"the method was {outcome['method']}: {outcome['fallback_reason']}")
        return outcome["pause_us"] / 1000

    def remove(self):
        fcvm("rm", "-f", self.name)
        self.log.wait()


def median_of_rounds(measure):
    return [Median(column) for column in zip(*(measure() for _ in range(ROUNDS)))]


def fork_pause(touched_mib):
    """The first fork of each round comes after all of the pages have been written anew."""
    vm = Churn("parent", touched_mib, *FORKABLE)

    def measure():
        vm.ask("URG")
        pause = vm.fork()
        gap = vm.ask("URG")
        fcvm("rm", "-f", "child")
        vm.ask("HUP")
        next_pause = vm.fork()
        fcvm("rm", "-f", "child")
        vm.ask("USR2")
        return pause, gap, next_pause

    pause, gap, next_pause = median_of_rounds(measure)
    vm.remove()
    report(f"fork with {touched_mib} MiB touched: pause (median of {ROUNDS})", pause, "ms")
    report("the workload's longest wait, the child's start included", gap, "ms")
    report("the next fork's pause, with 16 MiB written since", next_pause, "ms")
    return pause


def snapshot_pause(touched_mib):
    vm = Churn("source", touched_mib, "--no-snapshot")

    def measure():
        fcvm("snapshot", "create", "source", "--tag", "full")
        [record] = json.loads(fcvm("snapshots", "--json"))
        fcvm("snapshot", "rm", "full")
        vm.ask("USR2")
        return [record["pause_us"] / 1000]

    [pause] = median_of_rounds(measure)
    vm.remove()
    report(f"snapshot of all {touched_mib} MiB: pause", pause, "ms")
    return pause


def pauses():
    small, middle, large = map(fork_pause, (512, 1024, 2048))
    full = snapshot_pause(1024)
    report("snapshot over fork, 1 GiB", full / middle, "x", at_least=20 if PROTECTS else None)
    report("2 GiB over 512 MiB", large / small, "x", at_most=2 if PROTECTS else None)


def slow_down(vm):
    def measure():
        before = vm.ask("HUP")
        vm.fork()
        first, second = vm.ask("HUP"), vm.ask("HUP")
        fcvm("rm", "-f", "child")
        return before, first, second

    vm.ask("HUP")
    before, first, second = median_of_rounds(measure)
    report("the parent writes to 16 MiB of pages, before a fork", before, "ms")
    report("just after it", first, "ms")
    report("once more", second, "ms")


def first_output(*source):
    return time_command(["fcvm", *source, "--exec", "/bin/echo hello"], b"hello\n")


def report_spread(what, samples):
    report(f"{what}: p50 of {len(samples)}", statistics.median(samples), "ms")
    report("p99", statistics.quantiles(samples, n=100, method="inclusive")[98], "ms")


def latency(vm):
    fcvm("snapshot", "create", vm.name, "--tag", "plain")
    forks = []

    def time_fork():
        forks.append(first_output("fork", vm.name)[0])
        return forks[-1:]

    [fork], [clone, _] = interleave(
        FORKS, time_fork, lambda: first_output("snapshot", "run", "--snapshot", "plain")
    )
    fcvm("snapshot", "rm", "plain")
    report_spread("from the command to a fork's first output", forks[1:])
    report("a plain clone's, p50", clone, "ms")
    report("ratio", fork / clone, "x", at_most=1.5 if PROTECTS else None)
    pauses_ms = []
    for _ in range(FORKS):
        pauses_ms.append(vm.fork())
        fcvm("rm", "-f", "child")
    report_spread("pause", pauses_ms)


def main():
    vm = Churn("parent", 256, *FORKABLE)
    config = record_of(vm.name)["config"]
    print(f"{config['hypervisor']} {config['hypervisor_version']}, {config['accelerator']}")
    latency(vm)
    slow_down(vm)
    vm.remove()
    pauses()


if __name__ == "__main__":
    main()
