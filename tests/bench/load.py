"""From an archive to a runnable image, beside skopeo, umoci and mke2fs; and how that scales."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from measure import FIXTURES, STORE, fcvm, interleave, report

sys.path.insert(0, str(Path(__file__).parent.parent / "tools"))
import oci  # noqa: E402

ROUNDS = 5


def seconds_of(*commands):
    os.sync()
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def with_fcvm(archive):
    """Seconds, and the peak resident memory in MiB. The time includes flushing the image."""
    seconds = seconds_of(f"/usr/bin/time -o peak -f %M fcvm load -i {archive}")
    if "Deleted" not in fcvm("rmi", "bench"):
        raise SystemExit("the store has this image under another name, so it was not built")
    return seconds, int(Path("peak").read_text()) / 1024


def with_peers(archive):
    seconds = seconds_of(
        f"skopeo copy -q oci-archive:{archive} oci:layout:bench",
        f"umoci unpack {'--rootless' if os.getuid() else ''} --image layout:bench bundle",
        "mke2fs -q -t ext4 -O ^has_journal -d bundle/rootfs peer.ext4 512M",
    )
    for path in ("layout", "bundle"):
        shutil.rmtree(path)
    os.remove("peer.ext4")
    return (seconds,)


def against_peers():
    source = f"docker-archive:{FIXTURES}/nginx.tar"
    subprocess.run(["skopeo", "copy", "-q", source, "oci-archive:nginx.tar:bench"], check=True)
    (ours, peak), (theirs,) = interleave(
        ROUNDS, lambda: with_fcvm("nginx.tar"), lambda: with_peers("nginx.tar")
    )
    print("Debian with nginx, as an OCI archive with gzip")
    report(f"skopeo + umoci + mke2fs -d (median of {ROUNDS})", theirs, "s")
    report("fcvm load", ours, "s")
    report("ratio", theirs / ours, "x", at_least=2)
    report("peak memory", peak, "MiB", at_most=64)


def with_many_files():
    for count in (20000, 200000):
        layer = oci.tar(*(oci.file(f"d/file-{number}", "x") for number in range(count)))
        Path(f"{count}.tar").write_bytes(oci.oci_archive("bench", [layer]))
    (few, _), (many, peak) = interleave(
        ROUNDS, lambda: with_fcvm("20000.tar"), lambda: with_fcvm("200000.tar")
    )
    print("One directory of small files")
    report("20,000 files", few, "s")
    report("200,000 files", many, "s")
    report("ratio", many / few, "x", at_most=10)
    report("peak memory with 200,000", peak, "MiB", at_most=64)


def with_a_large_layer():
    with tarfile.open("root.tar", "w") as root, open("/dev/urandom", "rb") as noise:
        header, _ = oci.file("large")
        header.size = 2 << 30
        root.addfile(header, noise)
    command = ["skopeo", "copy", "-q", "--dest-oci-accept-uncompressed-layers", "tarball:root.tar"]
    subprocess.run([*command, "oci-archive:large.tar:bench"], check=True)
    seconds, peak = with_fcvm("large.tar")
    print("One layer of 2 GiB")
    report("fcvm load", seconds, "s")
    report("peak memory", peak, "MiB", at_most=64)


with tempfile.TemporaryDirectory(dir=STORE) as directory:
    os.chdir(directory)
    against_peers()
    with_many_files()
    with_a_large_layer()
