"""fcvm-oci beside runc, under Kubernetes and Docker. Each part runs this again, in a box."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from measure import FIXTURES, fcvm, interleave, mappings, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "9"))
DELAYS = {runtime: itertools.count(0, 1 / ROUNDS) for runtime in ("runc", "fcvm")}
IMAGE = os.environ.get("IMAGE")
SKIPPED = 77
OWN = ("fcvm", "containerd-shim-fcvm")
BALLAST_MIB = 240
IMPORT = "import time; t = time.perf_counter(); import sympy; print(time.perf_counter() - t)"


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def cached_run():
    return time_command(["fcvm", "run", "fcvm:busybox", "echo", "hello"], b"hello\n")[1:]


def report_beside_runc(what, measure):
    [theirs], [ours], [cached] = interleave(
        ROUNDS, lambda: measure("runc"), lambda: measure("fcvm"), cached_run
    )
    report(f"{what}, with runc", theirs, "ms")
    report("with fcvm", ours, "ms")
    report("a cached run", cached, "ms")
    report("the difference, in cached runs", (ours - theirs) / cached, "x", at_most=1.5)


@contextlib.contextmanager
def pool_of_pods():
    with subprocess.Popen(["fcvm-oci", "pool", "2"], stdout=subprocess.PIPE) as pool:
        try:
            pool.stdout.readline()
            yield
        finally:
            pool.terminate()


def from_full_pool(measure):
    def settled(runtime):
        figures = measure(runtime)
        while len(fcvm("ls", "-aq", "--filter", "status=pooled").split()) < 2:
            time.sleep(0.2)
        return figures

    return settled


def report_with_and_without_pool(what, measure):
    report_beside_runc(what, measure)
    with pool_of_pods():
        report_beside_runc("the same, and fcvm has a pool", from_full_pool(measure))


def start_pod(runtime, *names):
    container = {"image": IMAGE, "imagePullPolicy": "IfNotPresent", "command": ["probe", "idle"]}
    spec = {"containers": [container | {"name": name} for name in names]}
    if runtime == "fcvm":
        spec["runtimeClassName"] = runtime
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "timed"}, "spec": spec}
    output_of("kubectl", "create", "-f", "-", input=json.dumps(pod))
    output_of("kubectl", "wait", "--for", "condition=Ready", "--timeout", "300s", "pod/timed")


def delete_pod():
    output_of("kubectl", "delete", "pod", "timed")


def time_pod(runtime):
    # A kubelet looks at its containers once a second, and the last deletion ended at such a look.
    # Both runtimes get the same even spread of places in that second.
    time.sleep(next(DELAYS[runtime]) % 1)
    began = time.perf_counter()
    start_pod(runtime, "one")
    took = (time.perf_counter() - began) * 1000
    delete_pod()
    return [took]


def processes(*prefixes):
    for line in output_of("ps", "-e", "-o", "pid=,args=").splitlines():
        pid, program = line.split()[:2]
        if Path(program).name.startswith(prefixes):
            yield pid


def total_mib(counter, *prefixes):
    each = (counters[counter] for pid in processes(*prefixes) for _, counters in mappings(pid))
    return sum(each) / 1024


def pods():
    report_with_and_without_pool("a pod from creation to Ready", time_pod)
    start_pod("fcvm", "one", "two")
    # With TEST_RUNTIME=runc there is no VM.
    if fcvm("ls", "-q"):
        used = total_mib("Pss", *OWN)
        report("PSS of fcvm's processes, for a pod of two", used, "MiB", at_most=6)
    delete_pod()


def docker_run(runtime):
    return ["docker", "run", "--rm", "--runtime", runtime]


def time_import(*run):
    return [float(output_of(*run, "localhost/sympy", "python3", "-c", IMPORT)) * 1000]


def overhead():
    """What the host cannot reclaim, beyond the memory of a container that is at its limit."""
    limits = ["-d", "--name", "full", "-m", "256m", "--shm-size", "1g"]
    output_of(*docker_run("fcvm"), *limits, IMAGE, "probe", "idle")
    fill = f"dd if=/dev/zero of=/dev/shm/ballast bs=1M count={BALLAST_MIB} status=none"
    output_of("docker", "exec", "full", "sh", "-c", fill)
    used = total_mib("Anonymous", *OWN, "qemu-system", "firecracker")
    report("a VM's own memory, beyond its container's", used - BALLAST_MIB, "MiB", at_most=256)
    output_of("docker", "rm", "-f", "full")


def containers():
    overhead()
    report_with_and_without_pool(
        "docker run --rm",
        lambda runtime: time_command([*docker_run(runtime), IMAGE, "echo", "hi"], b"hi\n")[1:],
    )
    output_of("docker", "load", "-i", FIXTURES / "sympy.tar")
    fcvm("load", "-i", FIXTURES / "sympy.tar")
    [native], [direct], [ours] = interleave(
        min(ROUNDS, 5),
        lambda: time_import(*docker_run("runc")),
        lambda: time_import("fcvm", "run"),
        lambda: time_import(*docker_run("fcvm")),
    )
    report("importing SymPy, under Docker with runc", native, "ms")
    report("under fcvm run", direct, "ms")
    report("under Docker with fcvm", ours, "ms")
    report("ratio to fcvm run", ours / direct, "x", at_most=1.5)


def run_in_box(engine, part):
    here = Path(__file__).resolve()
    settings = ["env", f"TEST_FIXTURES={FIXTURES}", f"BENCH_ROUNDS={ROUNDS}"]
    command = [here.parents[1] / "engines/by-hand", engine, *settings, "python3", here, part]
    status = subprocess.call(command, env=os.environ | {"TEST_VMM": os.environ["FCVM_VMM"]})
    if status not in (0, SKIPPED):
        sys.exit(status)


if len(sys.argv) > 1:
    {"pods": pods, "containers": containers}[sys.argv[1]]()
else:
    run_in_box("docker", "containers")
    run_in_box("node", "pods")
