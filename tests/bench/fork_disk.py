"""What the disk and a directory volume add to a fork, on file systems with reflinks and without."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from disk import closed_fuse, start, write
from measure import Median, fcvm, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
WORKSPACE = Path(os.environ["TEST_WORKSPACE"])
STORE = os.environ["FCVM_BASE_DIR"]


def fork_ms():
    began = time.monotonic()
    fcvm("fork", "parent", "--name", "child")
    took = (time.monotonic() - began) * 1000
    fcvm("rm", "-f", "child")
    return took


def measure_disk(kind, method, conditions):
    with conditions:
        start("parent")
        write("parent", 1024)
        times = [fork_ms() for _ in range(ROUNDS + 1)]
        fcvm("rm", "-f", "parent")
    report(f"{kind}: a whole fork with 1 GiB on its disk, {method}", Median(times[1:]), "ms")


def measure_volume(kind, count, size):
    fcvm("volume", "create", "data")
    place = Path(json.loads(fcvm("volume", "inspect", "data"))[0]["mountpoint"])
    for number in range(count):
        (place / str(number)).write_bytes(os.urandom(size))
    os.sync()
    options = ["--network", "none", "-v", "data:/data"]
    fcvm("run", "-d", "--name", "parent", *options, "fcvm:busybox", "sleep", "1d")
    times = Median([fork_ms() for _ in range(ROUNDS)])
    fcvm("rm", "-f", "parent")
    fcvm("volume", "rm", "data")
    report(f"{kind}: a whole fork with a volume of {count} files of {size >> 10} KiB", times, "ms")


def on_file_system(kind):
    image, place = WORKSPACE / "disk", WORKSPACE / kind
    place.mkdir()
    with image.open("wb") as file:
        file.truncate(8 << 30)
    subprocess.run([f"mkfs.{kind}", "-q", image], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-o", "loop", image, place], check=True)
    image.unlink()
    try:
        subprocess.run(["cp", "-a", STORE, place / "store"], check=True)
        os.environ["FCVM_BASE_DIR"] = str(place / "store")
        measure_disk(kind, "as layers", contextlib.nullcontext())
        measure_disk(kind, "with no FUSE", closed_fuse())
        for count, size in (0, 0), (64, 16 << 20), (10000, 4 << 10):
            measure_volume(kind, count, size)
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


if __name__ == "__main__":
    for each in ("ext4", "xfs", "btrfs"):
        on_file_system(each)
