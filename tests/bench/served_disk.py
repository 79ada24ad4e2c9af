"""fcvm-disk natively, where no emulation hides its cost, beside a plain file."""

import contextlib
import mmap
import os
import random
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from measure import STORE, interleave, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))
MIB, PAGE = 1 << 20, 4096
SIZE = 512 * MIB
SEAL, SOURCE, DONE = 97, 31, 69
BYTES = os.urandom(MIB)
IN_ORDER = range(0, SIZE, MIB)
SMALL = range(0, SIZE, 4 * PAGE)
SCATTERED = random.Random(1).sample(range(0, SIZE, PAGE), 20000)
ROWS = [
    ("writes of 1 MiB", "MiB/s"),
    ("the same with a flush", "MiB/s"),
    ("reads of 1 MiB from the disk", "MiB/s"),
    ("the same, cached", "MiB/s"),
    ("cached reads of 16 KiB, in order", "MiB/s"),
    ("a scattered read of 4 KiB", "µs"),
    ("a scattered write of 4 KiB", "µs"),
]


def new_directory():
    return Path(tempfile.mkdtemp(dir=STORE))


def write_all(fd, offsets, size):
    for offset in offsets:
        os.pwrite(fd, memoryview(BYTES)[:size], offset)


def make_image(path, written):
    with path.open("wb") as file:
        file.truncate(16 << 30)
        write_all(file.fileno(), range(0, written, MIB), MIB)
        os.fsync(file.fileno())


class Disk:
    """A server, as its runner has it."""

    def __init__(self, stack, directory, options):
        self.directory = directory
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = ["fcvm-disk", "serve", f"--control-fd={theirs.fileno()}", *options]
        command += [directory, "disk"]
        # Only a stage is open to a confined one.
        unconfined = os.environ | {"FCVM_UNCONFINED": "1"}
        with theirs:
            stack.enter_context(
                subprocess.Popen(command, pass_fds=[theirs.fileno()], env=unconfined)
            )
        stack.enter_context(self.control)
        [mount] = socket.recv_fds(self.control, 4096, 1)[1]
        self.fd = os.open(f"/proc/self/fd/{mount}", os.O_RDWR)
        os.close(mount)
        stack.callback(os.close, self.fd)

    def seal(self):
        """Returns the directory of the layers, and the milliseconds that it took."""
        directory = new_directory()
        fd = os.open(directory, os.O_RDONLY)
        field = struct.pack("<HI", SOURCE, 4) + b"disk"
        frame = struct.pack("<BBHII", SEAL, 1, 0, 0, len(field)) + field
        start = time.perf_counter()
        socket.send_fds(self.control, [frame], [fd])
        if self.control.recv(4096)[0] != DONE:
            raise SystemExit("the seal failed")
        os.close(fd)
        return directory, (time.perf_counter() - start) * 1000


def sealed_disk(stack, written, *options):
    directory = new_directory()
    make_image(directory / "disk", written)
    disk = Disk(stack, directory, options)
    disk.seal()
    return disk


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read_all(fd, offsets, size):
    buffer = mmap.mmap(-1, size)
    for offset in offsets:
        os.preadv(fd, [buffer], offset)


def drop_cache(directory):
    for path in directory.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def speeds(fd, directory, fresh):
    """The first writes go to a part that has none yet."""
    offset = next(fresh)
    # On a virtual machine, the first use of a page of memory costs more than the write to it.
    with tempfile.TemporaryFile(dir=STORE) as file:
        write_all(file.fileno(), range(0, 2 * SIZE, MIB), MIB)
    new = range(offset, offset + SIZE, MIB)
    written = seconds(lambda: write_all(fd, new, MIB))
    flushed = written + seconds(lambda: os.fsync(fd))
    drop_cache(directory)
    times = [written, flushed]
    for offsets, size in (IN_ORDER, MIB), (IN_ORDER, MIB), (SMALL, SMALL.step), (SCATTERED, PAGE):
        if directory / "plain" not in directory.iterdir():
            os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        times.append(seconds(lambda offsets=offsets, size=size: read_all(fd, offsets, size)))
    times.append(seconds(lambda: write_all(fd, (offset + at for at in SCATTERED), PAGE)))
    os.fsync(fd)
    in_order = [SIZE / MIB / each for each in times[:5]]
    return *in_order, *(each * 1e6 / len(SCATTERED) for each in times[5:])


def compare_with_plain_file(stack):
    """A served file's own cache is dropped before each read, so "cached" means the layers."""
    directory = new_directory()
    make_image(directory / "plain", SIZE)
    plain = stack.enter_context((directory / "plain").open("r+b"))
    disks = sealed_disk(stack, SIZE), sealed_disk(stack, SIZE, "--read-ahead")
    sides = [(plain.fileno(), directory), *((disk.fd, disk.directory) for disk in disks)]
    fresh = [iter(range(SIZE, 16 << 30, SIZE)) for _ in sides]
    measures = [lambda side=side, at=at: speeds(*side, at) for side, at in zip(sides, fresh)]
    for (title, unit), floor, *served in zip(ROWS, *interleave(ROUNDS, *measures)):
        report(f"{title}: a plain file", floor, unit)
        for vmm, figure in zip(("QEMU", "Firecracker"), served):
            report(f"served as for {vmm}", figure, unit)
            if unit == "MiB/s":
                report("over the plain file", figure / floor, "", at_least=0.7)


def compare_seals(stack):
    def seal(disk):
        os.pwrite(disk.fd, BYTES[:PAGE], 0)
        return (disk.seal()[1],)

    disks = [sealed_disk(stack, written) for written in (MIB, 4 << 30)]
    [none], [much] = interleave(ROUNDS, *(lambda disk=disk: seal(disk) for disk in disks))
    report("a seal, which is the disk's share of a pause, with 1 MiB written", none, "ms")
    report("with 4 GiB", much, "ms")
    report("their ratio", much / none, "", at_most=1.25)


if __name__ == "__main__":
    for compare in compare_with_plain_file, compare_seals:
        with contextlib.ExitStack() as servers:
            compare(servers)
