"""The minimal kernel beside the distribution's: a boot as far as the agent, and its memory."""

import os
import re
import subprocess

from measure import fcvm, interleave, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))


def time_boot(*options):
    command = ["fcvm", "run", "--no-snapshot", *options, "fcvm:busybox", "true"]
    logged = {**os.environ, "FCVM_LOG": "info"}
    log = subprocess.run(command, env=logged, check=True, capture_output=True, text=True).stderr
    return [float(re.search(r"([\d.]+) ms\] the agent answered", log)[1])]


def kernels_mib(*options):
    """All of 128 MiB that is neither available nor the programs' and their files'."""
    text = fcvm("run", "--mem=128", *options, "fcvm:busybox", "cat", "/proc/meminfo")
    kib = {name: int(value) for name, value in re.findall(r"(\w+): +(\d+)", text)}
    return 128 - (kib["MemAvailable"] + kib["Shmem"] + kib["AnonPages"]) / 1024


[usual], [minimal] = interleave(ROUNDS, time_boot, lambda: time_boot("--kernel-profile=minimal"))
report("the distribution's kernel", usual, "ms")
report("the minimal one", minimal, "ms")
report("ratio", usual / minimal, "x", at_least=3)
report("of 128 MiB, the distribution's kernel takes", kernels_mib(), "MiB")
report("the minimal one", kernels_mib("--kernel-profile=minimal"), "MiB", at_most=40)
