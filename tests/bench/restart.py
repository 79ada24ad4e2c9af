"""Starting a suspended and a stopped VM, and this build's starts beside an earlier one's."""

import os
import subprocess
import time
from pathlib import Path

from measure import STORE, fcvm, interleave, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "21"))
IDLE = ("fcvm:busybox", "sleep", "1d")


def time_between(start, end):
    """Only the first is timed. Each of those returns once the VM takes `exec`."""
    began = time.perf_counter()
    fcvm(*start)
    took = (time.perf_counter() - began) * 1000
    fcvm(*end)
    return [took]


def resume():
    fcvm("run", "-d", "--name", "a", *IDLE)
    fcvm("snapshot", "create", "a", "--tag", "idle")
    fcvm("suspend", "a")
    clone = ("snapshot", "run", "--snapshot", "idle", "-d", "--name", "b")
    [cloned], [resumed] = interleave(
        ROUNDS,
        lambda: time_between(clone, ("rm", "-f", "b")),
        lambda: time_between(("start", "a"), ("suspend", "a")),
    )
    fcvm("rm", "a")
    report("a clone", cloned, "ms")
    report("start of a suspended VM", resumed, "ms")
    report("ratio", resumed / cloned, "x", at_most=1.2)


def start_again():
    fcvm("run", "-d", "--name", "a", *IDLE)
    fcvm("stop", "-t", "0", "a")
    boot = ("run", "-d", "--name", "b", "--no-snapshot", *IDLE)
    [booted], [started] = interleave(
        ROUNDS,
        lambda: time_between(boot, ("rm", "-f", "b")),
        lambda: time_between(("start", "a"), ("stop", "-t", "0", "a")),
    )
    fcvm("rm", "a")
    report("a cold boot", booted, "ms")
    report("start of a stopped VM", started, "ms")
    report("ratio", booted / started, "x", at_least=5)


def prepare_baseline(prefix):
    """It gets a store of its own, with the same guest and image. Returns its environment."""
    store = STORE.with_name("baseline")
    subprocess.run(["cp", "-al", STORE, store], check=True)
    subprocess.run(["rm", "-r", store / "snapshots/idle", store / "cache"], check=True)
    path = f"{Path(prefix) / 'bin'}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "FCVM_BASE_DIR": str(store)}
    for step in (
        ("run", "-d", "--name", "a", *IDLE),
        ("snapshot", "create", "a", "--tag", "idle"),
        ("rm", "-f", "a"),
    ):
        subprocess.run(["fcvm", *step], check=True, stdout=subprocess.DEVNULL, env=environment)
    return environment


def compare(what, command, baseline):
    (_, theirs), (_, ours) = interleave(
        ROUNDS,
        lambda: time_command(command, b"hello\n", env=baseline),
        lambda: time_command(command, b"hello\n"),
    )
    report(f"{what} of the baseline, to its end", theirs, "ms")
    report("of this build", ours, "ms")
    report("ratio", ours / theirs, "x", at_most=1)


resume()
start_again()
if "BENCH_BASELINE" in os.environ:
    earlier = prepare_baseline(os.environ["BENCH_BASELINE"])
    clone = ["fcvm", "snapshot", "run", "--snapshot", "idle", "--exec", "/bin/echo hello"]
    compare("a clone", clone, earlier)
    compare("a cached run", ["fcvm", "run", "fcvm:busybox", "echo", "hello"], earlier)
