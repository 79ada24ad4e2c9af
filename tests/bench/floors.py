"""The bare VMM of floor.c, with a snapshot that is like one of fcvm's."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import FIXTURES, STORE, fcvm, vmm_program

COMMAND = "/bin/echo hello"

INIT = """#!/bin/sh
for module in /modules/common/* /modules/$fcvm_link/*; do insmod $module; done
stty -echo -onlcr
{preparation}
echo ready
while read -r command; do $command; done
"""


def take_snapshot(tag, *options):
    """Like the floor's shell, its source has run the command. Returns the kernel's arguments."""
    fcvm("run", "-d", "--name", "source", *options, "sleep", "1d")
    words = fcvm("exec", "--vm", "source", "cat", "/proc/cmdline").split()
    fcvm("exec", "source", *COMMAND.split())
    fcvm("snapshot", "create", "source", "--tag", tag)
    fcvm("rm", "-f", "source")
    return " ".join(word for word in words if not word.startswith("virtio_mmio."))


def prepare(tag, kernel_arguments, preparation=""):
    """Gives it the snapshot's kernel, drivers and disks. Returns its command and directory."""
    directory = Path(tempfile.mkdtemp(dir=STORE))
    snapshot = STORE / "snapshots" / tag
    shutil.copy(STORE / "guest/vmlinux", directory)
    subprocess.run(["cp", snapshot / "image.ext4", directory], check=True)
    with (directory / "scratch.ext4").open("wb") as disk:
        subprocess.run(["fcvm-disk", "flatten", snapshot, "scratch.ext4"], stdout=disk, check=True)
    (directory / "init").write_text(INIT.format(preparation=preparation))
    (directory / "init").chmod(0o755)
    init = subprocess.check_output(
        "echo init | busybox cpio -o -H newc 2>/dev/null", shell=True, cwd=directory
    )
    (directory / "initramfs").write_bytes((STORE / "guest/initramfs").read_bytes() + init)

    config = json.loads((snapshot / "snapshot.json").read_text())["config"]
    floor = [FIXTURES / "floor", config["hypervisor"], vmm_program(), config["accelerator"]]
    subprocess.run([*floor, "save", kernel_arguments], cwd=directory, check=True)
    return floor, directory
