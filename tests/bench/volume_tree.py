"""Git and make on 10,000 files: in a volume, on the guest's disk and through virtiofsd."""

import contextlib
import os
import shutil
import subprocess
import time

from measure import FIXTURES, fcvm, interleave, report
from volume_work import SHARED, WORK, add_virtiofs

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
HAS_PEER = os.environ["FCVM_VMM"] == "qemu"
DIRECTORIES, SOURCES = 500, 10

# Longer than either server's time-outs, as between one command and the next that a person types.
PAUSE_SECONDS = 2

MAKEFILE = """MAKEFLAGS += -r
all: $(patsubst %.c,%.o,$(wildcard */*/*.c))
%.o: %.c ; false
"""
COMMANDS = {
    "git status": 'test -z "$(git status --porcelain)"',
    "A make with nothing to do": "make -s",
}
CREATE = "mkdir new && for i in {1..1000}; do echo text >new/$i; done"


def make_tree(top):
    for number in range(DIRECTORIES):
        directory = top / f"part{number // 20}" / f"module{number}"
        directory.mkdir(parents=True)
        for suffix in "co":
            for each in range(SOURCES):
                (directory / f"file{each}.{suffix}").write_text(f"{number} {each}\n")
    (top / "Makefile").write_text(MAKEFILE)
    # Git reads again whatever is as new as its index.
    time.sleep(1)
    commit = "git -c user.name=a -c user.email=a@localhost -c gc.auto=0 commit -qm all"
    subprocess.run(f"git init -q && git add . && {commit}", shell=True, check=True, cwd=top)


def inside(place, script):
    return fcvm("exec", "-w", place, "a", "bash", "-ec", script)


def timed(place, script, before=":", after=":"):
    clock = "${EPOCHREALTIME/./}"
    line = f"{before}; start={clock}; {script}; echo $(({clock} - start)); {after}"
    return [int(inside(place, line)) / 1000]


def compare(title, places, run, over_disk=None, over_peer=None):
    runs = (lambda at=at: run(at) for at in places.values())
    times = {name: value for name, [value] in zip(places, interleave(ROUNDS, *runs))}
    print(f"{title} (median of {ROUNDS})")
    for name, value in times.items():
        report(name, value, "ms")
    for other, limit in (("its own disk", over_disk), ("virtiofsd", over_peer)):
        if limit and other in times:
            report(f"a volume over {other}", times["a volume"] / times[other], "x", at_most=limit)


def measure(stack):
    places = {"its own disk": "/own", "a volume": "/volume"}
    make_tree(SHARED / "volume")
    subprocess.run(["cp", "-a", SHARED / "volume", SHARED / "peer"], check=True)
    subprocess.run(["tar", "-cf", WORK / "tree.tar", "-C", SHARED / "volume", "."], check=True)
    if HAS_PEER:
        add_virtiofs(stack)
    mounts = ["-v", f"{SHARED}/volume:/volume", "-v", f"{WORK}/tree.tar:/tree.tar:ro", "-v", "/own"]
    mounts += ["-v", f"{shutil.which('busybox')}:/busybox:ro"]
    options = ["-d", "--name=a", "--no-snapshot", "--privileged", "--memory=1g", *mounts]
    fcvm("run", *options, "developer", "sleep", "1d")
    inside("/own", "tar -xf /tree.tar")
    if HAS_PEER:
        inside("/", "mkdir /shared && /busybox mount -t virtiofs peer /shared")
        places["virtiofsd"] = "/shared/peer"

    for title, script in COMMANDS.items():
        compare(
            f"{title}, warm",
            places,
            lambda at, script=script: timed(at, script, f"sleep {PAUSE_SECONDS}"),
            over_disk=1.5,
            over_peer=1,
        )
    del places["its own disk"]
    forget = "sync; echo 3 >/proc/sys/vm/drop_caches; (git version; make -v) >/dev/null"
    for title, script in COMMANDS.items():
        compare(
            f"{title}, cold",
            places,
            lambda at, script=script: timed(at, script, f"{forget}; sleep {PAUSE_SECONDS}"),
            over_peer=1.5,
        )
    compare(
        "Creating 1,000 files", places, lambda at: timed(at, CREATE, after="rm -r new"), None, 1.5
    )
    fcvm("rm", "-f", "a")


fcvm("load", "-i", FIXTURES / "developer.tar")
with contextlib.ExitStack() as helpers:
    measure(helpers)
