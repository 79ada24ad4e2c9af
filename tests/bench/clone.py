"""A clone's time to its first output, beside the bare VMM, and an idle clone's private memory."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from measure import fcvm, interleave, record_of, report, time_command, vmm_of

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "21"))
IDLE_SECONDS = 10
COMMAND = "/bin/echo hello"
STORE = Path(os.environ["FCVM_BASE_DIR"])
FIXTURES = Path(os.environ["TEST_FIXTURES"])

FLOOR_INIT = """#!/bin/sh
for module in /modules/common/* /modules/$fcvm_link/*; do insmod $module; done
stty -echo -onlcr
echo ready
while read -r command; do $command; done
"""


def prepare_floor(directory, config, kernel_arguments):
    """Gives the floor the same kernel, arguments, drivers and disks. Returns its command."""
    shutil.copy(STORE / "guest/vmlinux", directory)
    for disk in ("image.ext4", "scratch.ext4"):
        subprocess.run(["cp", STORE / "snapshots/busybox" / disk, directory], check=True)
    (directory / "init").write_text(FLOOR_INIT)
    (directory / "init").chmod(0o755)
    init = subprocess.check_output("echo init | busybox cpio -o -H newc", shell=True, cwd=directory)
    (directory / "initramfs").write_bytes((STORE / "guest/initramfs").read_bytes() + init)

    vmm = config["hypervisor"]
    program = subprocess.check_output(["fcvm-ctl", "config", vmm], text=True).strip()
    floor = [FIXTURES / "floor", vmm, program, config["accelerator"]]
    subprocess.run([*floor, "save", kernel_arguments], cwd=directory, check=True)
    return [*floor, "run", COMMAND]


def first_output():
    for tag, mode in (("closed", "none"), ("busybox", "rootless")):
        fcvm("run", "-d", "--name", "source", "--network", mode, "fcvm:busybox", "sleep", "1d")
        config = record_of("source")["config"]
        arguments = fcvm("exec", "--vm", "source", "cat", "/proc/cmdline").split()
        # Like the floor's shell, the source has run the command once.
        fcvm("exec", "source", *COMMAND.split())
        fcvm("snapshot", "create", "source", "--tag", tag)
        fcvm("rm", "-f", "source")
    print(f"{config['hypervisor']} {config['hypervisor_version']}, {config['accelerator']}")

    with tempfile.TemporaryDirectory(dir=STORE) as directory:
        own = [word for word in arguments if not word.startswith("virtio_mmio.")]
        floor = prepare_floor(Path(directory), config, " ".join(own))
        clone = ["fcvm", "snapshot", "run", "--exec", COMMAND, "--snapshot"]
        (bare, bare_end), (alone, _), (ours, our_end) = interleave(
            ROUNDS,
            lambda: time_command(floor, b"hello\n", cwd=directory),
            lambda: time_command([*clone, "closed"], b"hello\n"),
            lambda: time_command([*clone, "busybox"], b"hello\n"),
        )
    report(f"bare VMM, to first output (median of {ROUNDS})", bare, "ms")
    report("clone, to first output", ours, "ms")
    report("ratio", ours / bare, "x", at_most=1.5)
    report("clone with no network, to first output", alone, "ms")
    report("ratio", alone / bare, "x", at_most=1.5)
    report("bare VMM, to its end", bare_end, "ms")
    report("clone, to its end", our_end, "ms")


def guest_memory_kib(name):
    """The counters of the VMM's mapping of the snapshot's memory file."""
    vmm = vmm_of(name)
    counters, inside = {}, False
    for line in Path(f"/proc/{vmm}/smaps").read_text().splitlines():
        key, *rest = line.split()
        if not key.endswith(":"):
            inside = line.endswith("/memory")
        elif inside and rest[-1] == "kB":
            counters[key[:-1]] = counters.get(key[:-1], 0) + int(rest[0])
    return counters


def idle_memory():
    fetch = ["curl", "-fs", "--retry", "60", "--retry-delay", "1", "--retry-connrefused"]
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    fcvm("run", "-d", "--name", "source", "--mem", "512", "nginx")
    fcvm("exec", "source", *fetch, "http://localhost/")
    fcvm("snapshot", "create", "source", "--tag", "nginx")
    fcvm("rm", "-f", "source")
    for name in ("first", "second"):
        fcvm("snapshot", "run", "--snapshot", "nginx", "-d", "--name", name)
    time.sleep(IDLE_SECONDS)
    memory = guest_memory_kib("first")
    fcvm("rm", "-f", "first", "second")
    what = f"512 MiB nginx clone, idle for {IDLE_SECONDS} s: private"
    report(what, memory["Anonymous"] / 1024, "MiB", at_most=8)
    report("the same: PSS, beside one sibling", memory["Pss"] / 1024, "MiB")


if __name__ == "__main__":
    first_output()
    idle_memory()
