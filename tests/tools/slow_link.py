"""Usage: slow_link.py ADDRESS:PORT [MBIT/S [ROUND-TRIP-MS]]. Relays TCP as one link would.

It prints its own port. Files in the working directory watch and steer it:
  link.down, link.up   the bytes that it has carried to the clients, and from them
  link.cut             while it exists, connections are dropped once so many have gone either way
  link.hold            while it exists, nothing moves once so many have gone either way
  link.fast            while it exists, the rate has no limit
"""

import asyncio
import contextlib
import os
import sys
import time
from pathlib import Path

HOST, PORT = sys.argv[1].rsplit(":", 1)
MBITS = float(sys.argv[2]) if len(sys.argv) > 2 else 0
DELAY = float(sys.argv[3]) / 2000 if len(sys.argv) > 3 else 0
SEGMENT = 32768

# How far a connection may run ahead of the link, as into a router's queue.
BACKLOG = 0.005


class Direction:
    def __init__(self, name):
        self.counter = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        self.bytes = 0
        self.free_at = 0.0
        self.book(0)

    def book(self, size):
        """Returns when these bytes will have left."""
        self.bytes += size
        os.pwrite(self.counter, b"%d\n" % self.bytes, 0)
        self.free_at = max(self.free_at, time.monotonic())
        if MBITS and not os.path.exists("link.fast"):
            self.free_at += size * 8 / (MBITS * 1e6)
        return self.free_at


DOWN, UP = Direction("link.down"), Direction("link.up")


def has_reached(name):
    try:
        return DOWN.bytes + UP.bytes >= int(Path(name).read_text() or 0)
    except FileNotFoundError:
        return False


async def sleep_until(moment):
    await asyncio.sleep(max(0, moment - time.monotonic()))


async def take(reader, direction, queue):
    while data := await reader.read(SEGMENT):
        while has_reached("link.hold"):
            await asyncio.sleep(0.02)
        if has_reached("link.cut"):
            raise ConnectionResetError
        left_at = direction.book(len(data))
        await queue.put((left_at + DELAY, data))
        await sleep_until(left_at - BACKLOG)
    await queue.put((0, b""))


async def give(queue, writer):
    while True:
        due, data = await queue.get()
        if not data:
            return writer.write_eof()
        await sleep_until(due)
        writer.write(data)
        await writer.drain()


async def relay(from_client, to_client):
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        stack.callback(to_client.close)
        await asyncio.sleep(2 * DELAY)
        from_server, to_server = await asyncio.open_connection(HOST, int(PORT))
        stack.callback(to_server.close)
        tasks = []
        for reader, way, writer in (from_client, UP, to_server), (from_server, DOWN, to_client):
            queue = asyncio.Queue(64)
            tasks += map(asyncio.create_task, [take(reader, way, queue), give(queue, writer)])
        for task in tasks:
            stack.callback(task.cancel)
        await asyncio.gather(*tasks)


async def main():
    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
