"""A pod that takes 30 s to start, under runc and from a snapshot behind a slow link.

It runs itself again in a box, which is a node of Kubernetes.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import FIXTURES, STORE, background, fcvm, interleave, report

TESTS = Path(__file__).resolve().parents[1]
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
DATA_MIB = int(os.environ.get("BENCH_DATA_MIB", "1024"))
LINK = os.environ.get("BENCH_LINK", "100 20")
IMAGE = os.environ.get("IMAGE")
SKIPPED = 77
# dd holds the data in its memory, since only one byte of it is read.
APP = f"""trap exit TERM; dd if=/dev/urandom bs={DATA_MIB}M count=1 iflag=fullblock |
{{ sleep 30; head -c 1 >/dev/null; httpd -h /www; sleep 1d; }} & wait"""
REGISTRY = """. "$tests/lib/assert.sh"; . "$tests/lib/vms.sh"; . "$tests/lib/registries.sh"
start_tls_registry; echo "$registry"; cat; kill $helpers"""


def kubectl(*arguments, **options):
    return subprocess.check_output(["kubectl", *arguments], text=True, **options)


def fetched_mib():
    return int(Path("link.down").read_text()) / 2**20


def publish(reference):
    fcvm("pull", "-q", "--tls-verify=false", IMAGE)
    check = ["--health-check", "http://localhost/", "--health-start-period", "1h"]
    fcvm("run", "-d", "--name", "app", "--mem", DATA_MIB + 512, *check, IMAGE, "sh", "-c", APP)
    fcvm("wait", "--condition", "healthy", "app")
    fcvm("snapshot", "create", "app", "--tag", "app")
    fcvm("rm", "-f", "app")
    fcvm("snapshot", "push", "app", reference)
    # Or a pull would link to this machine's own files.
    fcvm("rmi", IMAGE)
    forget_snapshots()


def forget_snapshots():
    # A memory server lets go of the files a moment after its last clone.
    while any((STORE / "servers").iterdir()):
        time.sleep(0.1)
    fcvm("snapshot", "rm", *fcvm("snapshots", "-q").split())


def time_pod(reference=None):
    """Seconds from its creation until it is Ready, and the MiB that were fetched by then."""
    probe = {"httpGet": {"port": 80}, "periodSeconds": 1, "timeoutSeconds": 10}
    container = {"name": "app", "image": IMAGE, "imagePullPolicy": "IfNotPresent"}
    spec = {"containers": [container | {"command": ["sh", "-c", APP], "readinessProbe": probe}]}
    metadata = {"name": "timed"}
    if reference:
        spec["runtimeClassName"] = "fcvm"
        metadata["annotations"] = {"fcvm.snapshot": reference}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}

    began, before = time.perf_counter(), fetched_mib()
    kubectl("create", "-f", "-", input=json.dumps(pod))
    kubectl("wait", "--for", "condition=Ready", "--timeout", "300s", "pod/timed")
    took = [time.perf_counter() - began, fetched_mib() - before]
    kubectl("delete", "pod", "timed")
    return took


def time_first_pod(reference):
    took = time_pod(reference)
    forget_snapshots()
    return took


def compare(near, far):
    publish(near)
    [cold, _], [first, mib] = interleave(ROUNDS, time_pod, lambda: time_first_pod(far))
    report("a pod from creation to Ready, with runc", cold, "s")
    report("warm, on a node that has nothing of its snapshot", first, "s")
    report("fetched by then", mib, "MiB")
    report("sooner than with runc", cold / first, "x", at_least=5)

    fcvm("snapshot", "pull", near)
    [[later, _]] = interleave(ROUNDS, lambda: time_pod(near))
    report("warm, on a node that has all of it", later, "s")
    report("sooner than with runc", cold / later, "x", at_least=5)


def run_on_node():
    with contextlib.ExitStack() as stack:
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = os.environ | {"tests": str(TESTS)}
        shell = stack.enter_context(subprocess.Popen(["sh", "-ec", REGISTRY], env=env, **pipes))
        near = shell.stdout.readline().strip()
        relay = ["python3", TESTS / "tools/slow_link.py", near, *LINK.split()]
        port = stack.enter_context(background(*relay, **pipes)).stdout.readline().strip()
        far = f"127.0.0.1:{port}"
        os.environ["SSL_CERT_FILE"] = certificate = str(Path("certs/ca.crt").resolve())
        with Path("/etc/fcvm/oci.conf").open("a") as settings:
            settings.write(f"FCVM_OCI_SNAPSHOTS={near},{far}\nSSL_CERT_FILE={certificate}\n")
        compare(f"{near}/team/app:1", f"{far}/team/app:1")


def run_in_box():
    settings = [f"TEST_FIXTURES={FIXTURES}", f"BENCH_ROUNDS={ROUNDS}"]
    settings += [f"BENCH_DATA_MIB={DATA_MIB}", f"BENCH_LINK={LINK}"]
    command = [TESTS / "engines/by-hand", "node", "env", *settings, "python3", __file__, "node"]
    status = subprocess.call(command, env=os.environ | {"TEST_VMM": os.environ["FCVM_VMM"]})
    if status not in (0, SKIPPED):
        sys.exit(status)


if len(sys.argv) > 1:
    run_on_node()
else:
    run_in_box()
