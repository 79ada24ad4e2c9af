"""A boot as far as the agent's answer, on the minimal kernel beside the distribution's."""

import os
import re
import subprocess

from measure import interleave, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))


def time_boot(*options):
    command = ["fcvm", "run", "--no-snapshot", *options, "fcvm:busybox", "true"]
    logged = {**os.environ, "FCVM_LOG": "info"}
    log = subprocess.run(command, env=logged, check=True, capture_output=True, text=True).stderr
    return [float(re.search(r"([\d.]+) ms\] the agent answered", log)[1])]


[usual], [minimal] = interleave(ROUNDS, time_boot, lambda: time_boot("--kernel-profile=minimal"))
report("the distribution's kernel", usual, "ms")
report("the minimal one", minimal, "ms")
report("ratio", usual / minimal, "x", at_least=2)
