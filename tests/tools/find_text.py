"""Usage: find_text.py TEXT PID|DIRECTORY... Names each file and process that holds TEXT."""

import contextlib
import os
import pathlib
import sys

STEP = 16 << 20
text = sys.argv[1].encode()


def holds(file, start, end):
    return any(
        text in os.pread(file.fileno(), min(STEP + len(text), end - at), at)
        for at in range(start, end, STEP)
    )


def is_in_file(path):
    """Most of a disk is holes. The seek past the last data fails."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        end = 0
        while True:
            start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            if holds(file, start, end):
                return True
    return False


def is_in_memory(process):
    with (process / "mem").open("rb") as memory:
        for line in (process / "maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(number, 16) for number in span.split("-"))
            # Only what can be written has changed. A sanitizer's shadow is larger than any guest.
            with contextlib.suppress(OSError):
                if "w" in rights and end - start <= 4 << 30 and holds(memory, start, end):
                    return True
    return False


for target in sys.argv[2:]:
    if target.isdigit():
        process = pathlib.Path("/proc", target)
        places = [
            place for place in ("cmdline", "environ") if text in (process / place).read_bytes()
        ]
        for place in places + ["memory"] * is_in_memory(process):
            print((process / "comm").read_text().strip(), place)
    else:
        for path in pathlib.Path(target).rglob("*"):
            if path.is_file() and not path.is_symlink() and is_in_file(path):
                print(path)
