"""A cached run beside a cold one, and nginx from raw and compressed snapshots."""

import ctypes
import json
import mmap
import os
import subprocess
import time
from pathlib import Path

from measure import (
    FIXTURES,
    STORE,
    fcvm,
    get,
    interleave,
    mappings,
    record_of,
    report,
    time_command,
    vmm_of,
)

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "11"))
CLONES = 50
TAGS = ("raw", "compressed")


def cached_run():
    run = ["fcvm", "run", "fcvm:busybox", "echo", "hello"]
    (_, cold), (_, cached) = interleave(
        ROUNDS,
        lambda: time_command(["env", "FCVM_NO_SNAPSHOT=1", *run], b"hello\n"),
        lambda: time_command(run, b"hello\n"),
    )
    report(f"cold run, to its end (median of {ROUNDS})", cold, "ms")
    report("cached run", cached, "ms")
    report("ratio", cold / cached, "x", at_least=10)


def first_response(tag):
    """Each round has a new server, so nothing is decompressed already."""
    start = time.perf_counter()
    fcvm("snapshot", "run", "--snapshot", tag, "-d", "--name", "a", "-p", "8080:80")
    get("127.0.0.1", 8080)
    took = (time.perf_counter() - start) * 1000
    fcvm("rm", "-f", "a")
    time.sleep(0.3)  # for the helpers to end
    return [took]


def make_snapshots():
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    fcvm("run", "-d", "--name", "a", "-p", "8080:80", "--health-check", "http://a/", "nginx")
    while record_of("a")["health_status"] != "healthy":
        time.sleep(0.1)
    get("127.0.0.1", 8080)
    fcvm("snapshot", "create", "a", "--tag", "raw")
    fcvm("snapshot", "create", "a", "--tag", "compressed", "--compress")
    fcvm("rm", "-f", "a")


def compression():
    sizes = {each["tag"]: each["size_bytes"] for each in json.loads(fcvm("snapshots", "--json"))}
    for tag in TAGS:
        report(f"{tag} nginx snapshot", sizes[tag] / 2**20, "MiB")
    report("share", 100 * sizes["compressed"] / sizes["raw"], "%", at_most=33.3)
    [raw], [compressed] = interleave(ROUNDS, *(lambda t=t: first_response(t) for t in TAGS))
    report(f"raw, to the first response (median of {ROUNDS})", raw, "ms")
    report("compressed", compressed, "ms")
    report("ratio", compressed / raw, "x", at_most=1.3)


def cached_kib(path):
    """What the page cache holds of a file, mapped or not."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as mapping:
        pages = (ctypes.c_ubyte * -(-len(mapping) // 4096))()
        start = ctypes.c_char.from_buffer(mapping)
        ctypes.CDLL(None).mincore(ctypes.byref(start), ctypes.c_size_t(len(mapping)), pages)
        del start
    return 4 * sum(page & 1 for page in pages)


def memory_file_of(vmm):
    for entry in Path(f"/proc/{vmm}/fd").iterdir():
        if entry.stat().st_size == 512 << 20 and "memfd" not in os.readlink(entry):
            return entry
    raise SystemExit("the VMM has no memory file")


def density(tag):
    for path in (STORE / "snapshots" / tag).iterdir():
        subprocess.run(["dd", f"if={path}", "iflag=nocache", "count=0", "status=none"], check=True)
    names = [f"{tag}-{number}" for number in range(CLONES)]
    configs = []
    for name in names:
        fcvm("snapshot", "run", "--snapshot", tag, "-d", "--name", name, "-p", "vm:8080:80")
        configs.append(record_of(name)["config"])
        get(configs[-1]["network"]["host_ip"], 8080)
    for config in configs:
        get(config["network"]["host_ip"], 8080)

    vmms = [vmm_of(name) for name in names]
    guest = private = own = 0
    for _, counters in (each for vmm in vmms for each in mappings(vmm)):
        if counters["Size"] == 512 << 10:
            guest += counters["Pss"]
            private += counters["Anonymous"]
        else:
            own += counters["Pss"]
    # The page cache also holds what was read ahead, and a server has memory and a file of its own.
    total = private + cached_kib(memory_file_of(vmms[0]))
    if server := configs[0]["memory_server_pid"]:
        total += sum(counters["Pss"] for _, counters in mappings(server))
        total += cached_kib(STORE / "snapshots" / tag / "pages.0")
    fcvm("rm", "-f", *names)
    report(f"{CLONES} {tag} clones: guest memory, PSS", guest / 1024, "MiB")
    report("with all of the page cache and the server", total / 1024, "MiB", at_most=600)
    report("the VMMs' own memory, PSS", own / 1024, "MiB")


if __name__ == "__main__":
    make_snapshots()
    cached_run()
    compression()
    for each in TAGS:
        density(each)
