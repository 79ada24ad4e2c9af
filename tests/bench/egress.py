"""What a list of names and a secret cost: at a clone's start, in a download, and in a request.

The servers are those of the tests. For the host's share of a request, the client is this script,
in the place of a guest: in a namespace of its own, at the other end of the VM's TAP device.
"""

import fcntl
import http.client
import json
import os
import socket
import ssl
import statistics
import struct
import subprocess
import sys
import time
from pathlib import Path

from measure import FIXTURES, Median, background, fcvm, interleave, report

TESTS = Path(__file__).resolve().parent.parent
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "0"))
IS_NATIVE = os.environ["FCVM_VMM"] == "qemu"
OPTIONS = ("--allow-egress", "api.test,files.test,198.51.100.1", "--secret", "KEY@api.test")
TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
MIB = 200 if IS_NATIVE else 30


def time_clone(tag):
    began = time.perf_counter()
    fcvm("snapshot", "run", "--snapshot", tag, "-d", "--rm", "--name", "timed")
    took = (time.perf_counter() - began) * 1000
    fcvm("rm", "-f", "timed")
    time.sleep(0.1)  # so that the kernel's clearing up falls on no later round
    return took


def measure_start():
    for tag, options in ("plain", ()), ("limited", OPTIONS):
        fcvm("run", "-d", "--name", "source", *options, "fcvm:busybox", "sleep", "1d")
        fcvm("snapshot", "create", "source", "--tag", tag)
        fcvm("rm", "-f", "source")
    rounds = [
        (time_clone("plain"), time_clone("limited"))
        for _ in range(ROUNDS or (101 if IS_NATIVE else 21))
    ]
    report("a plain clone", Median([plain for plain, _ in rounds]), "ms")
    report(
        "more with names and a secret", statistics.median(b - a for a, b in rounds), "ms", at_most=5
    )


def megabits(host):
    url = f"http://{host}/zeros/{MIB}"
    return [
        float(fcvm("exec", "client", "curl", "-fso", "/dev/null", "-w", "%{speed_download}", url))
        * 8e-6
    ]


def measure_download():
    [by_address], [by_name] = interleave(
        ROUNDS or 7, lambda: megabits("198.51.100.1"), lambda: megabits("files.test")
    )
    report("a download by address", by_address, "Mb/s")
    report("by name", by_name, "Mb/s")
    report("share", 100 * by_name / by_address, "%", at_least=90)


def time_requests(host, trusted):
    """The first of a new connection, and the next."""
    connection = http.client.HTTPSConnection(host, context=trusted)
    times = []
    for _ in range(2):
        began = time.perf_counter()
        connection.request(
            "GET", "/hello", headers={"Authorization": "fcvm-secret-KEY-placeholder"}
        )
        connection.getresponse().read()
        times.append((time.perf_counter() - began) * 1000)
    connection.close()
    return times


def ask_as_guest():
    trusted = ssl.create_default_context(cafile="both.crt")
    passed, filled = interleave(
        301,
        lambda: time_requests("files.test", trusted),
        lambda: time_requests("api.test", trusted),
    )
    for title, without, with_secret in zip(
        ("on a new connection", "on an open one"), passed, filled
    ):
        report(f"a request {title}", without, "ms")
        report("more with a secret", with_secret - without, "ms", at_most=2)


def measure_request():
    subprocess.run(
        ["fcvm-net", "--network=rootless", *OPTIONS, "--", sys.executable, __file__, "vmm"],
        check=True,
    )


def stand_in_for_vmm():
    """Speaks with the keeper as a runner does."""
    keeper = socket.socket(fileno=int(os.environ["FCVM_NET_FD"])).makefile("rw")
    authority = json.loads(keeper.readline())["network"]["authority"]["certificate"]
    Path("both.crt").write_text(Path("ca.crt").read_text() + authority)
    tap = open_tap("tap0")
    print("up", file=keeper, flush=True)
    keeper.readline()
    subprocess.run(
        ["unshare", "--net", "--mount", sys.executable, __file__, "guest", str(tap)],
        pass_fds=[tap],
        check=True,
    )


def open_tap(name):
    fd = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(fd, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
    return fd


def stand_in_for_guest(outer):
    """socat copies frames between the VM's device and this namespace's own."""
    inner = open_tap("eth0")
    steps = """link set eth0 address 02:fc:00:00:00:02 mtu 65520 up
        address add 10.0.2.100/24 dev eth0
        route add default via 10.0.2.2"""
    subprocess.run(["ip", "-batch", "-"], input=steps, text=True, check=True)
    Path("guest.conf").write_text("nameserver 10.0.2.3\n")
    subprocess.run(["mount", "--bind", "guest.conf", "/etc/resolv.conf"], check=True)
    with background("socat", "-b", "70000", f"FD:{outer}", f"FD:{inner}", pass_fds=[outer, inner]):
        ask_as_guest()


def enter_world():
    """Runs this script again among the tests' servers."""
    script = """for part in assert vms network egress; do . "$tests/lib/$part.sh"; done
        cd "$TEST_WORKSPACE" && trap 'kill $helpers' EXIT
        make_internet && KEY=$key "$@" inside"""
    os.execvpe(
        "sh",
        ["sh", "-ec", script, "sh", sys.executable, __file__],
        os.environ | {"tests": str(TESTS)},
    )


if len(sys.argv) == 1:
    enter_world()
elif sys.argv[1] == "vmm":
    stand_in_for_vmm()
elif sys.argv[1] == "guest":
    stand_in_for_guest(int(sys.argv[2]))
else:
    measure_start()
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    fcvm("run", "-d", "--name", "client", *OPTIONS, "nginx", "sleep", "1d")
    measure_download()
    fcvm("rm", "-f", "client")
    measure_request()
