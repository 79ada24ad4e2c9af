"""A clone's time to its first output, and nginx's to its first answer, beside the bare VMM."""

import os
import subprocess
import time

import floors
from floors import COMMAND
from measure import FIXTURES, fcvm, get, interleave, record_of, report, time_command

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "21"))
GUEST, GUEST_MAC = "10.0.2.100", "02:fc:00:00:00:02"

SERVE = f"""mkdir /image && mount -t devtmpfs none /dev && mount -rt ext4 /dev/vda /image
for place in run var/lib/nginx var/log/nginx; do mount -t tmpfs none /image/$place; done
mount -o bind /dev /image/dev
ifconfig lo up && ifconfig eth0 hw ether {GUEST_MAC} && ifconfig eth0 {GUEST} up
chroot /image /usr/sbin/nginx && wget -qO /dev/null 127.0.0.1"""


def first_output():
    floors.take_snapshot("closed", "--network", "none", "fcvm:busybox")
    floor, directory = floors.prepare("busybox", floors.take_snapshot("busybox", "fcvm:busybox"))
    clone = ["fcvm", "snapshot", "run", "--exec", COMMAND, "--snapshot"]
    (bare, _), (alone, _), (ours, _) = interleave(
        ROUNDS,
        lambda: time_command([*floor, "run", COMMAND], b"hello\n", cwd=directory),
        lambda: time_command([*clone, "closed"], b"hello\n"),
        lambda: time_command([*clone, "busybox"], b"hello\n"),
    )
    report("bare VMM, to first output", bare, "ms")
    report("clone, to first output", ours, "ms")
    report("ratio", ours / bare, "x", at_most=1.5)
    report("clone with no network, to first output", alone, "ms")
    report("ratio", alone / bare, "x", at_most=1.5)


def time_answer(command, address, port, **options):
    """The command prints a line when there is something to connect to."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as vm:
        vm.stdout.readline()
        get(address, port)
        return [(time.perf_counter() - start) * 1000]


def time_clones_answer():
    command = ["fcvm", "snapshot", "run", "--snapshot", "nginx", "-d", "--name", "a"]
    took = time_answer([*command, "-p", "8080:80"], "127.0.0.1", 8080)
    fcvm("rm", "-f", "a")
    return took


def prepare_nginx():
    """Takes the snapshot "nginx", and returns what times the floor's first answer."""
    fcvm("load", "-i", FIXTURES / "nginx.tar")
    floor, directory = floors.prepare("plain", floors.take_snapshot("plain", "nginx"), SERVE)
    fcvm("run", "-d", "--name", "a", "-p", "8080:80", "--health-check", "http://a/", "nginx")
    while record_of("a")["health_status"] != "healthy":
        time.sleep(0.1)
    get("127.0.0.1", 8080)
    fcvm("snapshot", "create", "a", "--tag", "nginx")
    fcvm("rm", "-f", "a")

    # A permanent neighbour outlives the card's carrier, which goes with each VMM.
    for step in (
        "address add 10.0.2.1/24 dev tap0",
        "link set tap0 up",
        f"neighbour add {GUEST} lladdr {GUEST_MAC} dev tap0 nud permanent",
    ):
        subprocess.run(["ip", *step.split()], check=True)
    return lambda: time_answer([*floor, "hold", "restored"], GUEST, 80, cwd=directory)


def first_answer():
    [bare], [ours] = interleave(ROUNDS, prepare_nginx(), time_clones_answer)
    report("bare VMM, to nginx's first answer", bare, "ms")
    report("clone, to nginx's first answer", ours, "ms")
    report("ratio", ours / bare, "x", at_most=1.25)


if __name__ == "__main__":
    first_output()
    first_answer()
