"""Usage: fuse_client.py CASE. Speaks to `fcvm-fusepipe serve shared` as no kernel would."""

import errno
import os
import socket
import stat
import struct
import subprocess
import sys

LOOKUP, FORGET, GETATTR, SETATTR, SYMLINK, MKNOD, MKDIR, UNLINK = 1, 2, 3, 4, 6, 8, 9, 10
RMDIR, RENAME, LINK, OPEN, READ, WRITE, SETXATTR, REMOVEXATTR = 11, 12, 13, 14, 15, 16, 21, 24
INIT, OPENDIR, SETLK, CREATE, BATCH_FORGET, FALLOCATE, READDIRPLUS = 26, 27, 32, 35, 42, 43, 44
RENAME2, COPY_FILE_RANGE, TMPFILE = 45, 47, 51
ROOT = 1
GREETING = struct.pack("4I", 7, 31, 0, 0)


def message(opcode, node, body, length=None, unique=2):
    return struct.pack("IIQQ16x", length or 40 + len(body), opcode, unique, node) + body


class Client:
    def __init__(self, *options, greets=True):
        self.socket, theirs = socket.socketpair()
        self.server = subprocess.Popen(
            ["fcvm-fusepipe", "serve", *options, "shared"],
            stdin=theirs,
            stdout=theirs,
            stderr=subprocess.PIPE,
            text=True,
        )
        theirs.close()
        if greets:
            self.must(INIT, 0, GREETING)

    def ask(self, opcode, node, body=b""):
        self.socket.sendall(message(opcode, node, body))
        unique = 0
        while unique == 0:
            length, error, unique = struct.unpack("IiQ", self.socket.recv(16, socket.MSG_WAITALL))
            answer = self.socket.recv(length - 16, socket.MSG_WAITALL) if length > 16 else b""
        return -error, answer

    def must(self, *request):
        """The first number of the answer: a node's or a handle's."""
        error, answer = self.ask(*request)
        assert error == 0, (request, error)
        return struct.unpack_from("Q", answer + bytes(8))[0]

    def refuses(self, code, *request):
        error, _ = self.ask(*request)
        assert error == code, (request, error)

    def find(self, name, parent=ROOT):
        return self.must(LOOKUP, parent, name + b"\0")


def opening(flags):
    return struct.pack("II", flags, 0)


def creation(name, mode=0o644):
    return struct.pack("4I", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode, 0, 0) + name + b"\0"


def transfer(handle, size):
    return struct.pack("QQI20x", handle, 0, size)


def change(valid, mode=0, uid=0):
    return struct.pack("I64xI4xI8x", valid, mode, uid)


def malformed():
    cases = {
        "path for a name": [
            message(LOOKUP, ROOT, b"..\0"),
            message(LOOKUP, ROOT, b"\0"),
            message(UNLINK, ROOT, b"../secret\0"),
            message(CREATE, ROOT, creation(b"/new")),
            message(RENAME, ROOT, struct.pack("Q", ROOT) + b"file\0../moved\0"),
        ],
        "without an end": [message(LOOKUP, ROOT, b"file"), message(SYMLINK, ROOT, b"a\0b")],
        "too short": [message(SETATTR, ROOT, bytes(8))],
        "wrong length": [
            message(WRITE, ROOT, transfer(1, 4096) + b"x"),
            message(BATCH_FORGET, 0, struct.pack("II", 1000, 0)),
            message(SETXATTR, ROOT, struct.pack("II", 100, 0) + b"user.a\0"),
        ],
        "too much": [message(READ, ROOT, transfer(1, 1 << 31))],
        "no possible lock": [message(SETLK, ROOT, struct.pack("16xQQ16x", 9, 1))],
        "out of turn": [message(INIT, 0, GREETING)],
        "no number": [message(GETATTR, ROOT, bytes(16), unique=0)],
        "request of": [message(LOOKUP, ROOT, b"", length) for length in (8, 1 << 30)],
        "cut short": [message(LOOKUP, ROOT, b"", 100)],
    }
    for cause, messages in cases.items():
        for text in messages:
            client = Client()
            client.socket.sendall(text)
            client.socket.shutdown(socket.SHUT_WR)
            complaint = client.server.stderr.read()
            assert client.server.wait() == 125 and complaint.count("\n") == 1, complaint
            assert cause in complaint, (cause, complaint)
            assert client.socket.recv(1) == b""


