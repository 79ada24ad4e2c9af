"""The uffd delivery beside a handler of a page at a time, driven natively. And io_uring's worth."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from measure import FIXTURES, background, fcvm, interleave, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "11"))
MEMORY_MIB = 256
WORK = Path(os.environ["TEST_WORKSPACE"])
MEMORY = WORK / "memory"
WITHOUT_RING = ["env", "FCVM_NO_IO_URING=1"]


def start(stack, *command):
    stack.enter_context(background(*command, stdout=subprocess.PIPE)).stdout.readline()


def play(name, scenario):
    return [float(subprocess.check_output([FIXTURES / "fake-vmm", WORK / name, MEMORY, scenario]))]


def faults(scenario, title, target):
    """The first round, which is not counted, is the one that is recorded."""
    names = [f"{scenario}-{kind}" for kind in ("peer", "ring", "plain")]
    with contextlib.ExitStack() as stack:
        start(stack, FIXTURES / "page-handler", WORK / names[0], MEMORY)
        for name, prefix in zip(names[1:], ([], WITHOUT_RING)):
            start(stack, *prefix, "fcvm-uffd", "--file", MEMORY, "--socket", WORK / name)
            # A set from another pattern keeps prefetching out of the sequential figure.
            play(name, "scattered")
        [peer], [ring], [plain] = interleave(
            ROUNDS, *(lambda n=n: play(n, scenario) for n in names)
        )
    report(f"{title}: a page at a time (median of {ROUNDS})", peer, "us")
    report("fcvm-uffd", ring, "us")
    report("ratio", peer / ring, "x", at_least=target)
    report("fcvm-uffd without io_uring", plain, "us")


def time_snapshot(prefix):
    fcvm_run = [*prefix, "fcvm", "run", "-d", "--name", "a", "fcvm:busybox", "sleep", "1d"]
    subprocess.run(fcvm_run, check=True, stdout=subprocess.DEVNULL)
    begun = time.perf_counter()
    fcvm("snapshot", "create", "a", "--tag", "s")
    took = (time.perf_counter() - begun) * 1000
    fcvm("rm", "-f", "a")
    fcvm("snapshot", "rm", "s")
    return [took]


if __name__ == "__main__":
    MEMORY.write_bytes(os.urandom(MEMORY_MIB << 20))
    faults("sequential", "sequential", 8)
    faults("scattered", "recorded set", 5)
    [ring], [plain] = interleave(
        ROUNDS, lambda: time_snapshot([]), lambda: time_snapshot(WITHOUT_RING)
    )
    report("a whole snapshot of a cached run, with io_uring", ring, "ms")
    report("the same with plain calls", plain, "ms")
