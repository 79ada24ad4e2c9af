"""How costs grow: with clones at once, with the guest's memory and image, and with VMs to list."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import floors
from floors import COMMAND
from measure import STORE, fcvm, interleave, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "11"))
CROWDS = (10, 50, 100)
RECORDS = 1000
CLONE = ["fcvm", "snapshot", "run", "--exec", COMMAND, "--snapshot"]


def busy_ms():
    """Of the whole machine, since the kernel's own threads do some of a clone's work."""
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) * 1000 / os.sysconf("SC_CLK_TCK")


def cpu_of_each(start, at_once, batches):
    before = busy_ms()
    for _ in range(batches):
        clones = [start(number) for number in range(at_once)]
        if any([clone.wait() for clone in clones]):
            raise SystemExit("a clone failed")
    return (busy_ms() - before) / (at_once * batches)


def start_clone(_):
    return subprocess.Popen([*CLONE, "small"], stdout=subprocess.DEVNULL)


def prepare_bare_vmms(floor, directory):
    """Each needs a disk, sockets and a TAP device of its own."""
    for number in range(max(CROWDS)):
        subprocess.run(["cp", "-al", directory, f"{directory}.{number}"], check=True)
        copy = ["cp", "--remove-destination", directory / "scratch.ext4", f"{directory}.{number}"]
        subprocess.run(copy, check=True)
    with_tap = ["unshare", "--net", "sh", "-c", 'ip tuntap add tap0 mode tap && exec "$@"', "sh"]
    return lambda number: subprocess.Popen(
        [*with_tap, *floor, "run", COMMAND], cwd=f"{directory}.{number}", stdout=subprocess.DEVNULL
    )


def crowd(title, start, at_once, target=None):
    """Alone on both sides of it, so that a change in the machine's speed falls on all alike."""
    before = cpu_of_each(start, 1, 10)
    each = cpu_of_each(start, at_once, max(1, 20 // at_once))
    alone = (before + cpu_of_each(start, 1, 10)) / 2
    report(f"CPU time of {title} alone", alone, "ms")
    report(f"of each of {at_once} at once", each, "ms")
    report("ratio", each / alone, "x", at_most=target)


def crowds(kernel_arguments):
    os.environ["FCVM_BOOT_TIMEOUT"] = "30m"
    start_bare_vmm = prepare_bare_vmms(*floors.prepare("small", kernel_arguments))
    for at_once in CROWDS:
        crowd("a bare VMM", start_bare_vmm, at_once)
        crowd("a clone", start_clone, at_once, 1.2)


def import_padded_image():
    """The built-in image's contents, and 300 MiB more."""
    root = STORE / "root"
    (root / "bin").mkdir(parents=True)
    for name in ("busybox", "echo", "sleep"):
        shutil.copy(shutil.which("busybox"), root / "bin" / name)
    (root / "padding").write_bytes(os.urandom(300 << 20))
    subprocess.run(f"tar -c -C {root} . | fcvm import - large >/dev/null", shell=True, check=True)
    shutil.rmtree(root)


def sizes():
    import_padded_image()
    floors.take_snapshot("memory", "--mem", "4096", "fcvm:busybox")
    floors.take_snapshot("image", "large")
    tags = {"small": "", "memory": "with 8 times the memory", "image": "with 300 MiB more image"}
    runs = (lambda tag=tag: time_command([*CLONE, tag], b"hello\n")[1:] for tag in tags)
    [small], *others = interleave(ROUNDS, *runs)
    report("a clone, to its end", small, "ms")
    for title, [took] in zip(list(tags.values())[1:], others):
        report(title, took, "ms")
        report("ratio", took / small, "x", at_most=1.2)


def time_listing():
    start = time.perf_counter()
    if fcvm("ls", "-a").count("\n") != RECORDS + 1:
        raise SystemExit("some VMs were not listed")
    return [(time.perf_counter() - start) * 1000]


def listing():
    fcvm("run", "-d", "--name", "vm0", "fcvm:busybox", "true")
    fcvm("wait", "vm0")
    record = json.loads((STORE / "vms/vm0/vm.json").read_text())
    for name in (f"vm{number}" for number in range(1, RECORDS)):
        (STORE / "vms" / name).mkdir()
        record |= {"name": name, "vm_id": os.urandom(16).hex()}
        (STORE / "vms" / name / "vm.json").write_text(json.dumps(record))
    [[took]] = interleave(ROUNDS, time_listing)
    report(f"ls -a with {RECORDS} records", took, "ms", at_most=50)


crowds(floors.take_snapshot("small", "fcvm:busybox"))
sizes()
listing()
