"""fcvm-fusepipe on this machine over a socket, beside the plain directory, bindfs and sshfs."""

import contextlib
import os
import subprocess

from measure import interleave, report
from volume_work import LOAD, SHARED, WORK, WORKS, cost_per_frame, perform

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))


@contextlib.contextmanager
def mounted(name, command):
    """`command` mounts at $1, and returns once it has."""
    place = WORK / name
    place.mkdir(exist_ok=True)
    subprocess.run(["sh", "-ec", command, "sh", place, SHARED], check=True)
    try:
        yield place
    finally:
        subprocess.run(["umount", place], check=True)


def fusepipe(name, settings="", options=""):
    start = f'{settings} fcvm-fusepipe mount --ready-fd 3 "$1" fcvm-fusepipe serve {options} "$2"'
    return mounted(name, f'ready=$({start} 3>&1 >/dev/null 2>"$1.log" &)')


def sshfs():
    """With no ssh and so no cipher: straight to the SFTP server, over a socket like the others."""
    stand_in = WORK / "ssh"
    stand_in.write_text("#!/bin/sh\nexec /usr/lib/openssh/sftp-server\n")
    stand_in.chmod(0o755)
    return mounted("sshfs", f'sshfs -o ssh_command={stand_in} "none:$2" "$1"')


def compare(work, places):
    measurements = (lambda place=place: perform(work, [LOAD], place) for place in places)
    return [median for [median] in interleave(ROUNDS, *measurements)]


def beside_peers():
    with contextlib.ExitStack() as stack:
        places = {
            "the plain directory": SHARED,
            "bindfs": stack.enter_context(mounted("bindfs", 'bindfs --multithreaded "$2" "$1"')),
            "sshfs": stack.enter_context(sshfs()),
            "fcvm-fusepipe": stack.enter_context(fusepipe("default")),
            "without io_uring": stack.enter_context(fusepipe("plain", "FCVM_NO_IO_URING=1")),
            "delegated": stack.enter_context(fusepipe("delegated", options="--delegated")),
        }
        for work, (title, unit, _) in WORKS.items():
            times = dict(zip(places, compare(work, places.values())))
            print(f"{title} (median of {ROUNDS})")
            for name, value in times.items():
                report(name, value, unit)
            ours = times["fcvm-fusepipe"]
            report("its speed over sshfs's", times["sshfs"] / ours, "x", at_least=2)
            report("its time over bindfs's", ours / times["bindfs"], "x", at_most=1.5)


def sweep_readers():
    counts = [1 << power for power in range(9)]
    with contextlib.ExitStack() as stack:
        places = [stack.enter_context(fusepipe(f"r{n}", f"FCVM_FUSE_READERS={n}")) for n in counts]
        for work in "write-files", "read-files":
            print(WORKS[work][0])
            for count, value in zip(counts, compare(work, places)):
                report(f"readers: {count}", value, "ms")


def frames():
    with fusepipe("traced", "FCVM_FUSE_TRACE_RATE=1") as place:
        perform("statfs", [LOAD], place)
    report("A frame over the socket", cost_per_frame((WORK / "traced.log").read_text()), "us")


SHARED.mkdir()
beside_peers()
sweep_readers()
frames()
