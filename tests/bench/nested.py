"""A disk, a volume and the network in a VM, and in a VM inside that one."""

import contextlib
import json
import os
import shutil
import subprocess

from measure import FIXTURES, background, fcvm, interleave, report
from volume_work import LOAD, SHARED, WORK, WORKS, perform

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
SERVER = "192.0.2.1"
TOOLS = WORK / "tools"
MOUNTS = ["--disk-dir", f"{os.environ['TEST_PREFIX']}:/fcvm:ro", "--disk-dir", f"{TOOLS}:/tools:ro"]

START_INNER = """fcvm setup -q --kernel-package /tools/kernel.deb && fcvm load -i /tools/nginx.tar
fcvm run -d --name two --no-snapshot -v /volume:/volume -v /tools:/tools:ro nginx sleep 1d
fcvm exec two cp /tools/volume-load / && fcvm inspect two | jq -r '.[0].config.hypervisor'"""

ONE = ["fcvm", "exec", "one"]
LEVELS = (ONE, [*ONE, "fcvm", "exec", "two"])


def start(stack):
    for directory in (TOOLS, SHARED):
        directory.mkdir()
    for tool in (
        LOAD,
        FIXTURES / "kernel.deb",
        FIXTURES / "nginx.tar",
        shutil.which("firecracker"),
    ):
        if tool:
            shutil.copy(tool, TOOLS)
    subprocess.run(["ip", "address", "add", SERVER, "dev", "lo"], check=True)
    stack.enter_context(background("iperf3", "--server", stdout=subprocess.DEVNULL))
    fcvm("import", FIXTURES / "outer.root.tar", "outer")
    options = ["--kernel-profile=nested", "--privileged", "--mem=3072", "--no-snapshot"]
    options += ["-ePATH=/fcvm/bin:/tools:/usr/sbin:/usr/bin", "-eFCVM_BOOT_TIMEOUT=10m"]
    options += ["-eFCVM_FIRECRACKER_URL=http://127.0.0.1:1/", f"-v{SHARED}:/volume"]
    fcvm("run", "-d", "--name=one", *options, *MOUNTS, "outer", "sleep", "1d")
    # An emulated outer VM can miss its timer; see tests/lib/outer.sh.
    stack.enter_context(background("fcvm", "stats", stdout=subprocess.DEVNULL))
    fcvm("exec", "one", "cp", "/tools/volume-load", "/")
    print("level 2 is on", fcvm("exec", "one", "sh", "-ec", START_INNER).split()[-1])


def write_disk(level):
    script = "mkdir /place && /volume-load write-stream /place && rm -r /place"
    return [float(subprocess.check_output([*level, "sh", "-c", script])) / 1000]


def megabits(level):
    client = ["iperf3", "--client", SERVER, "--time", "3", "--json"]
    result = json.loads(subprocess.check_output([*level, *client]))
    return [result["end"]["sum_received"]["bits_per_second"] / 1e6]


def compare(title, unit, measure):
    [one], [two] = interleave(ROUNDS, *(lambda level=level: measure(level) for level in LEVELS))
    report(f"{title}: level 1", one, unit)
    report(f"{title}: level 2", two, unit)
    report("times as slow", one / two if unit == "Mb/s" else two / one, "x")


with contextlib.ExitStack() as helpers:
    start(helpers)
    compare("Write 100 MB to the local disk", "ms", write_disk)
    for work in ("write-stream", "read-stream", "stat"):
        title, unit, _ = WORKS[work]
        compare(title, unit, lambda at, w=work: perform(w, [*at, "/volume-load"], "/volume"))
    compare("iperf3 from the guest", "Mb/s", megabits)
