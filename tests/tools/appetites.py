"""Runs in a container, and takes more of one thing than a small machine's kernel would give."""

import ctypes
import mmap
import os
import select
import signal
import socket
import sys
import threading

MIB = 1 << 20
IN_MODIFY = 2
libc = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def address_space(mib: int) -> None:
    mmap.mmap(-1, mib * MIB, mmap.MAP_PRIVATE)[0] = 1


def mappings(count: int) -> None:
    area = mmap.mmap(-1, count * mmap.PAGESIZE, mmap.MAP_PRIVATE)
    for page in range(0, count, 2):
        area.madvise(mmap.MADV_DONTFORK, page * mmap.PAGESIZE, mmap.PAGESIZE)


def threads(count: int) -> None:
    threading.stack_size(64 << 10)
    for _ in range(count):
        threading.Thread(target=signal.pause, daemon=True).start()


def signals(count: int) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
    for _ in range(count):
        check(libc.sigqueue(os.getpid(), signal.SIGRTMIN, None))


def open_files(count: int) -> None:
    for _ in range(count):
        os.open("/dev/null", os.O_RDONLY)


def epoll_watches(count: int) -> None:
    events = [os.eventfd(0) for _ in range(100)]
    for poller in [select.epoll() for _ in range(count // len(events))]:
        for event in events:
            poller.register(event, select.EPOLLIN)


def watched_files(count: int) -> None:
    watcher = check(libc.inotify_init())
    paths = [b"/dev/shm/%d" % number for number in range(count)]
    for path in paths:
        os.mknod(path)
        check(libc.inotify_add_watch(watcher, path, IN_MODIFY))
    for path in paths:
        os.unlink(path)


def unread_tcp(mib: int) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    pairs = [
        (socket.create_connection(listener.getsockname(), 20), listener.accept())
        for _ in range(mib)
    ]
    for sender, _ in pairs:
        sender.sendall(bytes(MIB))


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
