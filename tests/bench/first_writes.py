"""What a parent's first writes after a write-protect fork cost, natively and with no VM."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from measure import FIXTURES, interleave, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "11"))
SNAPSHOT = Path(os.environ["TEST_WORKSPACE"]) / "snapshot"
CONFIG = {"hypervisor": "firecracker", "vcpu": 1, "memory_mib": 256}
ORDERS = ("up", "down", "pieces", "scattered")


def play(order):
    command = [FIXTURES / "first-writes", shutil.which("fcvm-uffd"), order]
    return [float(word) for word in subprocess.check_output(command, cwd=SNAPSHOT).split()]


if __name__ == "__main__":
    SNAPSHOT.mkdir()
    record = {"format": 3, "layers": ["memory"], "config": CONFIG}
    (SNAPSHOT / "snapshot.json").write_text(json.dumps(record))
    with open(SNAPSHOT / "memory", "wb") as memory:
        memory.truncate(CONFIG["memory_mib"] << 20)
    results = interleave(ROUNDS, *(lambda order=order: play(order) for order in ORDERS))
    for order, (before, after, waits, saved_kib) in zip(ORDERS, results):
        report(f"writing to 16 MiB, {order}: before a fork", before, "ms")
        report("just after it", after, "ms")
        report("waits for the server", waits, "times")
        report("saved for the fork", saved_kib / 1024, "MiB")
