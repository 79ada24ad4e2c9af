"""What joining a named network costs, iperf3 between two members, and a crowd that resolves itself.

The floor of iperf3 is the same two guests under the same runner, with their cards on one bridge.
"""

import contextlib
import json
import os
import statistics
import subprocess
import time

from measure import FIXTURES, Median, fcvm, interleave, record_of, report
from network import start_floor

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "0"))
IS_NATIVE = os.environ["FCVM_VMM"] == "qemu"
CROWD = 100
MTU = 65520


def clone(tag, name, *options):
    fcvm("snapshot", "run", "--snapshot", tag, "-d", "--rm", "--name", name, *options)


def time_start(network):
    began = time.perf_counter()
    clone("idle", "timed", "--network", network)
    took = (time.perf_counter() - began) * 1000
    fcvm("rm", "-f", "timed")
    time.sleep(0.1)  # so that the kernel's clearing up falls on no later round
    return took


def measure_joining(title, network):
    count = ROUNDS or (101 if IS_NATIVE else 21)
    rounds = [(time_start("rootless"), time_start(network)) for _ in range(count)]
    report("a rootless clone", Median([alone for alone, _ in rounds]), "ms")
    more = statistics.median(joined - alone for alone, joined in rounds)
    report(f"more for {title}", more, "ms", at_most=5)


def megabits(client, server):
    result = json.loads(fcvm("exec", client, "iperf3", "--client", server, "--time", 3, "--json"))
    return [result["end"]["sum_received"]["bits_per_second"] / 1e6]


def bridge_to(other):
    """Both cards end up on one bridge, the other's by way of a veth pair."""
    ports = ("tap0", "wire")
    steps = ["link add br0 up type bridge"]
    if other:
        steps.append(f"link add wire type veth peer name wire netns {other[-1]}")
    else:
        ports = ports[:1]
    return steps + [f"link set {port} mtu {MTU} master br0 up" for port in ports]


def measure_throughput(stack):
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    fcvm("run", "-d", "--name", "source", "nginx", "sleep", "1d")
    fcvm("snapshot", "create", "source", "--tag", "web")
    fcvm("rm", "-f", "source")
    for name in "client", "server":
        clone("web", name, "--network", "app")
    first = start_floor(stack, "bare-client", MTU, lambda _: bridge_to(None))
    start_floor(stack, "bare-server", MTU, lambda _: bridge_to(first))
    subprocess.run([*first, *f"ip link set wire mtu {MTU} master br0 up".split()], check=True)
    card = "ip link set eth0 address 02:fc:00:00:00:99; ifconfig eth0 10.0.2.101"
    fcvm("exec", "--vm", "bare-server", "sh", "-ec", card)
    for name in "server", "bare-server":
        fcvm("exec", "-d", name, "iperf3", "--server")
        fcvm("exec", name, "sh", "-c", "until grep -q :1451 /proc/net/tcp*; do :; done")
    [bare], [ours] = interleave(
        ROUNDS or 7,
        lambda: megabits("bare-client", "10.0.2.101"),
        lambda: megabits("client", "server"),
    )
    report("iperf3 on a bridge", bare, "Mb/s")
    report("between two members", ours, "Mb/s")
    report("share", 100 * ours / bare, "%", at_least=80)
    fcvm("rm", "-f", "client", "server", "bare-client", "bare-server")


def measure_crowd():
    """Each asks for all, which on Firecracker is left to the first and the last."""
    names = [f"m{number}" for number in range(CROWD)]
    for name in names:
        clone("idle", name, "--network", "app")
    expected = [record_of(name)["config"]["network"]["address"] for name in names]
    script = 'for name; do nslookup -type=a "$name."; done | sed -n "s/^Address: //p"'
    askers = names if IS_NATIVE else names[:: CROWD - 1]
    right = sum(
        fcvm("exec", name, "sh", "-c", script, "sh", *names).split() == expected for name in askers
    )
    report(f"members that resolve all {CROWD}", right, "", at_least=len(askers))
    measure_joining(f"joining {CROWD} others", "app")
    fcvm("rm", "-f", *names)


if __name__ == "__main__":
    fcvm("run", "-d", "--name", "source", "fcvm:busybox", "sleep", "1d")
    fcvm("snapshot", "create", "source", "--tag", "idle")
    fcvm("rm", "-f", "source")
    fcvm("network", "create", "app")
    measure_joining("being a network's first member", "app")
    clone("idle", "first", "--network", "app")
    measure_joining("joining one other", "app")
    with contextlib.ExitStack() as processes:
        measure_throughput(processes)
    measure_crowd()
