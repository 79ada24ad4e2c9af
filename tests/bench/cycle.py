"""Whole commands with their tear-down, beside the bare VMM, and the host's share of them."""

import ctypes
import os
import resource
import select
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import floors
from floors import COMMAND
from measure import FIXTURES, Median, fcvm, interleave, record_of, report, time_command, vmm_program

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "21"))
EXECS, EXECS_AT_ONCE = 10 * ROUNDS, 8
CLONE = ["fcvm", "snapshot", "run", "--exec", COMMAND, "--snapshot"]
FAN_MARK_ADD, FAN_REPORT_FID, FAN_OPEN_EXEC, AT_FDCWD = 0x1, 0x200, 0x1000, -100


def whole(command, **options):
    return lambda: time_command(command, b"hello\n", **options)[1:]


def cycles():
    floors.take_snapshot("closed", "--network", "none", "fcvm:busybox")
    floor, directory = floors.prepare("busybox", floors.take_snapshot("busybox", "fcvm:busybox"))
    commands = {
        "clone with no network": ([*CLONE, "closed"], 1.25),
        "clone": ([*CLONE, "busybox"], 1.25),
        "cached run": (["fcvm", "run", "fcvm:busybox", *COMMAND.split()], 1.5),
    }
    if shutil.which("podman"):
        podman = ["podman", "--root", directory / "podman", "--runroot", directory / "run"]
        subprocess.run([*podman, "load", "-qi", FIXTURES / "nginx.tar"], stdout=subprocess.DEVNULL)
        commands["podman run"] = ([*podman, "run", "--rm", "nginx", *COMMAND.split()], None)
    [bare], *others = interleave(
        ROUNDS,
        whole([*floor, "run", COMMAND], cwd=directory),
        *(whole(command) for command, _ in commands.values()),
    )
    report("bare VMM, to its end", bare, "ms")
    for (title, (_, target)), [took] in zip(commands.items(), others):
        report(title, took, "ms")
        report("ratio", took / bare, "x", at_most=target)


def watch_for_vmm():
    """A file that can be read once the VMM is executed, which is after its jail is built."""
    program = os.fsencode(vmm_program())
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.fanotify_init(FAN_REPORT_FID, os.O_RDONLY)
    if libc.fanotify_mark(fd, FAN_MARK_ADD, ctypes.c_uint64(FAN_OPEN_EXEC), AT_FDCWD, program) < 0:
        raise SystemExit(f"cannot watch the VMM: {os.strerror(ctypes.get_errno())}")
    return open(fd, "rb")


def time_without_vmm(tag):
    """From the command until the VMM is executed, and from the VMM's end until the command's."""
    logged = {"env": {**os.environ, "FCVM_LOG": "info"}, "stderr": subprocess.PIPE}
    with watch_for_vmm() as execution:
        start = time.perf_counter()
        with subprocess.Popen([*CLONE, tag], stdout=subprocess.DEVNULL, **logged) as clone:
            if not select.select([execution], [], [], 60)[0]:
                raise SystemExit("the VMM was not started")
            before = time.perf_counter() - start
            for line in clone.stderr:
                if b"the VMM has ended" in line:
                    start = time.perf_counter()
                if b"the VM has ended" in line:
                    break
            clone.wait()
            after = time.perf_counter() - start
    return 1000 * before, 1000 * after, 1000 * (before + after)


def own_time():
    cases = {"closed": ("with no network", 10), "busybox": ("rootless", 20)}
    times = interleave(ROUNDS, *(lambda tag=tag: time_without_vmm(tag) for tag in cases))
    for (title, target), (before, after, both) in zip(cases.values(), times):
        report(f"{title}: before the VMM starts", before, "ms")
        report(f"{title}: after it has ended", after, "ms")
        report(f"{title}: fcvm's own time", both, "ms", at_most=target)


def host_cpu_ms(runner):
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    runners_ns = int(Path(f"/proc/{runner}/schedstat").read_text().split()[0])
    return 1000 * (children.ru_utime + children.ru_stime) + runners_ns / 1e6


def execs():
    fcvm("snapshot", "run", "--snapshot", "busybox", "-d", "--name", "a")
    runner, shares = record_of("a")["pid"], []
    for _ in range(EXECS):
        before = host_cpu_ms(runner)
        fcvm("exec", "a", "true")
        shares.append(host_cpu_ms(runner) - before)
    report("exec: the CPU time of the command and the runner", Median(shares), "ms", at_most=3)
    start = time.perf_counter()
    with ThreadPoolExecutor(EXECS_AT_ONCE) as pool:
        list(pool.map(lambda _: fcvm("exec", "a", "true"), range(EXECS)))
    rate = EXECS / (time.perf_counter() - start)
    report(f"execs a second, {EXECS_AT_ONCE} at a time", rate, "/s", at_least=250)
    fcvm("rm", "-f", "a")


os.environ["CONTAINERS_CONF"] = str(Path(__file__).parent.parent / "lib/containers.conf")
cycles()
own_time()
execs()