def outside():
    client = Client()
    client.refuses(errno.ENOSYS, 4096, ROOT)
    for node in 0, 77, 1 << 63:
        client.socket.sendall(message(FORGET, node, struct.pack("Q", 1)))
        client.refuses(errno.ESTALE, GETATTR, node, bytes(16))
        client.refuses(errno.EBADF, READ, ROOT, transfer(node, 1))

    to_parent = client.must(SYMLINK, ROOT, b"up\0..\0")
    to_secret = client.must(SYMLINK, ROOT, b"leak\0../secret\0")
    client.refuses(errno.ENOTDIR, LOOKUP, to_parent, b"secret\0")
    client.refuses(errno.ENOTDIR, CREATE, to_parent, creation(b"new"))
    client.refuses(errno.ENOTDIR, RENAME, ROOT, struct.pack("Q", to_parent) + b"file\0moved\0")
    client.refuses(errno.EBADF, OPENDIR, to_parent, opening(0))
    client.refuses(errno.EBADF, OPEN, to_secret, opening(os.O_RDWR))
    client.refuses(errno.ESTALE, CREATE, ROOT, creation(b"leak"))
    client.refuses(errno.EOPNOTSUPP, SETATTR, to_secret, change(1, 0o777))
    client.refuses(errno.EINVAL, SETATTR, to_secret, change(8))
    client.refuses(errno.EPERM, SETXATTR, to_secret, struct.pack("II", 0, 0) + b"user.a\0")
    client.must(SETATTR, to_secret, change(2 | 32, uid=5))
    client.must(LINK, ROOT, struct.pack("Q", to_secret) + b"hard\0")
    assert os.path.islink("shared/hard")

    os.mkfifo("shared/fifo")
    client.refuses(errno.EBADF, OPEN, client.find(b"fifo"), opening(0))

    # The host moves a directory out, and then leaves a link to it in its place.
    moved = client.must(MKDIR, ROOT, struct.pack("II", 0o755, 0) + b"moved\0")
    listing = client.must(OPENDIR, moved, opening(0))
    os.rename("shared/moved", "moved")
    for _ in range(2):
        client.refuses(errno.ESTALE, CREATE, moved, creation(b"new"))
        client.refuses(errno.ESTALE, READDIRPLUS, moved, transfer(listing, 4096))
        os.path.lexists("shared/moved") or os.symlink("../moved", "shared/moved")
    os.rmdir("moved")


def read_only():
    client = Client("--read-only")
    file = client.find(b"file")
    handle = client.must(OPEN, file, opening(os.O_RDONLY | os.O_TRUNC))
    for request in (
        (OPEN, file, opening(os.O_WRONLY)),
        (OPEN, file, opening(os.O_RDWR)),
        (WRITE, file, transfer(handle, 1) + b"x"),
        (SETATTR, file, change(8)),
        (SETXATTR, file, struct.pack("II", 0, 0) + b"user.a\0"),
        (REMOVEXATTR, file, b"user.a\0"),
        (FALLOCATE, file, bytes(32)),
        (COPY_FILE_RANGE, file, bytes(56)),
        (CREATE, ROOT, creation(b"new")),
        (TMPFILE, ROOT, creation(b"/")),
        (MKDIR, ROOT, bytes(8) + b"new\0"),
        (MKNOD, ROOT, struct.pack("4I", stat.S_IFIFO, 0, 0, 0) + b"new\0"),
        (SYMLINK, ROOT, b"new\0x\0"),
        (LINK, ROOT, struct.pack("Q", file) + b"new\0"),
        (RENAME, ROOT, struct.pack("Q", ROOT) + b"file\0new\0"),
        (RENAME2, ROOT, struct.pack("Q8x", ROOT) + b"file\0new\0"),
        (UNLINK, ROOT, b"file\0"),
        (RMDIR, ROOT, b"file\0"),
    ):
        client.refuses(errno.EROFS, *request)
    assert client.ask(READ, file, transfer(handle, 99)) == (0, b"contents\n")


{"malformed": malformed, "outside": outside, "read-only": read_only}[sys.argv[1]]()
