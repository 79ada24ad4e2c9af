"""Usage: make_copy.py CASE. Prints a snapshot's copy of a volume, as a stranger might make one."""

import stat
import struct
import sys

END = struct.pack("<BxxxII", 2, 0, 0)


def field(tag, value):
    value = struct.pack("<Q", value) if isinstance(value, int) else value
    return struct.pack("<HI", tag, len(value)) + value


def file(name, mode, *more):
    fields = field(2, name) + field(3, mode) + b"".join(field(*each) for each in more)
    return struct.pack("<BxxxII", 1, 0, len(fields)) + fields


def directory(name, *entries):
    return file(name, stat.S_IFDIR | 0o755) + b"".join(entries) + END


def regular(name, *more):
    return file(name, stat.S_IFREG | 0o644, *more, (13, b"planted"))


def deep(levels):
    return directory(b"d", deep(levels - 1)) if levels else b""


TWIN = (7, 9), (8, 2)
CASES = {
    "powers": [
        file(b"setuid", stat.S_IFREG | 0o6755, (4, 70), (15, b"security.capability\0text")),
        file(b"device", stat.S_IFBLK | 0o666, (6, 0x800)),
        file(b"link", stat.S_IFLNK | 0o777, (4, 70), (13, b"../../secret"), *TWIN),
        regular(b"twin", *TWIN),
    ],
    "upwards": [regular(b"../../secret")],
    "through-link": [
        file(b"up", stat.S_IFLNK | 0o777, (13, b"../..")),
        directory(b"up", regular(b"secret")),
    ],
    "endless": [file(b"large", stat.S_IFREG | 0o644, (14, 1 << 40))],
    "deep": [deep(600)],
}
sys.stdout.buffer.write(directory(b"", *CASES[sys.argv[1]]))
