"""A pooled clone beside the bare VMM and a plain clone, and what its pool costs.

Each claim is timed when the pool is full and at rest, as a pool is meant to be used. The sustained
rate has the refilling in it.
"""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import floors
from clone import prepare_nginx, time_answer
from floors import COMMAND
from measure import FIXTURES, fcvm, interleave, mappings, record_of, report, time_command, vmm_of

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "21"))
TARGET = 0.33 if os.environ["FCVM_VMM"] == "qemu" else 1
SIZE = 2
GUEST_KIB = 512 * 1024


def members():
    return fcvm("ls", "-aq", "--filter", "status=pooled").split()


def await_full():
    while len(members()) < SIZE:
        time.sleep(0.2)
    time.sleep(0.1)  # so that the kernel's clearing up falls on no later round


@contextlib.contextmanager
def serving(tag, *options):
    with subprocess.Popen(
        ["fcvm", "snapshot", "serve", tag, *options], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def from_full_pool(measure):
    def settled():
        figures = measure()
        await_full()
        return figures

    return settled


def through_library(server):
    runners = [str(record_of(member)["pid"]) for member in members()]
    keepers = subprocess.check_output(
        ["pgrep", "-xP", ",".join(runners), "fcvm-net"], text=True
    ).split()
    output = subprocess.check_output(
        [FIXTURES / "embedder", "time_claim", " ".join([server, *runners, *keepers])],
        env=os.environ | LIBRARY,
    )
    return [float(figure) for figure in output.split()]


def first_output(server, floor, directory):
    clone = ["fcvm", "snapshot", "run", "--exec", COMMAND]
    (bare, _), (plain, _), (pooled, _), (embedded, share) = interleave(
        ROUNDS,
        lambda: time_command([*floor, "run", COMMAND], b"hello\n", cwd=directory),
        lambda: time_command([*clone, "--snapshot", "busybox"], b"hello\n"),
        from_full_pool(lambda: time_command([*clone, "--pid", server], b"hello\n")),
        from_full_pool(lambda: through_library(server)),
    )
    report("bare VMM, to first output", bare, "ms")
    report("plain clone, to first output", plain, "ms")
    report("pooled clone, to first output", pooled, "ms")
    report("ratio to the bare VMM", pooled / bare, "x", at_most=TARGET)
    report("through the library, to first output", embedded, "ms")
    report("the host's CPU time, until the clone runs", share, "ms", at_most=2)


def processes_under(pid):
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return [pid, *(descendant for child in children for descendant in processes_under(child))]


def wake_ups(pids):
    return sum(
        int((task / "schedstat").read_text().split()[2])
        for pid in pids
        for task in Path(f"/proc/{pid}/task").iterdir()
    )


def private_mib(pids, counts=lambda _: True):
    return (
        sum(
            counters["Private_Dirty"]
            for pid in pids
            for _, counters in mappings(pid)
            if counts(counters)
        )
        / 1024
    )


def idle_member():
    member = members()[0]
    pids = processes_under(record_of(member)["pid"])
    time.sleep(15)  # QEMU's threads for the disks end when they have had no work for ten seconds
    before = wake_ups(pids)
    time.sleep(10)
    report("wake-ups of an idle member's processes in 10 s", wake_ups(pids) - before, "", at_most=0)
    report(
        "its guest's private memory",
        private_mib([vmm_of(member)], lambda counters: counters["Size"] == GUEST_KIB),
        "MiB",
        at_most=6,
    )
    report("that of all its processes", private_mib(pids), "MiB")


def clones_a_second(*source):
    """As many callers as there are CPUs. The time runs until the pool is as it was."""
    count, callers = ROUNDS, len(os.sched_getaffinity(0))
    script = f'for round in $(seq {count}); do fcvm snapshot run "$@" --exec true || exit; done'
    began = time.perf_counter()
    running = [subprocess.Popen(["sh", "-c", script, "sh", *source]) for _ in range(callers)]
    if any([caller.wait() for caller in running]):
        raise SystemExit("a clone failed")
    while len(members()) < SIZE:
        time.sleep(0.05)
    return [count * callers / (time.perf_counter() - began)]


def sustained(server):
    [without], [with_pool] = interleave(
        3,
        lambda: clones_a_second("--snapshot", "busybox"),
        lambda: clones_a_second("--pid", server),
    )
    report("clones a second without a pool", without, "")
    report("with one, refilling included", with_pool, "")
    report("ratio", with_pool / without, "x", at_least=1)


def first_answer():
    time_floor = prepare_nginx()
    with serving("nginx", "--pool", str(SIZE)) as server:

        def time_claim():
            command = [
                "fcvm",
                "snapshot",
                "run",
                "--pid",
                server,
                "-d",
                "--name",
                "a",
                "-p",
                "8080:80",
            ]
            took = time_answer(command, "127.0.0.1", 8080)
            fcvm("rm", "-f", "a")
            return took

        [bare], [pooled] = interleave(ROUNDS, time_floor, from_full_pool(time_claim))
    report("bare VMM, to nginx's first answer", bare, "ms")
    report("pooled clone, to nginx's first answer", pooled, "ms")
    report("ratio", pooled / bare, "x", at_most=TARGET)


LIBRARY = {
    "LD_LIBRARY_PATH": str(next(Path(os.environ["TEST_PREFIX"]).rglob("libfcvm.so.0")).parent)
}


def measure_all(is_short=False):
    bare_vmm = floors.prepare("busybox", floors.take_snapshot("busybox", "fcvm:busybox"))
    with serving("busybox", "--pool", str(SIZE)) as server:
        first_output(server, *bare_vmm)
        idle_member()
        if not is_short:
            sustained(server)
    first_answer()


if __name__ == "__main__":
    measure_all()
