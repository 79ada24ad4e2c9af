"""A snapshot with a GiB of random bytes in its memory, from a registry behind a slow link."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from measure import FIXTURES, STORE, background, fcvm, get, report

TESTS = Path(__file__).resolve().parents[1]
DATA_MIB = int(os.environ.get("BENCH_DATA_MIB", "1024"))
LINK = os.environ.get("BENCH_LINK", "100 20").split()
FIRST_PORT = 8100
REGISTRY = """. "$tests/lib/assert.sh"; . "$tests/lib/vms.sh"; . "$tests/lib/registries.sh"
start_basic_registry; echo "$registry"; cat; kill $helpers"""


def fetched_mib():
    return int(Path("link.down").read_text()) / 2**20


def make_snapshot():
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    size = ["--mem", DATA_MIB + 512, "--shm-size", f"{DATA_MIB + 1}m"]
    fcvm("run", "-d", "--name", "web", *size, "-p", f"{FIRST_PORT}:80", "localhost/nginx")
    fill = ["fcvm", "exec", "-i", "web", "sh", "-c", "cat >/dev/shm/data"]
    subprocess.run(fill, input=os.urandom(DATA_MIB << 20), check=True)
    get("127.0.0.1", FIRST_PORT)
    fcvm("snapshot", "create", "web", "--tag", "warm")
    fcvm("rm", "-f", "web")


def record_a_request():
    clone = ["--snapshot", "warm", "--record-working-set", "-d", "--name", "seen"]
    fcvm("snapshot", "run", *clone, "-p", f"{FIRST_PORT}:80")
    get("127.0.0.1", FIRST_PORT)
    fcvm("rm", "-f", "seen")
    # Or the blobs would keep the order of the first push.
    shutil.rmtree(STORE / "chunked")


@contextlib.contextmanager
def empty_store():
    with tempfile.TemporaryDirectory(dir=".") as path:
        os.environ["FCVM_BASE_DIR"] = str(Path(path).resolve())
        yield
        if vms := fcvm("ls", "-aq").split():
            fcvm("rm", "-f", *vms)
        # A memory server lets go of the files a moment after its last clone.
        while any(Path(path).glob("servers/*")):
            time.sleep(0.1)
        fcvm("snapshot", "rm", *fcvm("snapshots", "-q").split())
        while (
            subprocess.call(["pgrep", "-f", f"snapshot-pull.*{far}/"], stdout=subprocess.PIPE) == 0
        ):
            time.sleep(0.1)


def serve(source, count=1):
    """Starts clones at once, and returns when each has answered."""
    ports = range(FIRST_PORT, FIRST_PORT + count)
    run = ["fcvm", "snapshot", "run", *source, "-d", "-p"]
    starts = [subprocess.Popen([*run, f"{n}:80"], stdout=subprocess.DEVNULL) for n in ports]
    if any(start.wait() for start in starts):
        raise SystemExit("a clone did not start")
    for port in ports:
        get("127.0.0.1", port)


def measure(work):
    """Seconds and MiB."""
    began, before = time.perf_counter(), fetched_mib()
    work()
    return time.perf_counter() - began, fetched_mib() - before


def fill(reference, count):
    """MiB until all have answered, and until the snapshot is whole."""
    with empty_store():
        _, early = measure(lambda: serve(["--from", reference], count))
        _, rest = measure(lambda: fcvm("snapshot", "pull", reference))
    return early, early + rest


def compare(what, reference, whole_s, whole_mib):
    with empty_store():
        seconds, mib = measure(lambda: serve(["--from", reference]))
    report(f"on demand, with {what}", seconds, "s")
    report("sooner than by a whole pull", whole_s / seconds, "x", at_least=10)
    report("fetched by then", 100 * mib / whole_mib, "%", at_most=5)


def run():
    make_snapshot()
    fcvm("snapshot", "push", "warm", f"{near}/team/warm:trial")
    record_a_request()
    fcvm("snapshot", "push", "warm", f"{near}/team/warm:recorded")
    recorded = f"{far}/team/warm:recorded"

    with empty_store():
        whole = measure(lambda: serve(["--snapshot", fcvm("snapshot", "pull", recorded).strip()]))
    report("the first 200 after a whole pull", whole[0], "s")
    report("fetched", whole[1], "MiB")
    compare("the working set of push's own trial", f"{far}/team/warm:trial", *whole)
    compare("one that has a request", recorded, *whole)

    one, ten = fill(recorded, 1), fill(recorded, 10)
    report("one clone fetches, by its first 200", one[0], "MiB")
    report("ten clones, over one, by their first 200s", ten[0] / one[0], "x", at_most=1.1)
    report("the same once the store is filled", ten[1] / one[1], "x", at_most=1.1)


with contextlib.ExitStack() as stack:
    os.chdir(stack.enter_context(tempfile.TemporaryDirectory(dir=STORE.parent)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    shell = subprocess.Popen(
        ["sh", "-ec", REGISTRY], env=os.environ | {"tests": str(TESTS)}, **pipes
    )
    near = stack.enter_context(shell).stdout.readline().strip()
    link = stack.enter_context(
        background("python3", TESTS / "tools/slow_link.py", near, *LINK, **pipes)
    )
    far = f"127.0.0.1:{link.stdout.readline().strip()}"
    os.environ |= {"SSL_CERT_FILE": str(Path("certs/ca.crt").resolve())}
    os.environ |= {"REGISTRY_AUTH_FILE": str(Path("auth.json").resolve())}
    for address in near, far:
        login = ["fcvm", "login", "-u", "user", "--password-stdin", address]
        subprocess.run(login, input=b"secret", stdout=subprocess.DEVNULL, check=True)
    run()
