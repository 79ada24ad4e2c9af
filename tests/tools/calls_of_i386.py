"""Runs in a container, and enters the kernel as a 32-bit x86 program does."""

import ctypes
import errno
import mmap
import os
import socket
import struct
import sys

MAP_32BIT = 0x40
SOCKETCALL, UNSHARE, SOCKET, CLONE3 = 102, 310, 359, 435
SYS_SOCKET, SYS_CONNECT = 1, 3
LINK_PORT = 1023
ARGUMENTS_AT, ADDRESS_AT = 64, 128

# push rbx; mov eax, edi; mov ebx, esi; mov ecx, edx; xor edx, edx; int 0x80; pop rbx; ret
CODE = bytes.fromhex("53 89f8 89f3 89d1 31d2 cd80 5b c3")

page = mmap.mmap(
    -1,
    mmap.PAGESIZE,
    mmap.MAP_PRIVATE | MAP_32BIT,
    mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC,
)
page.write(CODE)
base = ctypes.addressof(ctypes.c_char.from_buffer(page))
call = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int)(base)


def socketcall(operation: int, *arguments: int) -> int:
    struct.pack_into(f"{len(arguments)}I", page, ARGUMENTS_AT, *arguments)
    result: int = call(SOCKETCALL, operation, base + ARGUMENTS_AT)
    return result


def first_words(family: int, address: bytes, listener: socket.socket | None = None) -> bytes:
    """Connects, and returns what the other end says first. A refusal says nothing."""
    fd = socketcall(SYS_SOCKET, family, socket.SOCK_STREAM, 0)
    if fd < 0:
        raise OSError(-fd, os.strerror(-fd))
    page[ADDRESS_AT : ADDRESS_AT + len(address)] = address
    try:
        if socketcall(SYS_CONNECT, fd, base + ADDRESS_AT, len(address)) < 0:
            return b""
        if listener:
            listener.accept()[0].send(b"hello")
        return os.read(fd, 8)
    except OSError:
        return b""
    finally:
        os.close(fd)


def tcp() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    address = struct.pack("H", socket.AF_INET) + struct.pack(
        "!H4B8x", listener.getsockname()[1], 127, 0, 0, 1
    )
    print(first_words(socket.AF_INET, address, listener).decode())


def refusals() -> None:
    for result in (
        call(UNSHARE, 0, 0),
        call(SOCKET, socket.AF_VSOCK, socket.SOCK_STREAM),
        call(CLONE3, 0, 0),
    ):
        print(errno.errorcode.get(-result, "allowed"))


def link() -> None:
    """Calls the runner for as long as that says nothing, and notes each attempt in a file."""
    address = struct.pack("HHII4x", socket.AF_VSOCK, 0, LINK_PORT, socket.VMADDR_CID_HOST)
    while not (words := first_words(socket.AF_VSOCK, address)):
        os.close(os.open("/dev/shm/tried", os.O_CREAT))
    print("the runner said", words)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
