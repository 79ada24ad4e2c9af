"""What the disk and a named volume add to a fork, on file systems with reflinks and without."""

import json
import os
import subprocess
import time
from pathlib import Path

from measure import Median, fcvm, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
WRITTEN_MIB = 2048
WORKSPACE = Path(os.environ["TEST_WORKSPACE"])
STORE = os.environ["FCVM_BASE_DIR"]


def pause_ms():
    pause = json.loads(fcvm("fork", "parent", "--name", "child", "--json"))["pause_us"] / 1000
    fcvm("rm", "-f", "child")
    return pause


def write(script):
    fcvm("exec", "parent", "sh", "-ec", script)


def measure(kind):
    """The writes bypass the guest's cache, so that its memory hardly changes."""
    fcvm("run", "-d", "--name", "parent", "--network", "none", "fcvm:busybox", "sleep", "1d")
    write("head -c 1048576 /dev/urandom >/one; cat /one /one /one /one >/four; sync")
    empty = Median([pause_ms() for _ in range(ROUNDS)])
    copy = "dd if=/four of=/$n bs=1M oflag=direct status=none"
    write(f"for n in $(seq {WRITTEN_MIB // 4}); do {copy}; done")
    full = [pause_ms() for _ in range(ROUNDS)]
    fcvm("rm", "-f", "parent")
    report(f"{kind}: pause with little on disk (median of {ROUNDS})", empty, "ms")
    report(f"with {WRITTEN_MIB} MiB just written", full[0], "ms")
    report("the median of that and later forks", Median(full), "ms")


def fork_ms():
    start = time.monotonic()
    fcvm("fork", "parent", "--name", "child")
    took = (time.monotonic() - start) * 1000
    fcvm("rm", "-f", "child")
    return took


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
        file.truncate(4 * WRITTEN_MIB << 20)
    subprocess.run([f"mkfs.{kind}", "-q", image], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-o", "loop", image, place], check=True)
    image.unlink()
    try:
        subprocess.run(["cp", "-a", STORE, place / "store"], check=True)
        os.environ["FCVM_BASE_DIR"] = str(place / "store")
        measure(kind)
        for count, size in (0, 0), (64, 16 << 20), (10000, 4 << 10):
            measure_volume(kind, count, size)
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


if __name__ == "__main__":
    for each in ("ext4", "xfs", "btrfs"):
        on_file_system(each)
