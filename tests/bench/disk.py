"""What layered disks cost a fork, its children and a guest's work."""

import contextlib
import json
import os
import subprocess
import time

from measure import FIXTURES, STORE, fcvm, interleave, record_of, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "0"))
FORKABLE = ["--forkable"] if os.environ["FCVM_VMM"] == "firecracker" else []
CHILDREN, GENERATIONS = 100, 50

DATABASE = """PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
initdb --no-sync; pg_ctl -t 900 -l /tmp/log -o '-k /tmp' start
pgbench -q -i -s 10; psql -c checkpoint"""

PROJECT = """git init -q /origin; cd /origin
for n in $(seq 20); do echo "int f$n(int x) { return x * $n; }" >f$n.c; done
for n in $(seq 1000); do seq $n $((n + 2000)) >text$n; done
echo 'all.a: $(patsubst %.c,%.o,$(wildcard *.c)); ar rcs $@ $^' >Makefile
git add .; git -c user.name=bench -c user.email=bench@localhost commit -qm first; git gc -q"""

BUILD = "rm -rf /work; git clone -q file:///origin /work; make -s -C /work; sync"


def start(name, *options, image="fcvm:busybox"):
    fcvm("run", "-d", "--name", name, "--network", "none", *options, image, "sleep", "1d")


def shell(name, script):
    fcvm("exec", name, "sh", "-ec", script)


def write(name, mib):
    """Past the guest's cache, so that its memory hardly changes."""
    shell(name, "head -c 1048576 /dev/urandom >/one; cat /one /one /one /one >/four")
    copy = "dd if=/four of=/large bs=4M seek=$n oflag=direct conv=notrunc status=none"
    shell(name, f"for n in $(seq 0 {mib // 4 - 1}); do {copy}; done; sync")


def fork_once(parent):
    shell(parent, "date >/changed; sync")
    pause = json.loads(fcvm("fork", parent, "--name", "child", "--json"))["pause_us"] / 1000
    fcvm("rm", "-f", "child")
    shell(parent, "date >/changed; sync")
    return pause, time_command(["fcvm", "fork", parent, "--exec", "echo a"], b"a\n")[0]


def store_mib():
    return int(subprocess.check_output(["du", "-sk", STORE]).split()[0]) / 1024


def measure_forks():
    for name, mib in ("none", 4), ("much", 4096):
        start(name, *FORKABLE)
        write(name, mib)
    report("the pause of the first fork after writing 4 GiB", fork_once("much")[0], "ms")
    figures = interleave(ROUNDS or 21, lambda: fork_once("none"), lambda: fork_once("much"))
    for title, none, much in zip(("a fork's pause", "a child's first output"), *figures):
        report(f"{title}, with 4 MiB written", none, "ms")
        report("with 4 GiB", much, "ms")
        report("their ratio", much / none, "", at_most=1.25)
    before = store_mib()
    children = fcvm("fork", "much", "-n", CHILDREN).split()
    time.sleep(15)
    each = (store_mib() - before) / CHILDREN
    report(f"the room of each of {CHILDREN} idle children", each, "MiB", at_most=4)
    fcvm("rm", "-f", "none", "much", *children)


@contextlib.contextmanager
def closed_fuse():
    subprocess.run(["mount", "--bind", "/dev/null", "/dev/fuse"], check=True)
    yield
    subprocess.run(["umount", "/dev/fuse"], check=True)


def time_uncached(name, script):
    fcvm("exec", "--vm", name, "sh", "-c", "sync; echo 3 >/proc/sys/vm/drop_caches")
    command = ["fcvm", "exec", name, "sh", "-ec", f"exec >/dev/null 2>&1; {script}"]
    return (time_command(command, b"")[1],)


def measure_work(title, image, preparation, work):
    """Both are clones of one snapshot, so the served one reads a sealed layer."""
    fcvm("load", "-i", FIXTURES / f"{image}.tar")
    start("source", "-e", "PGDATA=/tmp/data", "-e", "PGHOST=/tmp", image=image)
    shell("source", f"exec >/dev/null 2>&1; {preparation}")
    fcvm("snapshot", "create", "source", "--tag", image)
    fcvm("snapshot", "run", "--snapshot", image, "-d", "--name", "layers")
    with closed_fuse():
        fcvm("snapshot", "run", "--snapshot", image, "-d", "--name", "file")
    fcvm("rm", "-f", "source")
    names = "file", "layers"
    if any(record_of(name)["config"]["disk_source"] != name for name in names):
        raise SystemExit("one disk is to be served, and the other not")
    measures = [lambda name=name: time_uncached(name, work) for name in names]
    [plain], [served] = interleave(ROUNDS or 7, *measures)
    report(f"{title}, on a plain file", plain, "ms")
    report("on layers", served, "ms")
    report("their ratio", served / plain, "", at_most=1.1)
    fcvm("rm", "-f", *names)


def measure_generations():
    """Each overwrites 64 scattered pages of the file that is read."""
    start("g0")
    write("g0", 256)
    for generation in range(GENERATIONS):
        seek = f"$((n * 1021 + {generation}))"
        copy = f"dd if=/one of=/large bs=4k count=1 seek={seek} conv=notrunc status=none"
        shell(f"g{generation}", f"for n in $(seq 64); do {copy}; done; sync")
        fcvm("fork", f"g{generation}", "--name", f"g{generation + 1}")
        if generation != 1:
            fcvm("rm", "-f", f"g{generation}")
    names = "g1", f"g{GENERATIONS}"
    read = "dd if=/large of=/dev/null bs=1M iflag=direct"
    measures = [lambda name=name: time_uncached(name, read) for name in names]
    [first], [last] = interleave(ROUNDS or 11, *measures)
    report("reading 256 MiB after one generation", first, "ms")
    report(f"after {GENERATIONS}", last, "ms")
    report("their ratio", last / first, "", at_most=1.2)
    fcvm("rm", "-f", *names)


if __name__ == "__main__":
    measure_forks()
    measure_work("500 transactions of pgbench", "postgres", DATABASE, "pgbench -n -c 2 -t 250")
    measure_work("a git clone and a build", "builder", PROJECT, BUILD)
    measure_generations()
