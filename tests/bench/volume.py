"""A volume in a guest. On QEMU that same guest has the directory through virtiofsd too."""

import contextlib
import os
import subprocess

from measure import fcvm, interleave, report
from volume_work import LOAD, SHARED, WORKS, add_virtiofs, cost_per_frame, perform

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
HAS_PEER = os.environ["FCVM_VMM"] == "qemu"
MOUNTS = ["-v", f"{LOAD}:/load:ro", "-v", f"{SHARED}:/volume", "-v", f"{SHARED}:/cached:delegated"]


def frames():
    command = ["fcvm", "run", *MOUNTS, "fcvm:busybox", "/load", "statfs", "/volume"]
    traced = {**os.environ, "FCVM_FUSE_TRACE_RATE": "1"}
    trace = subprocess.run(command, env=traced, check=True, capture_output=True, text=True).stderr
    report("A frame over the link", cost_per_frame(trace), "us")


def beside_peer(stack):
    places = {"a volume": "/volume", "delegated": "/cached"}
    if HAS_PEER:
        add_virtiofs(stack)
    fcvm(
        "run",
        "-d",
        "--name=a",
        "--no-snapshot",
        "--privileged",
        *MOUNTS,
        "fcvm:busybox",
        "sleep",
        "1d",
    )
    if HAS_PEER:
        fcvm("exec", "a", "sh", "-c", "mkdir /peer && mount -t virtiofs peer /peer")
        places["virtiofsd"] = "/peer"
    prefix = ["fcvm", "exec", "a", "/load"]
    for work, (title, unit, _) in WORKS.items():
        runs = (lambda work=work, at=at: perform(work, prefix, at) for at in places.values())
        times = {name: value for name, [value] in zip(places, interleave(ROUNDS, *runs))}
        print(f"{title} (median of {ROUNDS})")
        for name, value in times.items():
            report(name, value, unit)
        if HAS_PEER:
            report(
                "its time over virtiofsd's", times["a volume"] / times["virtiofsd"], "x", at_most=2
            )
    fcvm("rm", "-f", "a")


SHARED.mkdir()
frames()
with contextlib.ExitStack() as helpers:
    beside_peer(helpers)
