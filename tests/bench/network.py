"""The time to make a VM's network, and iperf3 through it beside a plain TAP and the bare helper.

The floors run the same guest under the same runner, on a TAP device that `ip` has set up: with the
server on the device itself, or bridged to a slirp4netns that has nothing else around it.
"""

import contextlib
import json
import os
import statistics
import subprocess
import time

from measure import FIXTURES, background, fcvm, interleave, record_of, report

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
SETUP_ROUNDS = 51
COMPARED_ROUNDS = 201
SECONDS = 3
SERVER = "192.0.2.1"


def time_setup(mode, prefix=None):
    env = prefix and {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    probe = [FIXTURES / "network-probe", mode]
    with subprocess.Popen(probe, stdout=subprocess.PIPE, env=env) as process:
        entered, up = map(float, process.stdout.readline().split())
        done = time.perf_counter()
    ending = (time.perf_counter() - done) * 1000
    time.sleep(0.1)  # so that the kernel's clearing up falls on no later round
    return entered, up, ending


def setup():
    modes = ("rootless", "bridged")
    results = interleave(SETUP_ROUNDS, *(lambda mode=mode: time_setup(mode) for mode in modes))
    for mode, (entered, up, ending) in zip(modes, results):
        report(f"{mode}: until the runner starts (median of {SETUP_ROUNDS})", entered, "ms")
        report(f"{mode}: until the network is up", up, "ms", at_most=10)
        report(f"{mode}: the runner's exit", ending, "ms")


def compare_setup(prefix):
    """What making a network takes beyond what it does in the installation at `prefix`."""
    for mode in ("rootless", "bridged"):
        rounds = [(time_setup(mode), time_setup(mode, prefix)) for _ in range(COMPARED_ROUNDS)]
        for index, moment in enumerate(("the runner starts", "the network is up")):
            more = statistics.median(ours[index] - theirs[index] for ours, theirs in rounds)
            report(f"{mode}: beyond the baseline, until {moment}", more, "ms", at_most=1)


def start_floor(stack, name, mtu, set_up):
    """Starts a clone in a namespace that `set_up` arranges. Returns the prefix to enter that."""
    holder = stack.enter_context(
        background("unshare", "--net", "sh", "-c", "echo; exec sleep 1d", stdout=subprocess.PIPE)
    )
    holder.stdout.readline()
    enter = ["nsenter", "--net", "--target", str(holder.pid)]
    steps = ["link set lo up", "tuntap add tap0 mode tap", f"link set tap0 mtu {mtu} up"]
    steps += set_up(holder.pid)
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(steps), text=True, check=True)
    runner = ["env", "FCVM_TAP=tap0", "fcvm-run", "--snapshot", "web", "--name", name]
    ready, theirs = os.pipe()
    stack.enter_context(
        background(*enter, *runner, "--detach", "--rm", f"--ready-fd={theirs}", pass_fds=[theirs])
    )
    os.close(theirs)
    os.read(ready, 100)
    card = f"ip link set eth0 mtu {mtu} up; ip route add default via 10.0.2.2"
    fcvm("exec", "--vm", name, "sh", "-c", card)
    return enter


def start_server(stack, *enter):
    server = background(*enter, "iperf3", "--server", "--forceflush", stdout=subprocess.PIPE)
    stack.enter_context(server).stdout.readline()


def bare_helper(stack, mtu, pid):
    ready, theirs = os.pipe()
    command = ["slirp4netns", f"--mtu={mtu}", f"--ready-fd={theirs}", str(pid), "slirp0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    stack.enter_context(background(*command, pass_fds=[theirs], **quiet))
    os.close(theirs)
    os.read(ready, 1)
    ports = [f"link set {port} mtu {mtu} master br0 up" for port in ("tap0", "slirp0")]
    return ["link add br0 up type bridge", *ports]


def megabits(name):
    speeds = []
    for direction in ([], ["--reverse"]):
        client = ["iperf3", "--client", SERVER, "--time", SECONDS, "--json", *direction]
        result = json.loads(fcvm("exec", name, *client))
        speeds.append(result["end"]["sum_received"]["bits_per_second"] / 1e6)
    return speeds


def throughput(stack):
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    fcvm("run", "-d", "--name", "source", "nginx", "sleep", "1d")
    fcvm("snapshot", "create", "source", "--tag", "web")
    fcvm("rm", "-f", "source")

    subprocess.run(["ip", "address", "add", SERVER, "dev", "lo"], check=True)
    start_server(stack)
    mtu = {}
    for mode in ("bridged", "rootless"):
        fcvm("snapshot", "run", "--snapshot", "web", "-d", "--name", mode, "--network", mode)
        mtu[mode] = record_of(mode)["config"]["network"]["mtu"]
    own = [f"address add {address} dev tap0" for address in ("10.0.2.2/24", SERVER)]
    start_server(stack, *start_floor(stack, "plain", mtu["bridged"], lambda _: own))
    start_floor(
        stack, "helper", mtu["rootless"], lambda pid: bare_helper(stack, mtu["rootless"], pid)
    )

    names = ("plain", "bridged", "helper", "rootless")
    speeds = dict(zip(names, interleave(ROUNDS, *(lambda n=n: megabits(n) for n in names))))
    for ours, floor in (("bridged", "plain"), ("rootless", "helper")):
        for index, direction in enumerate(("from the guest", "to the guest")):
            report(f"{floor}, {direction} (median of {ROUNDS})", speeds[floor][index], "Mb/s")
            report(f"{ours}, {direction}", speeds[ours][index], "Mb/s")
            report("share", 100 * speeds[ours][index] / speeds[floor][index], "%", at_least=90)


if __name__ == "__main__":
    # It is the same for both VMMs, and the other may be running in an emulated machine.
    if os.environ["FCVM_VMM"] == "qemu":
        setup()
        if "BENCH_BASELINE" in os.environ:
            compare_setup(os.environ["BENCH_BASELINE"])
    with contextlib.ExitStack() as processes:
        throughput(processes)
