"""Usage: posix_probe.py DIRECTORY. As root, tries there what pjdfstest leaves out."""

import ctypes
import errno
import fcntl
import mmap
import os
import signal
import stat
import struct
import sys
import time
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
MIB = 1 << 20
NET_RAW = struct.pack("<5I", 0x02000001, 1 << 13, 0, 0, 0)


def call(function, *arguments):
    if getattr(libc, function)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), function)


def fails(code, action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        assert error.errno == code, error
    else:
        raise AssertionError(f"{action.__name__}{arguments} did not fail")


def make(name, data=b""):
    Path(name).write_bytes(data)
    return os.open(name, os.O_RDWR)


def in_child(action):
    """Starts it, and returns a function that waits for its success."""
    pid = os.fork()
    if pid == 0:
        action()
        os._exit(0)

    def finish():
        assert os.waitpid(pid, 0)[1] == 0

    return finish


def xattrs():
    make("f")
    values = {
        "user.a": b"\0\1",
        "user.empty": b"",
        "user.fcvm.stat": b"1 9 9 0104777 0 0644",
        "security.capability": NET_RAW,
    }
    for name, value in values.items():
        os.setxattr("f", name, value)
    assert {name: os.getxattr("f", name) for name in os.listxattr("f")} == values
    assert os.stat("f").st_uid == 0
    fails(errno.EEXIST, os.setxattr, "f", "user.a", b"", os.XATTR_CREATE)
    fails(errno.ENODATA, os.setxattr, "f", "user.b", b"", os.XATTR_REPLACE)
    fails(errno.ERANGE, call, "getxattr", b"f", b"user.a", ctypes.create_string_buffer(1), 1)
    os.removexattr("f", "user.a")
    fails(errno.ENODATA, os.getxattr, "f", "user.a")


def writes_take_privileges_away():
    def write(mode):
        os.setuid(1000)
        with open("f", mode) as file:
            file.write("x")

    make("f")
    for mode in "r+", "a", "w":
        os.chmod("f", 0o6777)
        os.setxattr("f", "security.capability", NET_RAW)
        in_child(lambda mode=mode: write(mode))()
        assert stat.S_IMODE(os.stat("f").st_mode) == 0o777, mode
        assert os.listxattr("f") == [], mode


def holes():
    fd = make("f", b"x" * MIB)
    os.posix_fallocate(fd, 0, 2 * MIB)
    assert os.fstat(fd).st_size == 2 * MIB
    call("fallocate", fd, 3, ctypes.c_long(0), ctypes.c_long(MIB // 2))
    assert os.pread(fd, 2, MIB // 2 - 1) == b"\0x"
    assert (os.lseek(fd, 0, os.SEEK_HOLE), os.lseek(fd, 0, os.SEEK_DATA)) == (0, MIB // 2)
    fails(errno.ENXIO, os.lseek, fd, 3 * MIB, os.SEEK_DATA)


def copies():
    data = os.urandom(3 * MIB + 5)
    source, target = make("a", data), make("b")
    assert os.copy_file_range(source, target, len(data), 1, 0) == len(data) - 1
    assert Path("b").read_bytes() == data[1:]


def rename_flags():
    make("a", b"a")
    os.makedirs("b/inner")
    inner = os.open("b/inner", os.O_RDONLY)
    fails(errno.EEXIST, call, "renameat2", -100, b"a", -100, b"b", 1)
    call("renameat2", -100, b"a", -100, b"b", 2)
    os.close(os.open("new", os.O_CREAT, dir_fd=inner))
    assert (Path("b").read_bytes(), os.listdir("a/inner")) == (b"a", ["new"])


def files_without_names():
    fd = make("f", b"kept")
    os.link("f", "g")
    os.unlink("g")
    os.unlink("f")
    os.fchmod(fd, 0o400)
    assert (os.fstat(fd).st_nlink, os.pread(fd, 9, 0), os.listdir()) == (0, b"kept", [])
    fd = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o640)
    os.write(fd, b"late")
    call("linkat", -100, f"/proc/self/fd/{fd}".encode(), -100, b"named", 0x400)
    assert Path("named").read_bytes() == b"late"


def read_only_file_grows_through_its_descriptor():
    def grow():
        os.setuid(1000)
        fd = os.open("pack", os.O_CREAT | os.O_RDWR, 0o444)
        os.write(fd, b"12345")
        os.ftruncate(fd, 3)

    os.chmod(".", 0o777)
    in_child(grow)()
    assert (Path("pack").read_bytes(), os.stat("pack").st_mode) == (b"123", 0o100444)


def shared_mappings():
    fd = make("f", bytes(MIB))
    with mmap.mmap(fd, MIB) as memory:
        in_child(lambda: memory.write(b"child"))()
        os.pwrite(fd, b"write", 4096)
        assert (memory[:5], memory[4096:4101]) == (b"child", b"write")
    assert Path("f").read_bytes()[:5] == b"child"


def long_listings():
    names = {f"{number:0100}" for number in range(150)}
    for name in names:
        os.symlink("x", name)
    assert {entry.name for entry in os.scandir() if entry.is_symlink()} == names
    for entry in os.scandir():
        os.unlink(entry)
    assert os.listdir() == []


def deep_paths():
    for _ in range(40):
        os.mkdir("d" * 250)
        os.chdir("d" * 250)
    make("f", b"deep")
    assert Path("f").read_bytes() == b"deep"


def lock_of(kind, start=0, length=0):
    return struct.pack("hhqqi", kind, 0, start, length, 0)


def range_locks():
    def rival():
        fails(errno.EAGAIN, fcntl.lockf, fd, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, 14)
        fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 5, 15)
        found = struct.unpack("hhqqi", fcntl.fcntl(fd, fcntl.F_GETLK, lock_of(fcntl.F_RDLCK)))
        assert found == (fcntl.F_WRLCK, 0, 10, 5, os.getppid()), found

    fd = make("f")
    fcntl.lockf(fd, fcntl.LOCK_EX, 5, 10)
    in_child(rival)()
    waiter = in_child(lambda: fcntl.lockf(fd, fcntl.LOCK_EX))
    os.close(os.open("f", os.O_RDONLY))
    waiter()

    other = os.open("f", os.O_RDWR)
    fcntl.fcntl(other, fcntl.F_OFD_SETLK, lock_of(fcntl.F_WRLCK))
    fails(errno.EAGAIN, fcntl.fcntl, fd, fcntl.F_OFD_SETLK, lock_of(fcntl.F_WRLCK))
    os.close(other)
    fcntl.fcntl(fd, fcntl.F_OFD_SETLK, lock_of(fcntl.F_WRLCK))


def waits_for_locks_end_at_a_signal():
    def give_up(*_):
        raise OSError(errno.ETIME, "alarm")

    first, second = make("f"), make("f")
    fcntl.flock(first, fcntl.LOCK_EX)
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, 1)
    fails(errno.ETIME, fcntl.flock, second, fcntl.LOCK_SH)
    os.close(first)
    fcntl.flock(make("f"), fcntl.LOCK_EX | fcntl.LOCK_NB)


def births():
    make("f")
    found = ctypes.create_string_buffer(256)
    call("statx", -100, b"f", 0, 0x800, found)
    [mask], [born] = struct.unpack_from("I", found), struct.unpack_from("q", found, 80)
    assert mask & 0x800 and abs(born - time.time()) < 60


for case in (
    xattrs,
    writes_take_privileges_away,
    holes,
    copies,
    rename_flags,
    files_without_names,
    read_only_file_grows_through_its_descriptor,
    shared_mappings,
    long_listings,
    deep_paths,
    range_locks,
    waits_for_locks_end_at_a_signal,
    births,
):
    place = Path(sys.argv[1], case.__name__)
    place.mkdir()
    in_child(lambda case=case, place=place: (os.chdir(place), case()))()
